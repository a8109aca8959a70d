/* One thread's use of Sidekey, through include/sidekey.h. Any failure ends the process. */
#ifndef BENCH_SESSION_H
#define BENCH_SESSION_H

#include "shape.h"

/* What was read, reduced as in java/Digest.java. */
typedef struct digest {
    uint64_t rows, hash;
    uint32_t columns; /* a bit for each column that is hashed */
} digest;

typedef struct session {
    sidekey_db *db;
    const shape *shape;
    const char *table;
    sidekey_sql *sql; /* if reads go through SQL */
    sidekey_stmt *statements[READ_COUNT];
    sidekey_batch *batch; /* so a session serves one kind of write */
    sidekey_error err;
} session;

void check(sidekey_status status, const sidekey_error *err);

session session_open(sidekey_db *db, const shape *s, const char *table, bool by_sql);
void session_close(session *self);
void session_read(digest *sum, session *self, question q);
void session_insert(session *self, uint64_t serial, size_t count);
void session_update(session *self, change c);

#endif
