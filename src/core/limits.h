/* The limits on what users may store and ask. docs/limits.md lists them. */
#ifndef SK_CORE_LIMITS_H
#define SK_CORE_LIMITS_H

enum {
    SK_MAX_NAME = 128,        /* bytes in the name of a table, column or index */
    SK_MAX_COLUMNS = 1000,    /* in a table */
    SK_MAX_INDEXES = 64,      /* on a table */
    SK_MAX_KEY_COLUMNS = 16,  /* in an index key */
    SK_MAX_BUCKETS = 256,     /* of a salted index */
    SK_MAX_ROW_KEY = 32000,   /* bytes; an entry's key must fit HBase's 32,767 with it */
    SK_MAX_VALUE = 10000000,  /* bytes; a stock HBase server takes 10 MiB, row key included */
    SK_MAX_ROW = 32 << 20,    /* bytes in the cells of one change */
    SK_MAX_IN_LIST = 1000000, /* values in one condition */
    SK_MAX_DEPTH = 100,       /* nesting of an expression in DDL */
    SK_MAX_JSON_DEPTH = 1000, /* nesting of a document that a generated column reads */
};

#endif
