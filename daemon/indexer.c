#include "indexer.h"

/* A table whose index is out of reach holds up only its own lanes. */
enum { LANES = 2, THREADS = 8 };

/* Records the beacons among `edits`, which are those of the parcels, a part at a time. */
static sk_status record_beacons(sk_feed *feed, const parcel *parcels, const sk_edit *edits,
                                sk_error *err)
{
    const change *first = NULL; /* the first beacon among the next `count` edits */
    size_t count = 0;
    for (const parcel *p = parcels; p; p = p->next)
        for (size_t i = 0; i < parcel_count(p); i++, count++) {
            const change *c = parcel_change(p, i);
            if (!sk_edit_is_beacon(&c->edit)) continue;
            if (first && c->part == first->part && c->parts == first->parts) continue;
            if (first)
                SK_TRY(sk_feed_record_beacons(feed, edits, count, first->part, first->parts, err));
            edits += count;
            count = 0;
            first = c;
        }
    if (!first) return SIDEKEY_OK;
    return sk_feed_record_beacons(feed, edits, count, first->part, first->parts, err);
}

static sk_status index_parcels(void *feed, const parcel *parcels, sk_error *err)
{
    sk_buf list = {0};
    sk_status status = parcels_list_edits(&list, parcels, err);
    const sk_edit *edits = (const sk_edit *)list.data;
    if (!status && edits) status = sk_feed_index(feed, edits, list.size / sizeof *edits, err);
    if (!status && edits) status = record_beacons(feed, parcels, edits, err);
    sk_buf_free(&list);
    return status;
}

destination indexer_of(sk_feed *feed)
{
    return (destination){.name = "the indexes",
                         .lanes = LANES,
                         .threads = THREADS,
                         .deliver = index_parcels,
                         .context = feed};
}
