/* Daemons that cover hot entries. Most jobs move whatever entries there are, pending ones too,
 * since any should be safe to. The others go by what readers have reported. */
#include "actor.h"
#include "index/cover.h"
#include "index/repair.h"

static sk_status move_at_random(sim_actor *actor, sk_view *view, const sk_index *index,
                                sk_error *err)
{
    const sim_table *entries = cluster_table(actor->cluster, index->stored.name);
    bool promotes = world_percent(actor->world, 75);
    world_note(actor->world, "%s %s", actor->job->name, promotes ? "promotes" : "demotes");
    sk_sorter *suspects;
    SK_TRY(sk_sorter_open(&suspects, 1 << 20, view->db->store->spill_folder, err));
    sk_status status = SIDEKEY_OK;
    for (const sim_row *entry = entries ? entries->rows : NULL; entry && !status;
         entry = entry->next)
        if (world_percent(actor->world, 70))
            status = sk_suspect(suspects, view->table, index, entry->key, err);
    if (!status) status = (promotes ? sk_promote : sk_repair)(view, suspects, err);
    if (!status && promotes) actor->tally->counts[TALLY_PROMOTIONS] += sk_sorter_count(suspects);
    sk_sorter_close(suspects);
    return status;
}

static sk_status move_by_heat(sim_actor *actor, const sk_view *view, const sk_index *index,
                              sk_error *err)
{
    uint64_t cool_ms = actor->cluster->lease_ms;
    sk_cover cover;
    sk_cover_start(&cover, view, index, world_below(actor->world, 2), cool_ms);
    sk_status status = SIDEKEY_OK;
    for (int rounds = 0; rounds < 3 && !status; rounds++) {
        world_note(actor->world, "%s tends the cover", actor->job->name);
        status = sk_cover_tend(&cover, view, index, err);
        actor->tally->counts[TALLY_COVER_MOVES] += sk_ranked_count(&cover.ranking.promoted);
        world_sleep(actor->world, world_below(actor->world, cool_ms * MS));
    }
    sk_cover_free(&cover);
    return status;
}

void act_as_coverer(sim_actor *actor)
{
    if (!sk_table_find_index(&actor->audit->definition, "ix_hot")) return;
    sk_view view;
    sk_error err;
    sk_status status = sk_view_open(&view, actor->db, SK_WRITE, MODEL_TABLE.name, &err);
    const sk_index *index = status ? NULL : sk_table_find_index(view.table, "ix_hot");
    if (index && index->state == SK_INDEX_READY)
        status = world_percent(actor->world, 80) ? move_at_random(actor, &view, index, &err)
                                                 : move_by_heat(actor, &view, index, &err);
    sk_view_close(&view);
    actor_hears(actor, status, &err);
}
