#include "index/upkeep.h"

#include <stdlib.h>

#include "index/cover.h"
#include "store/cluster.h"

enum {
    LOOK_MS = 10000,  /* between readings of an idle index's logbook, at most */
    PULSE_MS = 60000, /* between records of a cover that does not change */
};

typedef struct sk_ward {
    struct sk_ward *next;
    uint64_t index_id;
    bool listed;      /* in this turn */
    uint64_t look_at; /* a steady time */
    sk_bookmark bookmarks[SK_TASK_COUNT];
    sk_cover cover;
    uint64_t recorded_bytes, recorded_entries, recorded_at; /* of the cover, in the logbook */
} ward;

typedef struct turn {
    sk_upkeep *upkeep;
    const sk_cluster_ops *cluster;
    sk_view view;
    const sk_index *index;
    sk_arena arena; /* for one index */
    bool busy;
    sk_error failure;
} turn;

/* ---- Wards ----------------------------------------------------------------------------------- */

/* NULL if memory ran out. */
static ward *find_ward(sk_upkeep *upkeep, const sk_index *index)
{
    for (ward *each = upkeep->wards; each; each = each->next)
        if (each->index_id == index->stored.id) return each;
    ward *added = calloc(1, sizeof *added);
    if (!added) return NULL;
    added->next = upkeep->wards;
    added->index_id = index->stored.id;
    return upkeep->wards = added;
}

static void drop_unlisted(sk_upkeep *upkeep)
{
    for (ward **link = &upkeep->wards, *each; (each = *link);) {
        if (each->listed) {
            each->listed = false;
            link = &each->next;
            continue;
        }
        *link = each->next;
        for (size_t task = 0; task < SK_TASK_COUNT; task++)
            sk_buf_free(&each->bookmarks[task].position);
        sk_cover_free(&each->cover);
        free(each);
    }
}

void sk_upkeep_forget(sk_upkeep *upkeep)
{
    for (ward *each = upkeep->wards; each; each = each->next)
        each->listed = false;
    drop_unlisted(upkeep);
}

/* ---- One index ------------------------------------------------------------------------------- */

static uint64_t wall_ms_of(const turn *self)
{
    return (uint64_t)self->cluster->wall_ms(self->upkeep->db->store);
}

/* Whether the index is still ready. One that is being dropped fails its tasks, which is no news. */
static bool is_still_ready(const turn *self)
{
    sk_lookup found;
    sk_error err;
    if (sk_catalog_look_up(&found, self->view.db->catalog, self->view.session,
                           self->view.table->name, SK_FRESH, &err))
        return err.status != SIDEKEY_NOT_FOUND;
    const sk_index *now = sk_table_find_maintained(found.table, self->index->stored.id);
    bool ready = now && now->state == SK_INDEX_READY;
    sk_table_release(found.table);
    return ready;
}

/* Puts up with a task's failure, unless the turn was cancelled. */
static sk_status bear(turn *self, sk_task task, const sk_page *page, const sk_error *err)
{
    if (err->status == SIDEKEY_CANCELLED) return err->status;
    if (!is_still_ready(self)) return SIDEKEY_OK;
    sk_task_record_failure(task, page, &self->view, self->index, err->message);
    self->failure = *err;
    sk_error_prefix(&self->failure, "%s of index %s", sk_task_name(task), self->index->name);
    return SIDEKEY_OK;
}

static sk_status record_cover(turn *self, ward *kept, sk_page page, sk_error *err)
{
    const sk_ranking *ranking = &kept->cover.ranking;
    uint64_t now = wall_ms_of(self), bytes = sk_cover_bytes(&kept->cover);
    kept->recorded_bytes = bytes;
    kept->recorded_entries = ranking->covered;
    kept->recorded_at = now;
    page = (sk_page){.last = {now, now},
                     .budget = ranking->budget,
                     .covered_bytes = bytes,
                     .covered_entries = ranking->covered,
                     .stored = page.stored};
    return sk_logbook_write(self->view.session, self->index, SK_TASK_COVER, &page, err);
}

static sk_status read_logbook(sk_logbook *book, turn *self, sk_error *err)
{
    sk_arena_reset(&self->arena);
    return sk_logbook_read(book, &self->arena, self->view.session, self->index, err);
}

