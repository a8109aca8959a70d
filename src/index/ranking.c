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

static sk_status check_lists(const sk_ranking *ranking, sk_error *err)
{
    bool failed = ranking->applicants.pointers.failed || ranking->demoted.pointers.failed ||
                  ranking->promoted.pointers.failed || ranking->holders.pointers.failed;
    return failed ? sk_no_memory(err) : SIDEKEY_OK;
}

void sk_ranking_free(sk_ranking *ranking)
{
    for (size_t i = 0; i < ranking->chain_count; i++)
        for (sk_ranked *entry; (entry = ranking->chains[i]); free(entry))
            ranking->chains[i] = entry->next;
    free(ranking->chains);
    sk_buf_free(&ranking->applicants.pointers);
    sk_buf_free(&ranking->demoted.pointers);
    sk_buf_free(&ranking->promoted.pointers);
    sk_buf_free(&ranking->holders.pointers);
}

/* ---- The table ------------------------------------------------------------------------------- */

static void link_entry(sk_ranked **chains, size_t count, sk_ranked *entry)
{
    sk_ranked **chain = &chains[sk_hash(sk_ranked_key(entry), 0) % count];
    entry->next = *chain;
    *chain = entry;
}

static sk_status make_room(sk_ranking *ranking, sk_error *err)
{
    if (ranking->count < ranking->chain_count) return SIDEKEY_OK;
    size_t count = SK_MAX(2 * ranking->chain_count, FIRST_CHAINS);
    sk_ranked **chains = calloc(count, sizeof *chains);
    if (!chains) return sk_no_memory(err);
    for (size_t i = 0; i < ranking->chain_count; i++)
        for (sk_ranked *entry; (entry = ranking->chains[i]); link_entry(chains, count, entry))
            ranking->chains[i] = entry->next;
    free(ranking->chains);
    ranking->chains = chains;
    ranking->chain_count = count;
    return SIDEKEY_OK;
}

static sk_ranked *find(const sk_ranking *ranking, sk_slice key)
{
    sk_ranked *entry =
        ranking->count ? ranking->chains[sk_hash(key, 0) % ranking->chain_count] : NULL;
    while (entry && !sk_slice_equal(sk_ranked_key(entry), key))
        entry = entry->next;
    return entry;
}

static sk_status add(sk_ranked **entry, sk_ranking *ranking, sk_slice key, sk_error *err)
{
    SK_TRY(make_room(ranking, err));
    if (!(*entry = calloc(1, sizeof **entry + key.size))) return sk_no_memory(err);
    (*entry)->key_size = (uint16_t)key.size;
    memcpy((*entry)->key, key.data, key.size);
    link_entry(ranking->chains, ranking->chain_count, *entry);
    ranking->count++;
    return SIDEKEY_OK;
}

static void set_bytes(sk_ranking *ranking, sk_ranked *entry, uint32_t bytes)
{
    ranking->bytes = ranking->bytes - entry->bytes + bytes;
    ranking->covered = ranking->covered - (entry->bytes > 0) + (bytes > 0);
    entry->bytes = bytes;
}

static void adopt(sk_ranking *ranking, sk_ranked *entry, uint32_t bytes)
{
    if (entry->bytes) return;
    set_bytes(ranking, entry, bytes);
    ranking->unfound -= SK_MIN(ranking->unfound, bytes);
}

sk_status sk_ranking_restore(sk_ranking *ranking, sk_slice key, uint32_t bytes, sk_error *err)
{
    sk_ranked *entry = find(ranking, key);
    if (!entry) SK_TRY(add(&entry, ranking, key, err));
    adopt(ranking, entry, bytes);
    return SIDEKEY_OK;
}

sk_status sk_ranking_sight(sk_ranking *ranking, sk_slice key, uint32_t bytes, sk_error *err)
{
    sk_ranked *entry = find(ranking, key);
    if (!entry && ranking->count - ranking->covered >= SK_MOST_WATCHED) return SIDEKEY_OK;
    if (!entry) SK_TRY(add(&entry, ranking, key, err));
    entry->score++;
    entry->seen_at = 0;
    if (entry->just_moved) return SIDEKEY_OK;
    if (!bytes)
        entry->misses += entry->misses < MISSES_TO_APPLY;
    else if (ranking->covered < SK_MOST_COVERED)
        adopt(ranking, entry, bytes);
    return SIDEKEY_OK;
}

/* ---- Rounds ---------------------------------------------------------------------------------- */

