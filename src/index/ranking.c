#include "index/ranking.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"

enum { MISSES_TO_APPLY = 2, HALF_LIVES = 4, FIRST_CHAINS = 1024 };

/* By which an applicant must outscore a holder, so that equals do not take turns. */
static const float MARGIN = 1.5F;

static void add_to(sk_ranked_list *list, sk_ranked *entry)
{
    sk_buf_add(&list->pointers, sk_slice_of(&entry, sizeof entry));
}

static sk_status check_lists(const sk_ranking *self, sk_error *err)
{
    bool failed = self->applicants.pointers.failed || self->demoted.pointers.failed ||
                  self->promoted.pointers.failed || self->holders.pointers.failed;
    return failed ? sk_no_memory(err) : SIDEKEY_OK;
}

void sk_ranking_free(sk_ranking *self)
{
    for (size_t i = 0; i < self->chain_count; i++)
        for (sk_ranked *entry; (entry = self->chains[i]); free(entry))
            self->chains[i] = entry->next;
    free(self->chains);
    sk_buf_free(&self->applicants.pointers);
    sk_buf_free(&self->demoted.pointers);
    sk_buf_free(&self->promoted.pointers);
    sk_buf_free(&self->holders.pointers);
}

/* ---- The table ------------------------------------------------------------------------------- */

static void link_entry(sk_ranked **chains, size_t count, sk_ranked *entry)
{
    sk_ranked **chain = &chains[sk_hash(sk_ranked_key(entry), 0) % count];
    entry->next = *chain;
    *chain = entry;
}

static sk_status make_room(sk_ranking *self, sk_error *err)
{
    if (self->count < self->chain_count) return SIDEKEY_OK;
    size_t count = SK_MAX(2 * self->chain_count, FIRST_CHAINS);
    sk_ranked **chains = calloc(count, sizeof *chains);
    if (!chains) return sk_no_memory(err);
    for (size_t i = 0; i < self->chain_count; i++)
        for (sk_ranked *entry; (entry = self->chains[i]); link_entry(chains, count, entry))
            self->chains[i] = entry->next;
    free(self->chains);
    self->chains = chains;
    self->chain_count = count;
    return SIDEKEY_OK;
}

static sk_ranked *find(const sk_ranking *self, sk_slice key)
{
    sk_ranked *entry = self->count ? self->chains[sk_hash(key, 0) % self->chain_count] : NULL;
    while (entry && !sk_slice_equal(sk_ranked_key(entry), key))
        entry = entry->next;
    return entry;
}

static sk_status add(sk_ranked **entry, sk_ranking *self, sk_slice key, sk_error *err)
{
    SK_TRY(make_room(self, err));
    if (!(*entry = calloc(1, sizeof **entry + key.size))) return sk_no_memory(err);
    (*entry)->key_size = (uint16_t)key.size;
    memcpy((*entry)->key, key.data, key.size);
    link_entry(self->chains, self->chain_count, *entry);
    self->count++;
    return SIDEKEY_OK;
}

static void set_bytes(sk_ranking *self, sk_ranked *entry, uint32_t bytes)
{
    self->bytes = self->bytes - entry->bytes + bytes;
    self->covered = self->covered - (entry->bytes > 0) + (bytes > 0);
    entry->bytes = bytes;
}

static void adopt(sk_ranking *self, sk_ranked *entry, uint32_t bytes)
{
    if (entry->bytes) return;
    set_bytes(self, entry, bytes);
    self->unfound -= SK_MIN(self->unfound, bytes);
}

sk_status sk_ranking_restore(sk_ranking *self, sk_slice key, uint32_t bytes, sk_error *err)
{
    sk_ranked *entry = find(self, key);
    if (!entry) SK_TRY(add(&entry, self, key, err));
    adopt(self, entry, bytes);
    return SIDEKEY_OK;
}

sk_status sk_ranking_sight(sk_ranking *self, sk_slice key, uint32_t bytes, sk_error *err)
{
    sk_ranked *entry = find(self, key);
    if (!entry && self->count - self->covered >= SK_MOST_WATCHED) return SIDEKEY_OK;
    if (!entry) SK_TRY(add(&entry, self, key, err));
    entry->score++;
    entry->seen_at = 0;
    if (entry->just_moved) return SIDEKEY_OK;
    if (!bytes)
        entry->misses += entry->misses < MISSES_TO_APPLY;
    else if (self->covered < SK_MOST_COVERED)
        adopt(self, entry, bytes);
    return SIDEKEY_OK;
}

/* ---- Rounds ---------------------------------------------------------------------------------- */

static void move(sk_ranking *self, sk_ranked *entry, uint32_t bytes)
{
    set_bytes(self, entry, bytes);
    entry->misses = 0;
    entry->just_moved = true;
    add_to(bytes ? &self->promoted : &self->demoted, entry);
}

