/* What the tests of the embedded store share. Each test gets a store with one empty table. */
#ifndef EMBEDDED_TEST_HARNESS_H
#define EMBEDDED_TEST_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "core/cells.h"
#include "store/embedded/embedded.h"

typedef struct fixture {
    char root[32]; /* removed after the test */
    char folder[64], data_file[80];
    sk_store *store;
    sk_stored_table table;
    sk_error err;
} fixture;

int set_up(void **state);
int tear_down(void **state);
#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

#define assert_ok(f, call)                                                                         \
    do {                                                                                           \
        if (!(call)) break;                                                                        \
        fail_msg("%s", (f)->err.message);                                                          \
        abort(); /* not reached, which static analysis cannot tell */                              \
    } while (0)
#define assert_fails(f, call, status, text)                                                        \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        if (!strstr((f)->err.message, text)) fail_msg("%s", (f)->err.message);                     \
    } while (0)

void close_store(fixture *f);
void reopen(fixture *f, const sidekey_options *options);
sk_session *begin(fixture *f, sk_access access);
void commit_and_end(fixture *f, sk_session *session);

/* Numbered rows: the key is 8 bytes, and the one cell ROW_CELL_SIZE. */
enum { ROW_CELL_SIZE = 50 };
typedef struct numbers {
    size_t first, count, step;
} numbers;
sk_status put_rows(fixture *f, sk_session *session, numbers rows);
sk_status remove_rows(fixture *f, sk_session *session, numbers rows);

/* Writes the rows in a session of their own. */
sk_status commit_rows(fixture *f, numbers rows);

/* Scans the whole table. */
sk_status count_rows(size_t *count, fixture *f, sk_session *session);
size_t committed_rows(fixture *f);
size_t file_size(const char *path);

int run_model_tests(void);
int run_space_tests(void);
int run_session_tests(void);
int run_folder_tests(void);

#endif
