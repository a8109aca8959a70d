/* Lays out a new index on a cluster, and creates its tables. */
#include <ctype.h>
#include <inttypes.h>

#include "catalog/basis.h"
#include "catalog/record.h"
#include "index/access.h"
#include "index/coprocessed.h"
#include "index/online.h"
#include "index/search_index.h"
#include "index/tune.h"

enum { NAME_PART = 40 };

void sk_add_name_part(sk_buf *out, const char *name)
{
    for (size_t i = 0; name[i] && i < NAME_PART; i++)
        sk_buf_add_byte(out, isascii(name[i]) && isalnum(name[i]) ? (uint8_t)name[i] : '_');
    sk_buf_add_byte(out, '_');
}

/* Beside its data table, and never the same twice: "namespace:sidekey_orders_by_user_1f2e3d4c". */
static sk_status name_index_table(sk_index *index, sk_definer *self, sk_error *err)
{
    const sk_table *table = self->view.table;
    const char *colon = strchr(table->stored.name, ':');
    sk_buf name = {0};
    uint64_t id = sk_online_new_id(self);
    sk_buf_printf(&name, "%.*ssidekey_", colon ? (int)(colon + 1 - table->stored.name) : 0,
                  table->stored.name);
    sk_add_name_part(&name, table->name);
    sk_add_name_part(&name, index->name);
    sk_buf_printf(&name, "%08" PRIx32, (uint32_t)id);
    index->stored =
        (sk_stored_table){sk_arena_str(&self->arena, sk_buf_slice(&name)), id, &sk_entry_cell, 1};
    sk_buf_add_str(&name, "_journal");
    if (index->journals)
        index->journal = (sk_stored_table){sk_arena_str(&self->arena, sk_buf_slice(&name)), ~id,
                                           &sk_entry_cell, 1};
    if (index->stored.name) sk_index_name_annexes(index, &self->arena);
    sk_index_name_family(index, table, &self->arena);
    bool failed = name.failed || self->arena.failed;
    sk_buf_free(&name);
    return failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* Sets *ttls as a table's ttl_ms. If every row must expire, its entries can too, somewhat later. */
static sk_status find_ttls(const int64_t **ttls, sk_blueprint *blueprint, sk_definer *self,
                           const sk_layout *layout, sk_error *err)
{
    const sk_table *table = self->view.table;
    int64_t *each = sk_arena_new(&self->arena, int64_t, table->stored.cell_count), longest = 0;
    if (!each) return sk_no_memory(err);
    const sk_family *family;
    for (size_t i = 0; i < table->stored.cell_count; i++) {
        SK_TRY(sk_find_family(&family, layout, table, table->stored.cells[i].family, err));
        each[i] = family->ttl_ms;
    }
    bool all_expire = true;
    for (family = layout->families; family < layout->families + layout->family_count; family++) {
        all_expire &= family->ttl_ms && !family->keeps_expired;
        longest = SK_MAX(longest, family->ttl_ms);
    }
    *ttls = longest ? each : NULL;
    blueprint->ttl_ms = all_expire ? longest + SK_GRACE_MS : 0;
    return SIDEKEY_OK;
}

static bool was_taken_down(const sk_definer *self, const char *name, const sk_index *index)
{
    const sk_index *now = sk_index_of(self, name);
    return !now || now->stored.id != index->stored.id || !now->basis[SK_BASIS_TABLE];
}

/* A trail has its table's keys, so it is split where that is, into no more regions than its index.
 */
static sk_status create_trail(sk_index *index, sk_definer *self, const sk_blueprint *of_index,
                              sk_error *err)
{
    sk_session *session = self->view.session;
    const sk_key_range *regions;
    size_t count;
    SK_TRY(sk_cluster_of(self)->regions(&regions, &count, &self->arena, session,
                                        self->view.table->stored.name, err));
    size_t wanted = SK_MIN(count, of_index->split_count + 1);
    sk_slice *splits = sk_arena_new(&self->arena, sk_slice, wanted);
    if (!splits) return sk_no_memory(err);
    for (size_t i = 1; i < wanted; i++)
        splits[i - 1] = regions[i * count / wanted].start;
    sk_blueprint blueprint = {
        &index->trail, of_index->tuning,           splits,
        wanted - 1,    .ttl_ms = of_index->ttl_ms, .encryption = of_index->encryption};
    SK_TRY(sk_cluster_of(self)->create(session, &blueprint, err));
    return sk_basis_take(index, SK_BASIS_TRAIL, session, self->view.table, err);
}

static sk_status create_tables(sk_index *index, sk_definer *self, const sk_blueprint *blueprint,
                               sk_error *err)
{
    sk_session *session = self->view.session;
    if (sk_index_is_search(index)) return sk_search_index_create(&self->view, index, err);
    SK_TRY(sk_cluster_of(self)->create(session, blueprint, err));
    /* A guest has no table of its own, but has just changed the descriptor of the one it is in. */
    sk_basis part = index->stored.guest ? SK_BASIS_TABLE : SK_BASIS_INDEX_TABLE;
    SK_TRY(sk_basis_take(index, part, session, self->view.table, err));
    if (index->trail.name) SK_TRY(create_trail(index, self, blueprint, err));
    sk_blueprint small = {.table = &index->heat, .encryption = blueprint->encryption};
    if (index->heat.name) SK_TRY(sk_cluster_of(self)->create(session, &small, err));
    if (!index->journals) return SIDEKEY_OK;
    small.table = &index->journal;
    SK_TRY(sk_cluster_of(self)->create(session, &small, err));
    return sk_basis_take(index, SK_BASIS_JOURNAL, session, self->view.table, err);
}

sk_status sk_online_set_up(sk_definer *self, const char *name, sk_index index, sk_error *err)
{
    sk_session *session = self->view.session;
    sk_blueprint blueprint = {0};
    sk_layout layout;
    const int64_t *ttls;
    if (sk_index_is_coprocessed(&index)) SK_TRY(sk_take_on_coprocessor(self, err));
    SK_TRY(sk_basis_take(&index, SK_BASIS_TABLE, session, self->view.table, err));
    SK_TRY(sk_online_describe(&layout, self, self->view.table->stored.name, err));
    index.basis[SK_BASIS_TTL] = sk_basis_of_layout(&layout);
    index.basis[SK_BASIS_ATTACHMENT] = self->view.table->attachment;
    if (sk_index_is_local(&index))
        blueprint = (sk_blueprint){.tuning = index.tuning, .together = index.local};
    else if (!sk_index_is_search(&index))
        SK_TRY(sk_tune_index(&blueprint, &index, &self->arena, &self->view, err));
    SK_TRY(find_ttls(&ttls, &blueprint, self, &layout, err));
    SK_TRY(name_index_table(&index, self, err));
    blueprint.table = &index.stored;
    blueprint.index = true;
    blueprint.encryption = layout.encryption;
    blueprint.hints = sk_index_is_async(&index);

    index.state = SK_INDEX_IDLE;
    SK_TRY(sk_definer_save_index(self, name, &index, &ttls, err));
    if (sk_index_is_local(&index)) SK_TRY(sk_online_drop_strays(self, &layout, err));
    sk_status status = create_tables(&index, self, &blueprint, err);
    if (!status) status = sk_access_bestow(&self->view, &index, err);
    index.state = SK_INDEX_ANNOUNCING;
    if (!status) status = sk_definer_save_index(self, name, &index, NULL, err);
    sk_error ignored;
    if (status == SIDEKEY_INVALID) /* the server refused a setting, so there is no table */
        sk_definer_save_index(self, name, NULL, NULL, &ignored);
    else if (status && was_taken_down(self, name, &index)) /* perhaps before its table was there */
        sk_drop_index_tables(&self->view, &index, &ignored);
    return status;
}
