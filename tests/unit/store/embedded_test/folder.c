/* Opening what is not a store, or is a damaged one. */
#include "harness.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/embedded/internal.h"

static sk_status try_open(fixture *f, const char *folder, bool must_exist)
{
    close_store(f);
    sidekey_options options = {.must_exist = must_exist};
    return sk_embedded_open(&f->store, folder, &options, &f->err);
}

/* Sets one LMDB value behind the store's back or, given no bytes, deletes it. */
static void tamper(fixture *f, sk_slice name, sk_slice bytes)
{
    sk_lmdb_store *store = (sk_lmdb_store *)f->store;
    MDB_txn *txn;
    MDB_val key = sk_lmdb_value(name.data, name.size);
    MDB_val value = sk_lmdb_value(bytes.data, bytes.size);
    assert_int_equal(mdb_txn_begin(store->env, NULL, 0, &txn), 0);
    assert_int_equal(bytes.data ? mdb_put(txn, store->dbi, &key, &value, 0)
                                : mdb_del(txn, store->dbi, &key, NULL),
                     0);
    assert_int_equal(mdb_txn_commit(txn), 0);
}

static void must_exist_creates_nothing(void **state)
{
    fixture *f = *state;
    char path[80];
    snprintf(path, sizeof path, "%s/missing", f->root);
    assert_fails(f, try_open(f, path, true), SIDEKEY_NOT_FOUND, path);
    assert_int_equal(mkdir(path, 0777), 0);
    assert_fails(f, try_open(f, path, true), SIDEKEY_NOT_FOUND, path);
    assert_int_equal(rmdir(path), 0);
    assert_ok(f, try_open(f, f->folder, true));
}

static void a_file_is_not_a_store(void **state)
{
    fixture *f = *state;
    char path[100];
    snprintf(path, sizeof path, "%s/below", f->data_file);
    assert_fails(f, try_open(f, f->data_file, false), SIDEKEY_INVALID, "not a folder");
    assert_fails(f, try_open(f, path, false), SIDEKEY_INVALID, "not a folder");
    assert_fails(f, try_open(f, "", false), SIDEKEY_INVALID, "no name");
}

static void foreign_and_newer_data_is_refused(void **state)
{
    fixture *f = *state;
    sk_slice version = sk_slice_of("\0\0\0\0sidekey", 11);
    tamper(f, version, sk_slice_of("\0\0\0\2", 4));
    assert_fails(f, try_open(f, f->folder, false), SIDEKEY_CORRUPT, "needs a newer Sidekey");

    assert_int_equal(unlink(f->data_file), 0);
    reopen(f, NULL);
    tamper(f, version, (sk_slice){0});
    assert_fails(f, try_open(f, f->folder, false), SIDEKEY_CORRUPT, "not a Sidekey store");

    for (off_t size = 0; size < 30000; size += 10000) {
        assert_int_equal(truncate(f->data_file, 0) || truncate(f->data_file, size), 0);
        assert_fails(f, try_open(f, f->folder, false), SIDEKEY_CORRUPT, "not a Sidekey store");
        assert_int_equal(file_size(f->data_file), size);
    }
}

static void a_file_that_was_cut_short_is_refused(void **state)
{
    fixture *f = *state;
    assert_ok(f, commit_rows(f, (numbers){0, 20000, 1}));
    close_store(f);
    for (size_t size = file_size(f->data_file) - 1; size > 40000; size /= 2) {
        assert_int_equal(truncate(f->data_file, (off_t)size), 0);
        assert_fails(f, try_open(f, f->folder, false), SIDEKEY_CORRUPT, "cut short");
        assert_int_equal(file_size(f->data_file), size);
    }
}

/* LMDB never writes pages that one transaction both takes and frees. */
static void a_file_without_its_last_free_pages_opens(void **state)
{
    fixture *f = *state;
    for (size_t i = 0; i < 5; i++)
        assert_ok(f, commit_rows(f, (numbers){0, 2000, 1}));
    sk_session *session = begin(f, SK_WRITE);
    assert_ok(f, put_rows(f, session, (numbers){2000, 20000, 1}));
    assert_ok(f, remove_rows(f, session, (numbers){2000, 20000, 1}));
    commit_and_end(f, session);
    sk_lmdb_store *store = (sk_lmdb_store *)f->store;
    MDB_envinfo info;
    assert_int_equal(mdb_env_info(store->env, &info), 0);
    assert_true(file_size(f->data_file) <= info.me_last_pgno * store->page_size);
    reopen(f, NULL);
    assert_int_equal(committed_rows(f), 2000);
}

