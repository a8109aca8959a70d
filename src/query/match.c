#include "query/match.h"

#include "search/document.h"

/* The one range that spans all of the plan's. */
static sk_key_range span_of(const sk_key_plan *keys)
{
    sk_key_range span = keys->ranges[0];
    for (const sk_key_range *range = keys->ranges; range < keys->ranges + keys->range_count;
         range++) {
        if (sk_slice_compare(range->start, span.start) < 0) span.start = range->start;
        if (span.end.size && (!range->end.size || sk_slice_compare(range->end, span.end) > 0))
            span.end = range->end;
    }
    return span;
}

sk_status sk_match_open(sk_hits *hits, const sk_path *path, const sk_request *request,
                        const sk_position *after, sk_error *err)
{
    bool ordered = path->sort == SK_SORT_NONE;
    sk_search search = {
        .matches = request->matches,
        .match_count = request->match_count,
        .where = request->where,
        .where_count = request->where_count,
        .keys = span_of(&path->keys),
        .after = ordered && after->bytes.size ? after->key : (sk_slice){0},
        .backward = path->backward,
        .expected = ordered ? request->expected : 0,
    };
    sk_remote remote = sk_remote_of(request->db, request->table, path->index);
    remote.hasty = true;
    remote.cancelled = request->cancelled;
    return sk_hits_open(hits, &remote, &search, err);
}

bool sk_match_stands(const sk_path *path, const sk_request *request, const sk_row *hit,
                     const sk_value *row)
{
    for (size_t i = 0; i < request->match_count; i++) {
        size_t column = request->matches[i].column;
        if (!sk_document_holds(path->index, hit->cells, column, &row[column])) return false;
    }
    return true;
}