static int coldest_first(const void *a, const void *b)
{
    const sk_ranked *left = *(sk_ranked *const *)a, *right = *(sk_ranked *const *)b;
    if (left->score != right->score) return left->score < right->score ? -1 : 1;
    /* The entries of one page tie, and are of use only together. */
    return sk_slice_compare(sk_ranked_key(left), sk_ranked_key(right));
}

static int hottest_first(const void *left, const void *right)
{
    return -coldest_first(left, right);
}

static void sort(sk_ranked_list *list, int (*compare)(const void *, const void *))
{
    if (sk_ranked_count(list))
        qsort(sk_ranked_items(list), sk_ranked_count(list), sizeof(sk_ranked *), compare);
}

static bool fits(const sk_ranking *self, const sk_ranked *entry, uint64_t bytes)
{
    return self->unfound + self->bytes - entry->bytes + bytes <= self->budget &&
           (entry->bytes || self->covered < SK_MOST_COVERED);
}

/* The coldest holder, if an applicant with this score may take its place. */
static sk_ranked *find_victim(sk_ranking *self, float score)
{
    if (!self->sorted) sort(&self->holders, coldest_first);
    self->sorted = true;
    for (; self->evicted < sk_ranked_count(&self->holders); self->evicted++) {
        sk_ranked *holder = sk_ranked_items(&self->holders)[self->evicted];
        if (!holder->just_moved) return holder->score * MARGIN < score ? holder : NULL;
    }
    return NULL;
}

/* Returns whether the entry is worth remembering. Where many are watched, those that were seen
 * only once make way. */
static bool review_entry(sk_ranking *self, sk_ranked *entry, float decay, bool crowded)
{
    if (!entry->seen_at) entry->seen_at = self->now;
    bool cold = self->now - entry->seen_at >= self->cool_ms;
    if (!entry->bytes && (cold || (crowded && entry->score <= 1))) return false;
    entry->score *= decay;
    entry->just_moved = false;
    if (cold) {
        move(self, entry, 0);
        return true;
    }
    if (entry->bytes) add_to(&self->holders, entry);
    if (entry->misses == MISSES_TO_APPLY) add_to(&self->applicants, entry);
    return true;
}

/* Spares the caller the reading of rows whose values, if of the usual size, would find no room. */
static void shortlist(sk_ranking *self)
{
    uint64_t usual = self->covered ? self->bytes / self->covered : 0;
    sk_ranked **applicants = sk_ranked_items(&self->applicants);
    size_t kept = 0;
    for (size_t i = 0; i < sk_ranked_count(&self->applicants); i++) {
        sk_ranked *each = applicants[i];
        if (each->bytes || fits(self, each, usual) || find_victim(self, each->score))
            applicants[kept++] = each;
    }
    self->applicants.pointers.size = kept * sizeof *applicants;
    sort(&self->applicants, hottest_first);
}

sk_status sk_ranking_review(sk_ranking *self, uint64_t now, sk_error *err)
{
    /* One long round must not wipe out every score. */
    double passed = SK_MIN((double)(now - self->now) / (double)self->cool_ms, 1);
    float decay = (float)exp2(-HALF_LIVES * passed);
    bool crowded = self->count - self->covered > SK_MOST_WATCHED * 3 / 4;
    sk_ranked_list *lists[] = {&self->applicants, &self->demoted, &self->promoted, &self->holders};
    for (size_t i = 0; i < SK_COUNT(lists); i++)
        sk_buf_clear(&lists[i]->pointers);
    self->now = now;
    self->evicted = 0;
    self->sorted = false;

    for (size_t i = 0; i < self->chain_count; i++)
        for (sk_ranked **link = &self->chains[i], *entry; (entry = *link);) {
            if (review_entry(self, entry, decay, crowded)) {
                link = &entry->next;
                continue;
            }
            *link = entry->next;
            free(entry);
            self->count--;
        }
    for (sk_ranked *victim; self->bytes > self->budget && (victim = find_victim(self, INFINITY));)
        move(self, victim, 0);
    shortlist(self);
    return check_lists(self, err);
}

sk_status sk_ranking_admit(sk_ranking *self, sk_ranked *applicant, uint32_t bytes, sk_error *err)
{
    if (applicant->just_moved) return SIDEKEY_OK; /* a hotter one has taken its place */
    applicant->misses = 0;
    bool may_fit = bytes && bytes <= self->budget;
    for (sk_ranked *victim; may_fit && !fits(self, applicant, bytes) &&
                            (victim = find_victim(self, applicant->score));)
        move(self, victim, 0);
    if (may_fit && fits(self, applicant, bytes))
        move(self, applicant, bytes);
    else if (applicant->bytes)
        move(self, applicant, 0);
    return check_lists(self, err);
}
