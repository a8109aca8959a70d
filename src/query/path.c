#include "query/path.h"

#include "core/entry.h"
#include "core/keycode.h"

enum {
    MAX_COMBINATIONS = 10000, /* of IN lists on several columns; one list alone may be longer */
    MAX_RANGES = 2000000,     /* over all buckets */
    MAX_MERGED = 1024,        /* reads merged for the sake of order */
};

/* What each virtue adds to a path's score. An equality outweighs all the others together. */
enum {
    EXACT_KEYS = 1000000,
    EQUALITY = 1000,
    CLOSED_RANGE = 80,
    ORDER_WITH_LIMIT = 60,
    OPEN_RANGE = 40,
    ORDER = 16,
    COVERED = 8,
    FILTERS_FIRST = 4, /* an index that can test every condition before it fetches a row */
    OWN_KEY = 1,
    NEARBY = 1, /* a local index, whose rows come with its entries */
    LAGS = -2,
    ONLY_IF_HOT = -1, /* covered */
};

static void score_condition(sk_path *path, const sk_ranges *ranges, bool as_points)
{
    if (as_points) {
        path->score += EQUALITY;
        path->share *= SK_MIN(1, 1e-4 * (double)ranges->count);
        return;
    }
    bool closed = !ranges->count || (!sk_is_null(&ranges->intervals[0].low.value) &&
                                     ranges->intervals[ranges->count - 1].high.side != SK_EDGE_TOP);
    path->score += closed ? CLOSED_RANGE : OPEN_RANGE;
    path->share *= closed ? 0.05 : 0.25;
}

static void score_order(sk_path *path, const sk_request *request)
{
    if (path->sort == SK_SORT_ALL || sk_request_next_order(request, 0) == request->order.count)
        return;
    int worth = request->expected ? ORDER_WITH_LIMIT : ORDER;
    path->score += path->sort == SK_SORT_NONE ? worth : worth * 3 / 4;
}

/* ---- The table's own key --------------------------------------------------------------------- */

static sk_status consider_table(sk_path *path, const sk_request *request, sk_error *err)
{
    const sk_order *order = &request->order;
    size_t first = sk_request_next_order(request, 0);
    sk_key_column lead =
        first < order->count ? order->columns[first] : (sk_key_column){.column = SK_ROW_KEY};
    *path = (sk_path){.covered = true, .score = COVERED + OWN_KEY, .share = 1};
    sk_key_plan *keys = &path->keys;
    SK_TRY(sk_rowkey_plan(keys, request->arena, request->table, request->allowed,
                          lead.column == SK_ROW_KEY ? SIZE_MAX : lead.column, err));
    path->ranged = keys->last_is_range;
    path->points = keys->bound_count - path->ranged;
    for (size_t i = 0; i < keys->bound_count; i++)
        score_condition(path, request->allowed[keys->bound[i]], i < path->points);
    if (keys->exact_keys || !keys->range_count) {
        path->score += EXACT_KEYS;
        path->share = 1e-6 * (double)keys->range_count;
    }

    bool ordered = lead.column == SK_ROW_KEY || (keys->exact_keys && keys->range_count == 1);
    if (!ordered && keys->ordered) { /* ties on the leading column fall in row key order */
        size_t next = sk_request_next_order(request, first + 1);
        ordered = next == order->count || lead.column == request->table->key_column ||
                  (order->columns[next].column == SK_ROW_KEY &&
                   order->columns[next].descending == lead.descending);
    }
    path->sort = ordered ? SK_SORT_NONE : SK_SORT_ALL;
    path->backward = ordered && lead.descending;
    score_order(path, request);
    return SIDEKEY_OK;
}

/* ---- Indexes --------------------------------------------------------------------------------- */

static bool is_key_column(const sk_index *index, size_t column, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (index->keys[i].column == column) return true;
    return false;
}

bool sk_path_ensures(const sk_path *path, const sk_restriction *restriction)
{
    const sk_index *index = path->index;
    if (is_key_column(index, restriction->column, path->points + path->ranged)) return true;
    for (size_t i = 0; i < index->where_count; i++)
        if (index->where[i].column == restriction->column)
            return sk_ranges_include(restriction->ranges, index->where[i].ranges);
    return false;
}

/* A local index is read under each of the prefixes that the request names, all at once. */
static bool names_prefixes(const sk_index *index, const sk_request *request)
{
    const sk_ranges *first = request->allowed[index->keys[0].column];
    return first && sk_ranges_are_points(*first) && first->count <= MAX_MERGED;
}