static sk_status tend_cover(turn *self, ward *kept, sk_error *err)
{
    sk_cover *cover = &kept->cover;
    sk_logbook book;
    sk_page *page = &book.pages[SK_TASK_COVER];
    if (!cover->due) {
        SK_TRY(read_logbook(&book, self, err));
        sk_cover_start(cover, &self->view, self->index, page->covered_bytes,
                       self->upkeep->schedule.cool_ms);
    }
    if (self->cluster->steady_ms(self->view.db->store) < cover->due) return SIDEKEY_OK;
    sk_error setback;
    bool failed = sk_cover_tend(cover, &self->view, self->index, &setback);
    if (!failed && sk_cover_bytes(cover) == kept->recorded_bytes &&
        cover->ranking.covered == kept->recorded_entries &&
        wall_ms_of(self) - kept->recorded_at < PULSE_MS)
        return SIDEKEY_OK;
    SK_TRY(read_logbook(&book, self, err));
    /* A round that was cut short may have made its promotions, which the next daemon must know. */
    if (!failed || setback.status == SIDEKEY_CANCELLED) return record_cover(self, kept, *page, err);
    page->covered_bytes = SK_MAX(page->covered_bytes, sk_cover_bytes(cover));
    kept->recorded_at = 0;
    cover->due += SK_MIN(self->upkeep->schedule.mend_ms, LOOK_MS);
    return bear(self, SK_TASK_COVER, page, &setback);
}

/* Sets *advanced if the task was due, and has come a stretch further. */
static sk_status advance(bool *advanced, turn *self, ward *kept, const sk_logbook *book,
                         sk_task task, sk_error *err)
{
    const sk_schedule *schedule = &self->upkeep->schedule;
    const sk_page *page = &book->pages[task];
    if (!sk_task_is_due(task, page, self->index, schedule, wall_ms_of(self))) return SIDEKEY_OK;
    if (sk_task_advance(task, page, &kept->bookmarks[task], &self->view, self->index, schedule,
                        err))
        return bear(self, task, page, err);
    *advanced = true;
    return SIDEKEY_OK;
}

/* All that are due get a stretch, so that one which cannot keep up shuts out no other. */
static sk_status advance_tasks(bool *busy, turn *self, ward *kept, const sk_logbook *book,
                               sk_error *err)
{
    SK_TRY(advance(busy, self, kept, book, SK_TASK_JOURNAL, err));
    SK_TRY(advance(busy, self, kept, book, SK_TASK_PENDING, err));
    for (sk_task task = SK_TASK_RECENT;
         sk_task_verifies(task) && self->upkeep->is_off_peak(self->upkeep->context); task++)
        SK_TRY(advance(busy, self, kept, book, task, err));
    return SIDEKEY_OK;
}

static sk_status tend_index(turn *self, ward *kept, sk_error *err)
{
    const sk_schedule *schedule = &self->upkeep->schedule;
    uint64_t shortest = SK_MIN(schedule->mend_ms, SK_MIN(schedule->verify_ms, schedule->full_ms));
    uint64_t now = self->cluster->steady_ms(self->upkeep->db->store);
    bool looks = now >= kept->look_at, busy = false;
    if (looks) kept->look_at = now + SK_MIN(shortest / 4, LOOK_MS);
    if (sk_index_covers_hot(self->index)) SK_TRY(tend_cover(self, kept, err));
    if (!looks) return SIDEKEY_OK;

    sk_logbook book;
    SK_TRY(read_logbook(&book, self, err));
    SK_TRY(advance_tasks(&busy, self, kept, &book, err));
    if (busy) kept->look_at = 0;
    self->busy |= busy;
    return SIDEKEY_OK;
}

/* ---- Turns ----------------------------------------------------------------------------------- */

static sk_status tend_table(turn *self, sk_error *err)
{
    const sk_table *table = self->view.table;
    for (self->index = table->indexes; self->index < table->indexes + table->index_count;
         self->index++) {
        if (self->index->state != SK_INDEX_READY) continue;
        ward *kept = find_ward(self->upkeep, self->index);
        if (!kept) return sk_no_memory(err);
        kept->listed = true;
        SK_TRY(sk_db_progress(self->view.db, self->index->name, "upkeep", 0, 0, err));
        sk_status status = tend_index(self, kept, err);
        if (status == SIDEKEY_CANCELLED) return status;
        if (status) self->failure = *err;
    }
    return SIDEKEY_OK;
}

sk_status sk_upkeep_turn(bool *busy, sk_upkeep *upkeep, sk_error *err)
{
    sidekey_db *db = upkeep->db;
    turn self = {upkeep, db->store->ops->cluster, {db}};
    sk_table_list list;
    *busy = false;
    SK_TRY(sk_session_begin(&self.view.session, db->store, SK_WRITE, err));
    sk_status status = sk_catalog_list(&list, db->catalog, self.view.session, err);
    for (size_t i = 0; !status && i < list.count; i++) {
        self.view.table = list.tables[i];
        status = tend_table(&self, err);
    }
    if (!status) drop_unlisted(upkeep);
    sk_table_list_free(&list);
    sk_session_end(self.view.session);
    sk_arena_free(&self.arena);
    *busy = self.busy;
    return status ? status : (*err = self.failure).status;
}
