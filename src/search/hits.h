/* Reads the row keys that a search finds, in key order, a page at a time.
 *
 * Each page asks for what follows the last key of the one before. So the server keeps nothing in
 * between, there is no limit on the number of hits, and none comes twice. */
#ifndef SK_SEARCH_HITS_H
#define SK_SEARCH_HITS_H

#include "search/remote.h"

enum { SK_MAX_MATCH_BYTES = 1000, SK_MAX_MATCH_WORDS = 64 };

/* A column that must hold each word of a text, as a phrase. White space parts the words. */
typedef struct sk_match {
    size_t column;
    sk_slice text;
} sk_match;

/* Fails unless a search can ask for this text. */
sk_status sk_match_check(sk_slice text, sk_error *err);

typedef struct sk_search {
    const sk_match *matches; /* with none, every document is a hit */
    size_t match_count;
    /* These two only spare work: hits that do not meet them may come too. */
    const sk_restriction *where;
    size_t where_count;
    sk_key_range keys;

    sk_slice after; /* if not empty, hits start behind this key */
    bool backward;
    size_t expected; /* as in sk_scan */
} sk_search;

typedef struct sk_hits {
    sk_remote remote;
    json_t *request; /* NULL if it is closed, as a zeroed one is */
    size_t page_size;
    bool ended;
    sk_row *page;
    size_t next, count;
    sk_arena arena;
} sk_hits;

/* Sends nothing yet. The caller closes the hits, also after a failure. */
sk_status sk_hits_open(sk_hits *hits, const sk_remote *remote, const sk_search *search,
                       sk_error *err);

/* As sk_read(). A row's `cells` are its document's hashes, for sk_document_holds(). A search that
 * only some shards answered, or that timed out, is a failure. */
sk_status sk_hits_read(sk_row *rows, size_t *count, size_t capacity, sk_hits *hits, sk_error *err);
void sk_hits_close(sk_hits *hits);

#endif