/* Whether the index holds every row that the request could match. */
static bool is_usable(const sk_index *index, const sk_request *request)
{
    for (size_t i = 0; i < index->where_count; i++) {
        const sk_ranges *allowed = request->allowed[index->where[i].column];
        if (!allowed || !sk_ranges_include(index->where[i].ranges, *allowed)) return false;
    }
    return index->state == SK_INDEX_READY;
}

static void bind_columns(sk_path *path, const sk_request *request)
{
    const sk_index *index = path->index;
    size_t combinations = 1, copies = index->buckets;
    for (size_t i = 0; i < index->key_count && !path->ranged; i++) {
        const sk_ranges *ranges = request->allowed[index->keys[i].column];
        if (!ranges) break;
        bool points = sk_ranges_are_points(*ranges);
        if (i == 0 && points && index->salt == SK_SALT_COLUMN) copies = 1;
        size_t more = combinations * ranges->count;
        if (more * copies > MAX_RANGES ||
            (more > MAX_COMBINATIONS && combinations > 1 && ranges->count > 1))
            break;
        combinations = more;
        path->points += points;
        path->ranged = !points;
        score_condition(path, ranges, points);
    }
    for (const sk_restriction *where = index->where; where < index->where + index->where_count;
         where++)
        if (!is_key_column(index, where->column, path->points + path->ranged))
            score_condition(path, &where->ranges, sk_ranges_are_points(where->ranges));
}

/* The most bytes that a key column can take, in the entries that the request reads. */
static size_t widest(const sk_request *request, size_t column, bool as_points)
{
    sk_type_id type = request->table->columns[column].codec.type.id;
    if (type != SK_TEXT && type != SK_BLOB) return SK_KEYCODE_MAX_NUMBER;
    if (!as_points) return SK_ENTRY_VALUES_MAX + 1;
    size_t size = 0;
    const sk_ranges *ranges = request->allowed[column];
    for (size_t i = 0; i < ranges->count; i++)
        if (!sk_is_null(&ranges->intervals[i].low.value))
            size = SK_MAX(size, ranges->intervals[i].low.value.as.bytes.size);
    return 2 * size + 2;
}

/* Reads that differ in their first `count` columns merge by the rest of their keys, which works
 * only if no entry is cut: the cuts would fall at different places. */
static bool can_merge(const sk_path *path, const sk_request *request, size_t count)
{
    const sk_index *index = path->index;
    size_t reads = index->buckets, size = 0;
    for (size_t i = 0; i < index->key_count; i++) {
        size_t column = index->keys[i].column;
        if (i < count) reads *= request->allowed[column]->count;
        size += widest(request, column, i < path->points);
    }
    return reads <= MAX_MERGED && size <= SK_ENTRY_VALUES_MAX;
}

/* Follows the request's order along the index's key from path->order_start, with the row key as
 * its last column, for as long as the two agree. */
static void match_order(sk_path *path, const sk_request *request)
{
    const sk_index *index = path->index;
    const sk_order *order = &request->order;
    size_t first = sk_request_next_order(request, 0), at = first, i = path->order_start;
    for (; at < order->count && i <= index->key_count; i++) {
        sk_key_column asked = order->columns[at];
        sk_key_column held =
            i < index->key_count ? index->keys[i] : (sk_key_column){.column = SK_ROW_KEY};
        if (sk_request_constant(request, held.column)) continue;
        if (sk_sorts_as_row_key(request->table, held.column)) held.column = SK_ROW_KEY;
        bool backward = asked.descending != held.descending;
        if (asked.column != held.column || (at > first && backward != path->backward)) break;
        path->backward = backward;
        at = sk_request_next_order(request, at + 1);
    }
    path->order_end = i;
    path->sort = at == order->count ? SK_SORT_NONE : at > first ? SK_SORT_RUNS : SK_SORT_ALL;
}

static void find_order(sk_path *path, const sk_request *request)
{
    match_order(path, request);
    for (size_t start = 1; path->sort == SK_SORT_ALL && start <= path->points; start++) {
        sk_path merged = *path;
        merged.order_start = start;
        match_order(&merged, request);
        if (merged.sort != SK_SORT_ALL && can_merge(path, request, start)) *path = merged;
    }
}

/* Whether the path's entries settle the condition, one way or the other. */
static bool decides(const sk_path *path, const sk_restriction *restriction)
{
    return sk_columns_has(&path->index->known, restriction->column) ||
           sk_path_ensures(path, restriction);
}

