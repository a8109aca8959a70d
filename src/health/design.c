/* Finds the indexes that a table pays for and need not, and families that are set up badly. */
#include <inttypes.h>

#include "health/exam.h"

enum { MANY_INDEXES = 5, IDLE_DAYS = 7, DAY_MS = 24 * 60 * 60 * 1000 };

/* ---- Redundant indexes ----------------------------------------------------------------------- */

/* An index serves its own order and the exact reverse. */
static bool leads(const sk_index *part, const sk_index *whole)
{
    if (part->key_count > whole->key_count) return false;
    bool reversed = part->keys[0].descending != whole->keys[0].descending;
    for (size_t i = 0; i < part->key_count; i++)
        if (part->keys[i].column != whole->keys[i].column ||
            (part->keys[i].descending != whole->keys[i].descending) != reversed)
            return false;
    return true;
}

static bool implies(const sk_index *index, const sk_restriction *restriction)
{
    for (size_t i = 0; i < index->where_count; i++)
        if (index->where[i].column == restriction->column)
            return sk_ranges_include(restriction->ranges, index->where[i].ranges);
    return false;
}

/* Whether `other` serves every query that `index` does, as promptly and with no more lookups. */
static bool replaces(const sk_index *other, const sk_index *index)
{
    if (other->state != SK_INDEX_READY || sk_index_is_search(other) || sk_index_is_search(index))
        return false;
    if (sk_index_is_local(other) != sk_index_is_local(index)) return false;
    if (sk_index_covers_hot(other) && index->covered_count) return false;
    if (other->maintenance != index->maintenance && !sk_index_is_coprocessed(other)) return false;
    for (size_t i = 0; i < other->where_count; i++)
        if (!implies(index, &other->where[i])) return false;
    for (size_t i = 0; i < index->where_count; i++) /* it could not test that without its rows */
        if (!implies(other, &index->where[i]) && !sk_index_has_key(index, index->where[i].column))
            return false;
    return leads(index, other) && sk_columns_has_all(&other->known, &index->known);
}

/* Of two that replace each other, the older stays. */
static const sk_index *find_replacement(const sk_table *table, const sk_index *index)
{
    for (const sk_index *other = table->indexes; other < table->indexes + table->index_count;
         other++)
        if (other != index && replaces(other, index) && (other < index || !replaces(index, other)))
            return other;
    return NULL;
}

/* ---- Unused ones ----------------------------------------------------------------------------- */

/* Without a use, it has been idle at least since its oldest region opened. */
static int64_t idle_days(const sidekey_index_info *info, int64_t now)
{
    int64_t since = info->last_used ? info->last_used : now;
    for (size_t i = 0; !info->last_used && i < info->load.region_count; i++)
        if (info->load.regions[i].opened_at) since = SK_MIN(since, info->load.regions[i].opened_at);
    return (now - since) / DAY_MS;
}

static void judge_use(sk_exam *exam, const sk_patient *patient, size_t number)
{
    const sidekey_index_info *info = &patient->indexes[number];
    int64_t days = idle_days(info, exam->now);
    if (info->last_used && days < IDLE_DAYS) return;
    sk_warn(exam, sk_about_index(patient, number),
            days < IDLE_DAYS ? SIDEKEY_NOTE : SIDEKEY_WARNING, SIDEKEY_TROUBLE_UNUSED,
            sk_fix_by_dropping(exam, &patient->table->indexes[number]),
            "Index %s is unused: no query has read it %s.%s", info->name,
            days ? sk_arena_printf(exam->arena, "for %" PRId64 " days", days) : "yet",
            exam->session->ops->cluster ? " Readers that may not write the catalog leave no trace."
                                        : "");
}

/* ---- Too many -------------------------------------------------------------------------------- */

