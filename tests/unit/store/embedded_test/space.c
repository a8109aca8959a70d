/* How densely rows are packed, how space comes back, and what happens when it runs out. */
#include "harness.h"

#include <signal.h>
#include <sys/resource.h>

#include "store/embedded/internal.h"

/* An offset, the key with its size, and the cell with its tag. */
enum { ROW_SIZE = 2 + 9 + 1 + ROW_CELL_SIZE };

static MDB_stat tree_of(fixture *f)
{
    MDB_stat tree;
    assert_int_equal(mdb_env_stat(((sk_lmdb_store *)f->store)->env, &tree), 0);
    return tree;
}

/* The store's two records and the catalog's one block are not the table's. */
static size_t percent_full(fixture *f)
{
    MDB_stat tree = tree_of(f);
    return committed_rows(f) * ROW_SIZE * 100 / ((tree.ms_entries - 3) * tree.ms_psize);
}

static void appends_fill_blocks(void **state)
{
    fixture *f = *state;
    sk_session *session = begin(f, SK_WRITE);
    for (size_t i = 0; i < 5000; i++)
        assert_ok(f, put_rows(f, session, (numbers){i, 1, 1}));
    assert_ok(f, put_rows(f, session, (numbers){5000, 30000, 1}));
    commit_and_end(f, session);
    assert_in_range(percent_full(f), 96, 100);
}

static void sorted_insertions_keep_blocks_full(void **state)
{
    fixture *f = *state;
    assert_ok(f, commit_rows(f, (numbers){1000000, 30000, 10}));
    assert_ok(f, commit_rows(f, (numbers){0, 30000, 1}));
    assert_in_range(percent_full(f), 88, 100);
    assert_ok(f, commit_rows(f, (numbers){1000005, 3000, 100}));
    assert_in_range(percent_full(f), 88, 100);
}

static void single_inserts_split_evenly(void **state)
{
    fixture *f = *state;
    sk_session *session = begin(f, SK_WRITE);
    for (size_t i = 0; i < 10000; i++)
        assert_ok(f, put_rows(f, session, (numbers){i * 7919 % 10000, 1, 1}));
    for (size_t i = 10000; i > 0; i--)
        assert_ok(f, put_rows(f, session, (numbers){10000 + i, 1, 1}));
    commit_and_end(f, session);
    assert_in_range(percent_full(f), 48, 100);
}

static void deletes_leave_no_tiny_blocks(void **state)
{
    fixture *f = *state;
    assert_ok(f, commit_rows(f, (numbers){0, 30000, 1}));
    sk_session *session = begin(f, SK_WRITE);
    for (size_t i = 1; i < 30; i++)
        assert_ok(f, remove_rows(f, session, (numbers){i, 1000, 30}));
    assert_ok(f, sk_session_commit(session, &f->err));
    assert_int_equal(committed_rows(f), 1000);
    assert_in_range(percent_full(f), 22, 100);

    assert_ok(f, remove_rows(f, session, (numbers){0, 1000, 30}));
    commit_and_end(f, session);
    assert_int_equal(tree_of(f).ms_entries, 4);
}

/* While a snapshot is held no page is reused, so the file grows by the pages that were dirty. */
static void uncommitted_is_close_to_what_a_commit_writes(void **state)
{
    fixture *f = *state;
    const numbers writes[] = {{0, 200000, 1}, {0, 200, 1000}, {0, 200000, 1}};
    sk_session *snapshot = begin(f, SK_READ), *session = begin(f, SK_WRITE);
    for (size_t i = 0; i < SK_COUNT(writes); i++) {
        assert_int_equal(session->ops->transactions->uncommitted(session), 0);
        assert_ok(f, put_rows(f, session, writes[i]));
        assert_ok(f, put_rows(f, session, writes[i]));
        size_t estimate = session->ops->transactions->uncommitted(session);
        size_t before = file_size(f->data_file);
        assert_ok(f, sk_session_commit(session, &f->err));
        size_t written = file_size(f->data_file) - before;
        assert_in_range(estimate, written * 85 / 100, written * 115 / 100);
    }
    sk_session_end(session);
    sk_session_end(snapshot);
}

static void a_dropped_table_gives_its_space_to_others(void **state)
{
    fixture *f = *state;
    for (int round = 0; round < 5; round++) {
        assert_ok(f, commit_rows(f, (numbers){0, 100000, 1}));
        uint64_t old_id = f->table.id;
        sk_session *session = begin(f, SK_WRITE);
        assert_ok(f, session->ops->drop_table(session, &f->table, &f->err));
        assert_ok(f, sk_session_commit(session, &f->err));
        assert_int_equal(tree_of(f).ms_entries, 3);
        assert_fails(f, put_rows(f, session, (numbers){0, 1, 1}), SIDEKEY_NOT_FOUND, "things");
        session->ops->transactions->rollback(session);
        assert_ok(f, session->ops->create_table(session, &f->table, &f->err));
        commit_and_end(f, session);
        assert_true(f->table.id > old_id);
    }
    assert_in_range(file_size(f->data_file), 0, 2 * 100000 * ROW_SIZE);
}