static void find_cover(sk_path *path, const sk_request *request)
{
    const sk_columns *known = &path->index->known;
    if (sk_index_is_async(path->index)) return; /* its entries are never trusted */
    for (size_t i = 0; i < request->where_count; i++)
        if (!decides(path, &request->where[i])) return;
    path->score += FILTERS_FIRST;
    for (size_t i = 0; i < request->order.count; i++) {
        size_t column = request->order.columns[i].column;
        if (column != SK_ROW_KEY && !sk_columns_has(known, column)) return;
    }
    path->covered = sk_columns_has_all(known, &request->wanted);
    path->score += path->covered ? COVERED : 0;
    path->score += path->covered && sk_index_covers_hot(path->index) ? ONLY_IF_HOT : 0;
}

/* Returns whether the index is of any use. */
static bool consider_index(sk_path *path, const sk_index *index, const sk_request *request)
{
    if (sk_index_is_search(index) || !is_usable(index, request)) return false;
    if (sk_index_is_local(index) && !names_prefixes(index, request)) return false;
    *path = (sk_path){.index = index, .share = 1};
    bind_columns(path, request);
    bool narrows = path->score > 0;
    find_order(path, request);
    find_cover(path, request);
    if (sk_index_is_async(index)) path->score += LAGS;
    if (sk_index_is_local(index)) path->score += NEARBY;
    if (narrows) {
        score_order(path, request);
        return true;
    }
    /* For order alone, fetching every row only to filter most out is worse than sorting a few. */
    int before = path->score;
    if (request->expected || path->score >= FILTERS_FIRST) score_order(path, request);
    return path->score > before;
}

/* Whether `other` narrows by a condition that `best` could test only on fetched rows. */
static bool complements(const sk_path *other, const sk_path *best, const sk_request *request)
{
    for (size_t i = 0; i < request->where_count; i++)
        if (!decides(best, &request->where[i]) && sk_path_ensures(other, &request->where[i]))
            return true;
    return false;
}

/* ---- Search indexes -------------------------------------------------------------------------- */

bool sk_index_has_matches(const sk_index *index, const sk_request *request)
{
    for (size_t i = 0; i < request->match_count; i++)
        if (!sk_index_has_key(index, request->matches[i].column)) return false;
    return sk_index_is_search(index);
}

/* The oldest, so that a new index with another analyzer changes no answer. */
const sk_index *sk_find_search_index(const sk_request *request)
{
    const sk_table *table = request->table;
    for (const sk_index *index = table->indexes; index < table->indexes + table->index_count;
         index++)
        if (sk_index_has_matches(index, request) && is_usable(index, request)) return index;
    return NULL;
}

/* Turns the path through the table into one through its search index, in the same key ranges. */
static void consider_search(sk_path *path, const sk_request *request)
{
    const sk_order *order = &request->order;
    size_t first = sk_request_next_order(request, 0);
    bool ordered = first == order->count || order->columns[first].column == SK_ROW_KEY;
    if (!path->keys.range_count) return;
    *path = (sk_path){
        .index = sk_find_search_index(request),
        .keys = path->keys,
        .sort = ordered ? SK_SORT_NONE : SK_SORT_ALL,
        .backward = ordered && first < order->count && order->columns[first].descending,
        .share = SK_MIN(path->share, 1e-3),
    };
}

/* ---- Choosing -------------------------------------------------------------------------------- */

sk_status sk_choose_paths(sk_path *best, sk_path *second, const sk_request *request, sk_error *err)
{
    const sk_table *table = request->table;
    sk_path path;
    second->index = NULL;
    for (size_t i = 0; i < request->where_count; i++)
        if (!request->where[i].ranges.count) {
            *best = (sk_path){.covered = true}; /* the table, in no ranges at all */
            return SIDEKEY_OK;
        }
    SK_TRY(consider_table(best, request, err));
    if (request->match_count) {
        consider_search(best, request);
        return SIDEKEY_OK;
    }
    for (size_t i = 0; i < table->index_count; i++)
        if (consider_index(&path, &table->indexes[i], request) && path.score > best->score)
            *best = path;
    if (!best->index || best->covered || request->where_count < 2) return SIDEKEY_OK;

    for (size_t i = 0; i < table->index_count; i++)
        if (!sk_index_is_async(&table->indexes[i]) &&
            consider_index(&path, &table->indexes[i], request) &&
            complements(&path, best, request) && (!second->index || path.score > second->score))
            *second = path;
    return SIDEKEY_OK;
}

void sk_path_complete_order(const sk_path *path, sk_request *request)
{
    bool natural = path->sort == SK_SORT_NONE;
    if (natural && path->index && !sk_path_searches(path))
        for (size_t i = path->order_start; i < path->index->key_count; i++) {
            sk_key_column key = path->index->keys[i];
            if (!sk_request_constant(request, key.column))
                sk_request_order(request, key.column, key.descending != path->backward);
        }
    sk_request_order(request, SK_ROW_KEY, natural && path->backward);
}
