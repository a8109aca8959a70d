/* Stands in for the daemon: of each index with cover = 'hot', it promotes some entries at random,
 * and demotes others. */
#include "base/hash.h"
#include "index/repair.h"
#include "store/stream.h"

#include "property.h" /* last, as parameters of those would shadow its types */
#include "support/scan_all.h"

static void pick_entries(world *w, sk_sorter *picked, const sk_view *view, const sk_index *index)
{
    sk_error err;
    sk_reader *reader;
    require(w, scan_all(&reader, view->session, &index->stored, &err), &err);
    sk_stream entries;
    sk_stream_init(&entries, reader);
    /* Which entries there are depends on timing, and must not sway the seed's later draws. */
    uint64_t seed = below(w, SIZE_MAX);
    for (const sk_row *entry = NULL;;) {
        require(w, sk_stream_next(&entry, &entries, &err), &err);
        if (!entry) break;
        if (sk_hash(entry->key, seed) % 100 < 30)
            require(w, sk_suspect(picked, view->table, index, entry->key, &err), &err);
    }
    sk_reader_close(reader);
}

static void move_entries(world *w, const char *name, bool promotes)
{
    sk_error err;
    sk_view view;
    sk_sorter *picked;
    announce(w, format(w, "-- %s entries of %s", promotes ? "promote" : "demote", name));
    require(w, sk_view_open(&view, w->db, SK_WRITE, w->tables[INDEXED], &err), &err);
    require(w, sk_sorter_open(&picked, 1 << 20, w->db->store->spill_folder, &err), &err);
    pick_entries(w, picked, &view, sk_table_find_index(view.table, name));
    require(w, (promotes ? sk_promote : sk_repair)(&view, picked, &err), &err);
    sk_sorter_close(picked);
    sk_view_close(&view);
}

void move_covers(world *w)
{
    for (size_t i = 0; i < w->index_count; i++)
        if (w->indexes[i].hot) move_entries(w, w->indexes[i].name, chance(w, 70));
}