static void opening_leaves_the_data_alone_and_no_descriptor_to_children(void **state)
{
    fixture *f = *state;
    close_store(f);
    assert_int_equal(utimensat(AT_FDCWD, f->data_file, (struct timespec[2]){0}, 0), 0);
    bool was_open[64];
    for (int file = 0; file < 64; file++)
        was_open[file] = fcntl(file, F_GETFD) >= 0;
    reopen(f, NULL);
    sk_session *session = begin(f, SK_WRITE);
    for (int file = 0; file < 64; file++)
        assert_true(was_open[file] || fcntl(file, F_GETFD) != 0);
    commit_and_end(f, session);
    struct stat status;
    assert_int_equal(stat(f->data_file, &status), 0);
    assert_int_equal(status.st_mtime, 0);
    close_store(f);
    for (int file = 0; file < 64; file++)
        assert_int_equal(fcntl(file, F_GETFD) >= 0, was_open[file]);
}

/* Scans, gets and writes. Returns how many of the three found the table damaged. */
static int use_damaged_table(fixture *f)
{
    sk_session *session = begin(f, SK_WRITE);
    sk_slice key = sk_slice_of("\0\0\0\0\0\0\0\3", 8);
    sk_get get = {&f->table, &key, 1};
    sk_reader *reader;
    sk_row row;
    size_t count;
    sk_status results[3] = {count_rows(&count, f, session)};
    assert_ok(f, session->ops->get(&reader, session, &get, &f->err));
    results[1] = sk_read(&row, &count, 1, reader, &f->err);
    sk_reader_close(reader);
    results[2] = put_rows(f, session, (numbers){0, 300, 1});
    sk_session_end(session);
    int damaged = 0;
    for (size_t i = 0; i < SK_COUNT(results); i++) {
        assert_true(results[i] == SIDEKEY_OK || results[i] == SIDEKEY_CORRUPT);
        damaged += results[i] == SIDEKEY_CORRUPT;
    }
    return damaged;
}

static void a_damaged_block_is_an_error(void **state)
{
    fixture *f = *state;
    sk_draft draft = {0};
    for (uint8_t i = 0; i < 8; i++)
        sk_draft_add_key(&draft, sk_slice_of((uint8_t[8]){[7] = i}, 8));
    uint8_t sound[9 * 2 + 8 * 9], block[sizeof sound];
    assert_int_equal(sk_draft_block_size(&draft, 8), sizeof sound);
    sk_draft_take(sound, &draft, 8);
    sk_draft_free(&draft);
    sk_block_key last;
    sk_block_key_last(&last, f->table.id);
    sk_slice name = sk_slice_of(last.bytes, last.size);

    for (size_t size = 0; size <= sizeof sound; size++) {
        tamper(f, name, sk_slice_of(sound, size));
        assert_int_equal(use_damaged_table(f), size < sizeof sound ? 3 : 0);
    }
    for (size_t at = 0; at < sizeof sound; at++) {
        memcpy(block, sound, sizeof block);
        block[at] ^= 0xff;
        tamper(f, name, sk_slice_of(block, sizeof block));
        bool is_structure = at < 9 * 2 || (at - 9 * 2) % 9 == 0;
        assert_in_range(use_damaged_table(f), is_structure ? 2 : 0, 3);
    }
}

int run_folder_tests(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(must_exist_creates_nothing),
        STORE_TEST(a_file_is_not_a_store),
        STORE_TEST(foreign_and_newer_data_is_refused),
        STORE_TEST(a_file_that_was_cut_short_is_refused),
        STORE_TEST(a_file_without_its_last_free_pages_opens),
        STORE_TEST(opening_leaves_the_data_alone_and_no_descriptor_to_children),
        STORE_TEST(a_damaged_block_is_an_error),
    };
    return cmocka_run_group_tests_name("folder", tests, NULL, NULL);
}