static void move(sk_ranking *ranking, sk_ranked *entry, uint32_t bytes)
{
    set_bytes(ranking, entry, bytes);
    entry->misses = 0;
    entry->just_moved = true;
    add_to(bytes ? &ranking->promoted : &ranking->demoted, entry);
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

static bool fits(const sk_ranking *ranking, const sk_ranked *entry, uint64_t bytes)
{
    return ranking->unfound + ranking->bytes - entry->bytes + bytes <= ranking->budget &&
           (entry->bytes || ranking->covered < SK_MOST_COVERED);
}

/* The coldest holder, if an applicant with this score may take its place. */
static sk_ranked *find_victim(sk_ranking *ranking, float score)
{
    if (!ranking->sorted) sort(&ranking->holders, coldest_first);
    ranking->sorted = true;
    for (; ranking->evicted < sk_ranked_count(&ranking->holders); ranking->evicted++) {
        sk_ranked *holder = sk_ranked_items(&ranking->holders)[ranking->evicted];
        if (!holder->just_moved) return holder->score * MARGIN < score ? holder : NULL;
    }
    return NULL;
}

/* Returns whether the entry is worth remembering. Where many are watched, those that were seen
 * only once make way. */
static bool review_entry(sk_ranking *ranking, sk_ranked *entry, float decay, bool crowded)
{
    if (!entry->seen_at) entry->seen_at = ranking->now;
    bool cold = ranking->now - entry->seen_at >= ranking->cool_ms;
    if (!entry->bytes && (cold || (crowded && entry->score <= 1))) return false;
    entry->score *= decay;
    entry->just_moved = false;
    if (cold) {
        move(ranking, entry, 0);
        return true;
    }
    if (entry->bytes) add_to(&ranking->holders, entry);
    if (entry->misses == MISSES_TO_APPLY) add_to(&ranking->applicants, entry);
    return true;
}

/* Spares the caller the reading of rows whose values, if of the usual size, would find no room. */
static void shortlist(sk_ranking *ranking)
{
    uint64_t usual = ranking->covered ? ranking->bytes / ranking->covered : 0;
    sk_ranked **applicants = sk_ranked_items(&ranking->applicants);
    size_t kept = 0;
    for (size_t i = 0; i < sk_ranked_count(&ranking->applicants); i++) {
        sk_ranked *each = applicants[i];
        if (each->bytes || fits(ranking, each, usual) || find_victim(ranking, each->score))
            applicants[kept++] = each;
    }
    ranking->applicants.pointers.size = kept * sizeof *applicants;
    sort(&ranking->applicants, hottest_first);
}

sk_status sk_ranking_review(sk_ranking *ranking, uint64_t now, sk_error *err)
{
    /* One long round must not wipe out every score. */
    double passed = SK_MIN((double)(now - ranking->now) / (double)ranking->cool_ms, 1);
    float decay = (float)exp2(-HALF_LIVES * passed);
    bool crowded = ranking->count - ranking->covered > SK_MOST_WATCHED * 3 / 4;
    sk_ranked_list *lists[] = {&ranking->applicants, &ranking->demoted, &ranking->promoted,
                               &ranking->holders};
    for (size_t i = 0; i < SK_COUNT(lists); i++)
        sk_buf_clear(&lists[i]->pointers);
    ranking->now = now;
    ranking->evicted = 0;
    ranking->sorted = false;

    for (size_t i = 0; i < ranking->chain_count; i++)
        for (sk_ranked **link = &ranking->chains[i], *entry; (entry = *link);) {
            if (review_entry(ranking, entry, decay, crowded)) {
                link = &entry->next;
                continue;
            }
            *link = entry->next;
            free(entry);
            ranking->count--;
        }
    for (sk_ranked *victim;
         ranking->bytes > ranking->budget && (victim = find_victim(ranking, INFINITY));)
        move(ranking, victim, 0);
    shortlist(ranking);
    return check_lists(ranking, err);
}

sk_status sk_ranking_admit(sk_ranking *ranking, sk_ranked *applicant, uint32_t bytes, sk_error *err)
{
    if (applicant->just_moved) return SIDEKEY_OK; /* a hotter one has taken its place */
    applicant->misses = 0;
    bool may_fit = bytes && bytes <= ranking->budget;
    for (sk_ranked *victim; may_fit && !fits(ranking, applicant, bytes) &&
                            (victim = find_victim(ranking, applicant->score));)
        move(ranking, victim, 0);
    if (may_fit && fits(ranking, applicant, bytes))
        move(ranking, applicant, bytes);
    else if (applicant->bytes)
        move(ranking, applicant, 0);
    return check_lists(ranking, err);
}