static void a_drop_resumes_after_a_crash(void **state)
{
    fixture *f = *state;
    assert_ok(f, commit_rows(f, (numbers){0, 50000, 1}));
    sk_session *session = begin(f, SK_WRITE);
    assert_ok(f, session->ops->drop_table(session, &f->table, &f->err));
    sk_session_end(session);
    assert_int_equal(committed_rows(f), 50000);

    /* Commit as a process would that died right after. */
    session = begin(f, SK_WRITE);
    assert_ok(f, session->ops->drop_table(session, &f->table, &f->err));
    sk_lmdb_session *inside = (sk_lmdb_session *)session;
    assert_int_equal(mdb_txn_commit(inside->writing), 0);
    inside->writing = NULL;
    sk_session_end(session);

    reopen(f, NULL);
    f->table.id = SK_CATALOG_ID;
    assert_ok(f, commit_rows(f, (numbers){0, 1, 1}));
    assert_int_equal(tree_of(f).ms_entries, 3);
}

static void a_full_store_names_its_limit(void **state)
{
    fixture *f = *state;
    reopen(f, &(sidekey_options){.max_store_bytes = 1 << 20});
    assert_ok(f, commit_rows(f, (numbers){0, 1000, 1}));
    sk_session *session = begin(f, SK_WRITE);
    assert_fails(f, put_rows(f, session, (numbers){0, 50000, 1}), SIDEKEY_FULL, "max_store_bytes");
    assert_fails(f, sk_session_commit(session, &f->err), SIDEKEY_INVALID, "earlier write");
    assert_ok(f, put_rows(f, session, (numbers){1000, 1, 1}));
    commit_and_end(f, session);
    assert_int_equal(committed_rows(f), 1001);

    close_store(f);
    sidekey_options vast = {.max_store_bytes = UINT64_C(1) << 60};
    assert_fails(f, sk_embedded_open(&f->store, f->folder, &vast, &f->err), SIDEKEY_NO_MEMORY,
                 "max_store_bytes");
    reopen(f, NULL);
    assert_ok(f, commit_rows(f, (numbers){0, 50000, 1}));
}

/* A limit on the size of files stands in for the end of the disk. Returns the limit before. */
static rlim_t limit_files(rlim_t size)
{
    struct rlimit before;
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, before.rlim_max}), 0);
    return before.rlim_cur;
}

static void a_full_disk_loses_nothing(void **state)
{
    fixture *f = *state;
    assert_ok(f, commit_rows(f, (numbers){0, 1000, 1}));
    size_t size = file_size(f->data_file);
    for (size_t room = 0; room < 400000; room += 70000) {
        rlim_t usual = limit_files(size + room);
        sk_status status = commit_rows(f, (numbers){0, 50000, 1});
        limit_files(usual);
        assert_int_equal(status, SIDEKEY_FULL);
        assert_int_equal(file_size(f->data_file), size);
        assert_int_equal(committed_rows(f), 1000);
    }
    assert_ok(f, commit_rows(f, (numbers){0, 50000, 1}));
}

static void a_full_disk_during_creation_does_no_lasting_harm(void **state)
{
    fixture *f = *state;
    f->table.id = SK_CATALOG_ID;
    for (size_t room = 0; room < 20000; room += 2048) {
        close_store(f);
        snprintf(f->folder, sizeof f->folder, "%s/%zu", f->root, room);
        rlim_t usual = limit_files(room);
        sk_status status = sk_embedded_open(&f->store, f->folder, NULL, &f->err);
        limit_files(usual);
        assert_int_equal(status, SIDEKEY_FULL);
        reopen(f, NULL);
        assert_ok(f, commit_rows(f, (numbers){0, 1, 1}));
    }
}

int run_space_tests(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(appends_fill_blocks),
        STORE_TEST(sorted_insertions_keep_blocks_full),
        STORE_TEST(single_inserts_split_evenly),
        STORE_TEST(deletes_leave_no_tiny_blocks),
        STORE_TEST(uncommitted_is_close_to_what_a_commit_writes),
        STORE_TEST(a_dropped_table_gives_its_space_to_others),
        STORE_TEST(a_drop_resumes_after_a_crash),
        STORE_TEST(a_full_store_names_its_limit),
        STORE_TEST(a_full_disk_loses_nothing),
        STORE_TEST(a_full_disk_during_creation_does_no_lasting_harm),
    };
    return cmocka_run_group_tests_name("space", tests, NULL, NULL);
}