/* The fix drops a redundant one or else the one unused for longest, and of those the newest. */
static void judge_count(sk_exam *exam, const sk_patient *patient)
{
    const sk_table *table = patient->table;
    const sk_index *spare = NULL;
    int64_t oldest_use = INT64_MAX;
    size_t count = 0;
    for (size_t i = 0; i < table->index_count; i++) {
        const sk_index *index = &table->indexes[i];
        if (index->state == SK_INDEX_IDLE) continue;
        count++;
        int64_t use = find_replacement(table, index) ? -1 : patient->indexes[i].last_used;
        if (use > oldest_use) continue;
        oldest_use = use;
        spare = index;
    }
    if (count <= MANY_INDEXES || !spare) return;
    sk_warn(exam, (sk_about){patient->info->name}, SIDEKEY_WARNING,
            SIDEKEY_TROUBLE_TOO_MANY_INDEXES, sk_fix_by_dropping(exam, spare),
            "Table %s has %zu indexes, and a new row is written to each. Keep to %d: %s looks the "
            "least needed.",
            table->name, count, MANY_INDEXES, spare->name);
}

/* ---- Families -------------------------------------------------------------------------------- */

static bool has_family(const sk_stored_table *table, const char *family)
{
    for (size_t i = 0; i < table->cell_count; i++)
        if (sk_slice_equal(table->cells[i].family, sk_slice_str(family))) return true;
    return false;
}

/* A lookup in a delta-encoded block decodes every cell before its row. Without any encoding, it
 * still steps over them. */
static void judge_blocks(sk_exam *exam, const sk_patient *patient, sk_layout layout)
{
    const sk_table *table = patient->table;
    const char **slow = sk_arena_new(exam->arena, const char *, layout.family_count);
    const char *delta = NULL;
    size_t count = 0;
    for (size_t i = 0; slow && i < layout.family_count; i++) {
        const sk_family *family = &layout.families[i];
        if (!has_family(&table->stored, family->name) ||
            sk_same_name(family->block_encoding, "ROW_INDEX_V1"))
            continue;
        slow[count++] = family->name;
        if (!sk_same_name(family->block_encoding, "NONE")) delta = family->block_encoding;
    }
    if (!count) return;
    sk_warn(
        exam, (sk_about){patient->info->name}, delta ? SIDEKEY_WARNING : SIDEKEY_NOTE,
        SIDEKEY_TROUBLE_BLOCK_ENCODING,
        sk_fix_by_altering(exam, table, slow, count, "DATA_BLOCK_ENCODING => 'ROW_INDEX_V1'", true),
        "Table %s has the block encoding %s, which slows lookups: each reads its block from "
        "the start. ROW_INDEX_V1 finds the row at once, and takes more space.",
        table->name, delta ? delta : "NONE");
}

static void judge_guests(sk_exam *exam, const sk_patient *patient, sk_layout layout)
{
    const sk_table *table = patient->table;
    for (const sk_family *guest = layout.guests; guest < layout.guests + layout.guest_count;
         guest++)
        for (size_t i = 0; guest->replicated && i < table->index_count; i++) {
            const sk_stored_table *stored = &table->indexes[i].stored;
            if (!stored->guest || !has_family(stored, guest->name)) continue;
            sk_warn(
                exam, sk_about_index(patient, i), SIDEKEY_WARNING, SIDEKEY_TROUBLE_REPLICATED,
                sk_fix_by_altering(exam, table, &guest->name, 1, "REPLICATION_SCOPE => 0", false),
                "The family of local index %s is replicated, so peers get its entries as rows.",
                table->indexes[i].name);
        }
}

static void judge_layout(sk_exam *exam, const sk_patient *patient)
{
    sk_layout layout;
    sk_error ignored;
    if (exam->session->ops->cluster->describe(&layout, exam->arena, exam->session,
                                              patient->table->stored.name, true, &ignored))
        return;
    judge_blocks(exam, patient, layout);
    judge_guests(exam, patient, layout);
}

void sk_examine_design(sk_exam *exam, const sk_patient *patient)
{
    const sk_table *table = patient->table;
    for (size_t i = 0; i < table->index_count; i++) {
        const sk_index *index = &table->indexes[i];
        if (index->state != SK_INDEX_READY) continue;
        const sk_index *other = find_replacement(table, index);
        if (other)
            sk_warn(exam, sk_about_index(patient, i), SIDEKEY_WARNING, SIDEKEY_TROUBLE_REDUNDANT,
                    sk_fix_by_dropping(exam, index),
                    "Index %s is redundant: %s starts with the same columns, and holds all that it "
                    "does.",
                    index->name, other->name);
        else
            judge_use(exam, patient, i);
    }
    judge_count(exam, patient);
    if (exam->load.server_count && table->index_count) judge_layout(exam, patient);
}
