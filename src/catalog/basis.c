#include "catalog/basis.h"

#include "base/hash.h"
#include "catalog/questions.h"
#include "catalog/reach.h"
#include "catalog/shelf.h"
#include "store/stream.h"

static const sk_basis TABLES[] = {SK_BASIS_TABLE, SK_BASIS_INDEX_TABLE, SK_BASIS_JOURNAL,
                                  SK_BASIS_TRAIL};

uint64_t sk_basis_of_layout(const sk_layout *layout)
{
    uint64_t hash = 0;
    for (const sk_family *family = layout->families;
         family < layout->families + layout->family_count; family++)
        if (family->ttl_ms)
            hash = sk_hash(sk_slice_str(family->name),
                           hash + 2 * (uint64_t)family->ttl_ms + family->keeps_expired);
    return hash;
}

/* NULL if the index has no such table. A guest shares its table's fate, and shows in its layout. */
static const char *name_of(const sk_table *table, const sk_index *index, sk_basis part)
{
    if (part == SK_BASIS_INDEX_TABLE && (sk_index_is_search(index) || index->stored.guest))
        return NULL;
    return part == SK_BASIS_TABLE         ? table->stored.name
           : part == SK_BASIS_INDEX_TABLE ? index->stored.name
           : part == SK_BASIS_JOURNAL     ? index->journal.name
                                          : index->trail.name;
}

sk_status sk_basis_take(sk_index *index, sk_basis part, sk_session *session, const sk_table *table,
                        sk_error *err)
{
    const char *name = name_of(table, index, part);
    SK_TRY(session->ops->cluster->identify(&index->basis[part], session, &name, 1, err));
    if (!sk_index_is_coprocessed(index)) return SIDEKEY_OK;
    return sk_ask_about_file(&index->files[part], session, table, name, err);
}

/* ---- Checking. Each step passes over the indexes that an earlier one found broken. ----------- */

static bool stands(const sk_index *index)
{
    return index->broken == SK_BASIS_COUNT && index->state != SK_INDEX_IDLE;
}

static bool was_merely_disabled(const sk_index *index, sk_basis part, uint64_t incarnation,
                                sk_session *session, const sk_table *table)
{
    uint64_t file;
    sk_error ignored;
    return sk_index_is_coprocessed(index) && incarnation && !(incarnation & SK_NOT_SERVING) &&
           !sk_ask_about_file(&file, session, table, name_of(table, index, part), &ignored) &&
           file == index->files[part];
}

static sk_status check_tables(sk_index *indexes, bool *renewed, sk_session *session,
                              const sk_table *table, sk_error *err)
{
    const char *names[1 + 2 * SK_MAX_INDEXES] = {table->stored.name};
    uint64_t incarnations[SK_COUNT(names)];
    size_t count = 1;
    for (const sk_index *index = indexes; index < indexes + table->index_count; index++)
        for (size_t i = 1; i < SK_COUNT(TABLES); i++)
            if (name_of(table, index, TABLES[i])) names[count++] = name_of(table, index, TABLES[i]);
    SK_TRY(session->ops->cluster->identify(incarnations, session, names, count, err));

    const uint64_t *next = incarnations + 1;
    for (sk_index *index = indexes; index < indexes + table->index_count; index++)
        for (size_t i = 0; i < SK_COUNT(TABLES); i++) {
            if (!name_of(table, index, TABLES[i])) continue;
            uint64_t now = i ? *next++ : incarnations[0];
            if (!stands(index) || now == index->basis[TABLES[i]]) continue;
            if (was_merely_disabled(index, TABLES[i], now, session, table)) {
                index->basis[TABLES[i]] = now;
                *renewed = true;
            } else {
                index->broken = TABLES[i];
            }
        }
    return SIDEKEY_OK;
}

static bool lacks_replication(const sk_table *table, const sk_index *index, const sk_layout *layout)
{
    sk_reach reach;
    sk_error ignored;
    if (!sk_index_is_async(index) || index->state == SK_INDEX_ANNOUNCING ||
        sk_reach_find(&reach, table, index, &ignored))
        return false;
    for (size_t i = 0; i < layout->family_count; i++)
        if (!layout->families[i].replicated &&
            sk_reach_has_family(&reach, table, layout->families[i].name))
            return true;
    return false;
}

static bool lacks_family(const sk_index *index, const sk_layout *layout)
{
    if (!index->stored.guest) return false;
    for (size_t i = 0; i < layout->guest_count; i++)
        if (sk_slice_equal(sk_slice_str(layout->guests[i].name), index->stored.cells[0].family))
            return false;
    return true;
}

static sk_basis judge_layout(const sk_table *table, const sk_index *index, const sk_layout *layout)
{
    if (index->basis[SK_BASIS_TTL] != sk_basis_of_layout(layout)) return SK_BASIS_TTL;
    if (lacks_replication(table, index, layout)) return SK_BASIS_FEED;
    bool detached = sk_index_is_coprocessed(index) &&
                    index->basis[SK_BASIS_ATTACHMENT] != layout->attachment.token;
    if (detached) return SK_BASIS_ATTACHMENT;
    return lacks_family(index, layout) ? SK_BASIS_INDEX_TABLE : SK_BASIS_COUNT;
}

/* The master shows a descriptor only to those who may change it. Others ask the coprocessor, if
 * there should be one, or go without. The daemon judges asynchronous indexes for them. */
