/* Makes a table on a cluster ready for a local index. */
#include "core/local.h"
#include "index/installation.h"
#include "index/online.h"

static sk_status refuse_boundaries(const sk_table *table, const sk_index *index, sk_slice first,
                                   size_t count, sk_error *err)
{
    enum { SHOWN = 80 };
    sk_buf text = {0};
    sk_buf_add_str(&text, "a region starts at '");
    sk_escape(&text, sk_slice_head(first, SHOWN));
    sk_buf_printf(&text, "%s', which ", first.size > SHOWN ? "..." : "");
    if (index->local.width)
        sk_buf_printf(&text, "is longer than the field's %zu bytes", index->local.width);
    else
        sk_buf_add_str(&text, "goes on past the separator");
    if (count > 1) sk_buf_printf(&text, ", and %zu more are like it", count - 1);
    sk_error_set(err, SIDEKEY_INVALID,
                 "a local index needs all rows of one %s in one region, but in HBase table %s %s: "
                 "merge each such region with the one before it, or leave out LOCAL",
                 table->columns[index->keys[0].column].name, table->stored.name, sk_buf_str(&text));
    sk_buf_free(&text);
    return SIDEKEY_INVALID;
}

sk_status sk_online_check_local(sk_definer *self, const sk_index *index, sk_error *err)
{
    const sk_table *table = self->view.table;
    bool installed;
    SK_TRY(sk_is_installed(&installed, self->view.session, err));
    if (!installed)
        return sk_fail(err, SIDEKEY_INVALID,
                       "a local index needs the coprocessor: run sidekey install");

    const sk_key_range *regions;
    size_t count, cuts = 0;
    sk_slice first = {0};
    SK_TRY(sk_cluster_of(self)->regions(&regions, &count, &self->arena, self->view.session,
                                        table->stored.name, err));
    for (size_t i = 1; i < count; i++)
        if (sk_local_is_cut(index->local, regions[i].start) && !cuts++) first = regions[i].start;
    return cuts ? refuse_boundaries(table, index, first, cuts, err) : SIDEKEY_OK;
}

static bool is_claimed(const sk_table *table, sk_slice family)
{
    for (const sk_index *index = table->indexes; index < table->indexes + table->index_count;
         index++)
        if (index->stored.guest && sk_slice_equal(index->stored.cells[0].family, family))
            return true;
    return false;
}

sk_status sk_online_drop_strays(sk_definer *self, const sk_layout *layout, sk_error *err)
{
    sk_session *session = self->view.session;
    for (size_t i = 0; i < layout->guest_count; i++) {
        sk_cell_name cell = {sk_slice_str(layout->guests[i].name)};
        sk_stored_table stray = {self->view.table->stored.name, 0, &cell, 1, .guest = true};
        if (!is_claimed(self->view.table, cell.family))
            SK_TRY(session->ops->drop_table(session, &stray, err));
    }
    return SIDEKEY_OK;
}
