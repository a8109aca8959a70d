#include "support/tamper.h"

#include "catalog/db.h"
#include "core/cells.h"
#include "core/entry.h"
#include "store/cluster.h"
#include "store/stream.h"
#include "support/scan_all.h"

static void write_one(fixture *f, const sk_stored_table *table, sk_mutation mutation)
{
    sk_session *session;
    const sk_cluster_ops *cluster = f->db->store->ops->cluster;
    if (cluster) { /* later than anything written so far, and earlier than what follows */
        cluster->sleep(f->db->store, 5);
        mutation.version = cluster->wall_ms(f->db->store);
        cluster->sleep(f->db->store, 1);
    }
    must(f, sk_session_begin(&session, f->db->store, SK_WRITE, &f->err));
    must(f, sk_mutate(session, &(sk_write){table, &mutation, 1}, 1, &f->err));
    must(f, sk_session_commit(session, &f->err));
    sk_session_end(session);
}

void tamper_cell(fixture *f, const char *table, const char *key, const char *column, sk_slice bytes)
{
    sk_view view;
    size_t number = 0;
    must(f, sk_view_open(&view, f->db, SK_READ, table, &f->err));
    must(f, sk_table_find_column(&number, view.table, column, &f->err));
    sk_buf cells = {0};
    for (size_t i = 0; i < view.table->columns[number].cell; i++)
        sk_cells_add_empty(&cells, SK_CELL_UNSET);
    if (bytes.data)
        sk_cells_add(&cells, bytes);
    else
        sk_cells_add_empty(&cells, SK_CELL_ERASED);
    write_one(f, &view.table->stored,
              (sk_mutation){.key = sk_slice_str(key), .cells = sk_buf_slice(&cells)});
    sk_buf_free(&cells);
    sk_view_close(&view);
}

void tamper_entries(fixture *f, const char *name, const char *key, tampering what)
{
    sk_view view = {0};
    const sk_index *index = NULL;
    sk_reader *reader = NULL;
    must(f, sk_session_begin(&view.session, f->db->store, SK_READ, &f->err));
    must(f,
         sk_catalog_find_index(&view.table, &index, f->db->catalog, view.session, name, &f->err));
    must(f, scan_all(&reader, view.session, &index->stored, &f->err));
    sk_stream entries;
    sk_stream_init(&entries, reader);
    sk_buf cells = {0};
    for (;;) {
        const sk_row *stored = NULL;
        sk_entry entry;
        must(f, sk_stream_next(&stored, &entries, &f->err));
        if (!stored) break;
        assert_true(sk_entry_parse_key(&entry, view.table, index, stored->key));
        if (key && !sk_slice_equal(entry.row_key, sk_slice_str(key))) continue;
        sk_buf_clear(&cells);
        sk_entry_add_pending(&cells, stored->cells);
        write_one(f, &index->stored,
                  (sk_mutation){.key = stored->key,
                                .cells = sk_buf_slice(&cells),
                                .remove = what == REMOVE_ENTRY});
    }
    sk_buf_free(&cells);
    sk_reader_close(reader);
    sk_view_close(&view);
}