static sk_status check_hidden_layout(sk_index *indexes, sk_arena *arena, sk_session *session,
                                     const sk_table *table, sk_error *err)
{
    bool attached = false;
    for (size_t i = 0; i < table->index_count; i++)
        attached |= stands(&indexes[i]) && sk_index_is_coprocessed(&indexes[i]);
    if (!attached) return SIDEKEY_OK;
    sk_layout layout;
    sk_status status = sk_ask_about_layout(&layout, arena, session, table, err);
    for (sk_index *index = indexes; index < indexes + table->index_count; index++) {
        if (!stands(index) || sk_index_is_async(index)) continue;
        if (!status) index->broken = judge_layout(table, index, &layout);
        if (status == SIDEKEY_NOT_FOUND && sk_index_is_coprocessed(index))
            index->broken = SK_BASIS_ATTACHMENT;
    }
    return sk_was_denied(status, err) ? SIDEKEY_OK : status; /* it may only write */
}

/* Queries must not depend on a master. While there is none, no descriptor can change either. */
static sk_status check_layout(sk_index *indexes, sk_session *session, const sk_table *table,
                              sk_error *err)
{
    const sk_cluster_ops *cluster = session->ops->cluster;
    sk_arena arena = {0};
    sk_layout layout, fresh;
    sk_error ignored;
    sk_status status = cluster->describe(&layout, &arena, session, table->stored.name, true, err);
    bool doubted = false;
    for (size_t i = 0; !status && i < table->index_count; i++)
        doubted |=
            stands(&indexes[i]) && judge_layout(table, &indexes[i], &layout) != SK_BASIS_COUNT;
    /* That answer may be older than the index. Without a better one, an async index is spared, as
     * the daemon would make the verdict final. */
    bool sure =
        doubted && !cluster->describe(&fresh, &arena, session, table->stored.name, false, &ignored);
    for (size_t i = 0; doubted && i < table->index_count; i++)
        if (stands(&indexes[i]) && (sure || !sk_index_is_async(&indexes[i])))
            indexes[i].broken = judge_layout(table, &indexes[i], sure ? &fresh : &layout);
    if (sk_was_denied(status, err))
        status = check_hidden_layout(indexes, &arena, session, table, err);
    sk_arena_free(&arena);
    return status == SIDEKEY_UNAVAILABLE || status == SIDEKEY_NOT_FOUND ? SIDEKEY_OK : status;
}

/* The coprocessor keeps a cell for each load in the catalog's row 00 | 'L' | the index's id. */
static sk_status check_loads(sk_index *indexes, sk_session *session, const sk_table *table,
                             sk_error *err)
{
    uint8_t bytes[SK_MAX_INDEXES][10] = {0};
    sk_slice keys[SK_MAX_INDEXES];
    sk_index *asked[SK_MAX_INDEXES];
    size_t count = 0;
    for (sk_index *index = indexes; index < indexes + table->index_count; index++) {
        if (!stands(index) || !sk_index_is_coprocessed(index)) continue;
        bytes[count][1] = 'L';
        sk_store_be(&bytes[count][2], 8, index->stored.id);
        keys[count] = sk_slice_of(bytes[count], sizeof bytes[count]);
        asked[count++] = index;
    }
    if (!count) return SIDEKEY_OK;

    sk_reader *reader;
    SK_TRY(session->ops->get(&reader, session, &(sk_get){&sk_shelf, keys, count}, err));
    sk_stream rows;
    sk_stream_init(&rows, reader);
    sk_status status = SIDEKEY_OK;
    const sk_row *marks;
    for (size_t i = 0; i < count && !(status = sk_stream_answer(&marks, &rows, err)); i++)
        if (marks->exists) asked[i]->broken = SK_BASIS_LOAD;
    sk_reader_close(reader);
    return status;
}

sk_status sk_basis_check(sk_index *indexes, bool *renewed, sk_session *session,
                         const sk_table *table, sk_error *err)
{
    *renewed = false;
    for (size_t i = 0; i < table->index_count; i++) {
        indexes[i] = table->indexes[i];
        indexes[i].broken = SK_BASIS_COUNT;
    }
    SK_TRY(check_tables(indexes, renewed, session, table, err));
    SK_TRY(check_layout(indexes, session, table, err));
    for (size_t i = 0; i < table->index_count; i++)
        if (stands(&indexes[i]) && indexes[i].basis[SK_BASIS_SEARCH])
            indexes[i].broken = SK_BASIS_SEARCH;
        else if (stands(&indexes[i]) && indexes[i].basis[SK_BASIS_FEED])
            indexes[i].broken = SK_BASIS_FEED;
    return check_loads(indexes, session, table, err);
}

const char *sk_basis_story(sk_basis broken)
{
    static const char *const STORIES[] = {
        [SK_BASIS_TABLE] = "the table was truncated, restored, recreated or disabled",
        [SK_BASIS_INDEX_TABLE] =
            "the index's own table or family was truncated, restored, dropped or disabled",
        [SK_BASIS_TTL] = "the table's TTL was changed",
        [SK_BASIS_JOURNAL] = "the index's journal was truncated, restored, dropped or disabled",
        [SK_BASIS_ATTACHMENT] = "the coprocessor was taken off the table",
        [SK_BASIS_LOAD] = "a bulk load is not indexed yet, or a region was truncated",
        [SK_BASIS_TRAIL] = "the index's trail was truncated, restored, dropped or disabled",
        [SK_BASIS_FEED] =
            ("the index missed writes: a family that it needs was not replicated, its "
             "peer was removed, Kafka lost changes, or a row key is too long"),
        [SK_BASIS_SEARCH] = "the index was deleted on its search server",
        [SK_BASIS_COUNT] = "",
    };
    return STORIES[broken];
}
