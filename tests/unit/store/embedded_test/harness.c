#include "harness.h"

#include <ftw.h>
#include <sys/stat.h>

int set_up(void **state)
{
    fixture *f = *state = calloc(1, sizeof *f);
    if (!f) return -1;
    snprintf(f->root, sizeof f->root, "store-test-XXXXXX");
    assert_non_null(mkdtemp(f->root));
    snprintf(f->folder, sizeof f->folder, "%s/store", f->root);
    snprintf(f->data_file, sizeof f->data_file, "%s/data.mdb", f->folder);
    reopen(f, NULL);
    f->table.name = "things";
    sk_session *session = begin(f, SK_WRITE);
    assert_ok(f, session->ops->create_table(session, &f->table, &f->err));
    commit_and_end(f, session);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int tear_down(void **state)
{
    fixture *f = *state;
    close_store(f);
    int result = nftw(f->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(f);
    return result;
}

void close_store(fixture *f)
{
    if (f->store) f->store->ops->close(f->store);
    f->store = NULL;
}

void reopen(fixture *f, const sidekey_options *options)
{
    sk_store *store;
    close_store(f);
    assert_ok(f, sk_embedded_open(&store, f->folder, options, &f->err));
    f->store = store;
}

sk_session *begin(fixture *f, sk_access access)
{
    sk_session *session;
    assert_ok(f, sk_session_begin(&session, f->store, access, &f->err));
    return session;
}

void commit_and_end(fixture *f, sk_session *session)
{
    assert_ok(f, sk_session_commit(session, &f->err));
    sk_session_end(session);
}

static sk_status write_rows(fixture *f, sk_session *session, numbers rows, bool remove)
{
    enum { BATCH = 500 };
    static const uint8_t cells[ROW_CELL_SIZE + 1] = {ROW_CELL_SIZE + SK_CELL_SET};
    uint8_t keys[BATCH][8];
    sk_mutation mutations[BATCH];
    for (size_t done = 0; done < rows.count; done += BATCH) {
        sk_write write = {&f->table, mutations, SK_MIN(BATCH, rows.count - done)};
        for (size_t i = 0; i < write.count; i++) {
            sk_store_be(keys[i], 8, rows.first + (done + i) * rows.step);
            mutations[i] = (sk_mutation){.key = sk_slice_of(keys[i], 8),
                                         .cells = sk_slice_of(cells, sizeof cells),
                                         .remove = remove};
        }
        SK_TRY(session->ops->mutate(session, &write, 1, &f->err));
    }
    return SIDEKEY_OK;
}

sk_status put_rows(fixture *f, sk_session *session, numbers rows)
{
    return write_rows(f, session, rows, false);
}

sk_status remove_rows(fixture *f, sk_session *session, numbers rows)
{
    return write_rows(f, session, rows, true);
}

sk_status commit_rows(fixture *f, numbers rows)
{
    sk_session *session;
    SK_TRY(sk_session_begin(&session, f->store, SK_WRITE, &f->err));
    sk_status status = put_rows(f, session, rows);
    if (!status) status = sk_session_commit(session, &f->err);
    sk_session_end(session);
    return status;
}

sk_status count_rows(size_t *count, fixture *f, sk_session *session)
{
    sk_key_range all = {0};
    sk_scan scan = {.table = &f->table, .ranges = &all, .range_count = 1};
    sk_reader *reader;
    *count = 0;
    SK_TRY(session->ops->scan(&reader, session, &scan, &f->err));
    sk_row rows[100];
    sk_status status;
    for (size_t more; !(status = sk_read(rows, &more, 100, reader, &f->err)) && more;)
        *count += more;
    sk_reader_close(reader);
    return status;
}

size_t committed_rows(fixture *f)
{
    size_t count;
    sk_session *session = begin(f, SK_READ);
    assert_ok(f, count_rows(&count, f, session));
    sk_session_end(session);
    return count;
}

size_t file_size(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return (size_t)status.st_size;
}

int main(void)
{
    return run_model_tests() + run_space_tests() + run_session_tests() + run_folder_tests();
}
