#include "index/finding.h"

#include "catalog/basis.h"
#include "catalog/record.h"
#include "core/cells.h"
#include "core/entry.h"
#include "core/row.h"

sidekey_verdict sk_judge(const sk_index *index, const sk_slice *expected, const sk_slice *stored)
{
    if (!stored) return expected ? SIDEKEY_MISSING : SIDEKEY_EXCLUDED;
    if (expected && sk_slice_equal(*expected, *stored)) return SIDEKEY_SOUND;
    if (expected && sk_entry_is_promoted(index, *expected) && sk_entry_is_bare(index, *stored))
        return SIDEKEY_SOUND;
    if (sk_entry_flags(*stored)) return SIDEKEY_PENDING; /* no reader takes its word */
    return expected ? SIDEKEY_STALE : SIDEKEY_ORPHAN;
}

bool sk_may_be_absent(const sk_planner *plan, const sk_index *index, sk_slice row_key, sk_slice key)
{
    if (!plan->table->ttl_ms || !sk_index_is_coprocessed(index)) return false;
    if (!sk_entry_exists(index, plan->after)) return true;
    sk_buf present = {0};
    sk_entry_add_key(&present, plan->table, index, plan->after, row_key);
    bool differs = !present.failed && !sk_slice_equal(sk_buf_slice(&present), key);
    sk_buf_free(&present);
    return differs;
}

/* Moves the text into the arena, and frees the buffer. */
static const char *keep(sk_arena *arena, sk_buf *text)
{
    const char *kept = sk_arena_str(arena, sk_buf_slice(text));
    arena->failed |= text->failed;
    sk_buf_free(text);
    return kept;
}

static const char *name_of(sk_arena *arena, const char *name)
{
    return sk_arena_str(arena, sk_slice_str(name));
}

sidekey_finding sk_find_entry(sk_arena *arena, const sk_table *table, const sk_index *index,
                              sk_slice key, const sk_slice *expected, const sk_slice *stored)
{
    sidekey_verdict verdict = sk_judge(index, expected, stored);
    const sk_slice *cells = stored ? stored : expected;
    sk_buf row_key = {0}, detail = {0};
    sk_entry entry;
    if (cells && sk_entry_parse(&entry, table, index, key, *cells)) {
        sk_row_show_key(&row_key, table, entry.row_key);
        sk_entry_show(&detail, &entry, table, index);
    } else {
        sk_buf_add_str(&detail, "a malformed entry with the key ");
        sk_escape(&detail, key);
    }
    if (verdict == SIDEKEY_STALE && expected &&
        sk_entry_parse(&entry, table, index, key, *expected)) {
        sk_buf_add_str(&detail, "; the row has ");
        sk_entry_show(&detail, &entry, table, index);
    }
    return (sidekey_finding){verdict, name_of(arena, index->name), keep(arena, &row_key),
                             keep(arena, &detail)};
}

static void show_bad_cell(sk_buf *out, const sk_column *column, sk_slice cells)
{
    enum { SHOWN = 64 };
    sk_slice bytes;
    for (size_t i = 0; i <= column->cell; i++)
        sk_cells_take(&bytes, &cells);
    sk_buf_add_byte(out, '\'');
    sk_escape(out, sk_slice_head(bytes, SHOWN));
    sk_buf_printf(out, "%s' (%zu bytes) is", bytes.size > SHOWN ? "..." : "", bytes.size);
}

sidekey_finding sk_find_bad_value(sk_arena *arena, const sk_table *table, size_t column,
                                  const sk_row *row)
{
    const sk_column *bad = &table->columns[column];
    sk_buf row_key = {0}, detail = {0};
    char type[SK_TYPE_NAME_SIZE];
    sk_row_show_key(&row_key, table, row->key);
    if (bad->source == SIDEKEY_FROM_CELL)
        show_bad_cell(&detail, bad, row->cells);
    else
        sk_buf_add_str(&detail, bad->expr ? "its expression yields" : "the row key yields");
    sk_buf_printf(&detail, " no %s", sk_type_name(type, bad->codec.type));
    return (sidekey_finding){SIDEKEY_BAD_VALUE, name_of(arena, bad->name), keep(arena, &row_key),
                             keep(arena, &detail)};
}

sidekey_finding sk_find_excluded(sk_arena *arena, const sk_table *table, const sk_index *index,
                                 const sk_row *row)
{
    sk_buf row_key = {0};
    sk_row_show_key(&row_key, table, row->key);
    const char *reason =
        sk_index_is_local(index)
            ? "the row lacks a leading column, or does not meet the index's WHERE"
        : index->nulls == SK_NULLS_SKIP
            ? "the row's first indexed column is NULL, or it does not meet the index's WHERE"
            : "the row does not meet the index's WHERE";
    return (sidekey_finding){SIDEKEY_EXCLUDED, name_of(arena, index->name), keep(arena, &row_key),
                             row->exists ? reason : "there is no such row"};
}

sidekey_finding sk_find_not_ready(sk_arena *arena, const sk_index *index)
{
    sk_buf detail = {0};
    if (index->state == SK_INDEX_OUTDATED)
        sk_buf_printf(&detail, "it is outdated, as %s; run: sidekey build %s",
                      sk_basis_story(index->broken), index->name);
    else
        sk_buf_printf(&detail, "it is %s; if that has stopped, run: sidekey build %s",
                      sk_index_state_name(index->state), index->name);
    return (sidekey_finding){SIDEKEY_NOT_READY, name_of(arena, index->name), "",
                             keep(arena, &detail)};
}

const char *sidekey_verdict_name(sidekey_verdict verdict)
{
    static const char *const NAMES[] = {
        [SIDEKEY_SOUND] = "sound",         [SIDEKEY_PENDING] = "pending",
        [SIDEKEY_EXCLUDED] = "excluded",   [SIDEKEY_NOT_READY] = "not ready",
        [SIDEKEY_BAD_VALUE] = "bad value", [SIDEKEY_MISSING] = "missing",
        [SIDEKEY_ORPHAN] = "orphan",       [SIDEKEY_STALE] = "stale"};
    return (size_t)verdict < SK_COUNT(NAMES) ? NAMES[verdict] : "unknown";
}
