/* Turns the counters that HBase keeps for each region into rates, and finds the regions that take
 * too much of them or have too many files. */
#include <inttypes.h>

#include "health/exam.h"

/* A region is hot if it is busy at all, and far busier than its fellows. */
enum { HOT_LEAST_REQUESTS = 5000, HOT_LEAST_RATE = 50, HOT_FACTOR = 3, HOT_LEAST_PERCENT = 10 };

enum { MANY_FILES = 10 }; /* in one family. By default HBase blocks writes at 16. */

/* A table or an index. */
typedef struct holder {
    const sk_patient *patient;
    const sk_index *index; /* NULL for the table itself */
    const sk_stored_table *stored;
    sk_about about;
    sidekey_load *load;
    int64_t *bytes;
    sidekey_region_info *regions;
} holder;

static double rate_of(const sidekey_region_info *region)
{
    return SK_MAX(region->read_rate, 0) + SK_MAX(region->write_rate, 0);
}

static double total_rate(const sidekey_load *load)
{
    return SK_MAX(load->read_rate, 0) + SK_MAX(load->write_rate, 0);
}

/* ---- Rates ----------------------------------------------------------------------------------- */

/* A region's counters start again when it moves. */
static void set_rates(sidekey_region_info *region, const sidekey_load *earlier)
{
    sidekey_region_info from = {.reported_at = region->opened_at};
    for (size_t i = 0; earlier && i < earlier->region_count; i++) {
        const sidekey_region_info *then = &earlier->regions[i];
        if (strcmp(then->name, region->name) == 0 && strcmp(then->server, region->server) == 0 &&
            then->reads <= region->reads && then->writes <= region->writes)
            from = *then;
    }
    double seconds = (double)(region->reported_at - from.reported_at) / 1000;
    bool known = from.reported_at && seconds > 0;
    region->read_rate = known ? (double)(region->reads - from.reads) / seconds : -1;
    region->write_rate = known ? (double)(region->writes - from.writes) / seconds : -1;
}

static void take_regions(holder *self, sk_exam *exam, const sk_region_load *reported, size_t count)
{
    const sidekey_table_info *table = sk_earlier_table(exam, self->about);
    const sidekey_index_info *index = sk_earlier_index(exam, self->about);
    const sidekey_load *earlier = index ? &index->load : table ? &table->load : NULL;
    self->regions = sk_arena_new(exam->arena, sidekey_region_info, count);
    if (!self->regions || !count) return;
    sidekey_load *load = self->load;
    *load = (sidekey_load){self->regions, count, .read_rate = -1, .write_rate = -1};
    *self->bytes = 0;
    for (size_t i = 0; i < count; i++) {
        sidekey_region_info *region = &self->regions[i];
        sk_buf start = {0};
        sk_escape(&start, reported[i].start);
        *region = reported[i].info;
        region->start = sk_exam_keep(exam, &start);
        set_rates(region, earlier);
        *self->bytes += region->bytes;
        load->store_files += region->store_files;
        if (region->read_rate < 0) continue;
        load->read_rate = SK_MAX(load->read_rate, 0) + region->read_rate;
        load->write_rate = SK_MAX(load->write_rate, 0) + region->write_rate;
    }
}

/* ---- Warnings -------------------------------------------------------------------------------- */

/* The mean rate of a region's fellows; negative if it has none. Those of an index's only region are
 * the table's, if they spread their load as the index cannot. */
static double rate_of_fellows(const holder *self, const sk_exam *exam,
                              const sidekey_region_info *region)
{
    const sidekey_load *own = self->load, *table = &self->patient->info->load;
    if (own->region_count > 1)
        return (total_rate(own) - rate_of(region)) / (double)(own->region_count - 1);
    if (table->region_count < 2 || exam->load.server_count < 2) return -1;
    return total_rate(table) / (double)table->region_count;
}

/* Returns the hottest, or NULL. */
static const sidekey_region_info *mark_hot_regions(const holder *self, const sk_exam *exam)
{
    const sidekey_region_info *hottest = NULL;
    for (size_t i = 0; i < self->load->region_count; i++) {
        sidekey_region_info *region = &self->regions[i];
        double rate = rate_of(region), fellows = rate_of_fellows(self, exam, region);
        region->hot = (double)region->reads + (double)region->writes >= HOT_LEAST_REQUESTS &&
                      rate >= HOT_LEAST_RATE && fellows > -1 && rate > HOT_FACTOR * fellows &&
                      100 * rate >= HOT_LEAST_PERCENT * total_rate(self->load);
        if (region->hot && (!hottest || rate > rate_of(hottest))) hottest = region;
    }
    return hottest;
}

static void warn_of_heat(const holder *self, sk_exam *exam)
{
    const sidekey_region_info *region = mark_hot_regions(self, exam);
    if (!region) return;
    const sk_index *index = self->index;
    bool salts = index && region->write_rate >= region->read_rate &&
                 (index->buckets == 1 || index->salt != SK_SALT_ROW_KEY);
    sk_warn(exam, self->about, SIDEKEY_WARNING, SIDEKEY_TROUBLE_HOT_REGION,
            salts ? sk_fix_by_salting(exam, index) : sk_fix_by_hbase(exam, "split", region->name),
            "%s %s has a hot region on %s, from key '%.200s': %.0f reads and %.0f writes a second, "
            "%.0f%% of the load on its %zu region%s. %s",
            index ? "Index" : "Table", index ? self->about.index : self->about.table,
            region->server, region->start, region->read_rate, region->write_rate,
            100 * rate_of(region) / total_rate(self->load), self->load->region_count,
            self->load->region_count == 1 ? "" : "s",
            salts ? "Salt spreads its writes."
                  : "A split spreads that, unless it is on one key or on rising ones.");
}

static void warn_of_files(const holder *self, sk_exam *exam)
{
    const sidekey_region_info *worst = NULL;
    for (size_t i = 0; i < self->load->region_count; i++) {
        const sidekey_region_info *region = &self->regions[i];
        if (region->store_files >= MANY_FILES * SK_MAX(region->families, 1) &&
            (!worst || region->store_files > worst->store_files))
            worst = region;
    }
    if (!worst) return;
    sk_warn(exam, self->about, SIDEKEY_WARNING, SIDEKEY_TROUBLE_STORE_FILES,
            sk_fix_by_hbase(exam, "major_compact", sk_exam_full_name(exam, self->stored)),
            "%s %s has %" PRId64 " store files in region %s on %s. Reads open them all, and "
            "HBase blocks writes when there are too many.",
            self->index ? "Index" : "Table", self->index ? self->about.index : self->about.table,
            worst->store_files, worst->name, worst->server);
}

/* ---- All of them ----------------------------------------------------------------------------- */

/* Each table comes before its indexes. Returns how many there are. */
static size_t list_holders(holder *holders, const sk_exam *exam)
{
    size_t count = 0;
    for (const sk_patient *p = exam->patients; p < exam->patients + exam->patient_count; p++) {
        holders[count++] =
            (holder){p, NULL, &p->table->stored, {p->info->name}, &p->info->load, &p->info->bytes};
        for (size_t i = 0; i < p->table->index_count; i++) {
            const sk_index *index = &p->table->indexes[i];
            if (index->state == SK_INDEX_IDLE || sk_index_is_search(index) || index->stored.guest)
                continue;
            holders[count++] = (holder){p,
                                        index,
                                        &index->stored,
                                        sk_about_index(p, i),
                                        &p->indexes[i].load,
                                        &p->indexes[i].bytes};
        }
    }
    return count;
}

static sk_status go_without(sk_exam *exam, const sk_error *failure)
{
    exam->load = (sk_cluster_load){0};
    for (size_t i = 0; i < exam->patient_count; i++)
        sk_warn(exam, (sk_about){exam->patients[i].info->name}, SIDEKEY_NOTE,
                SIDEKEY_TROUBLE_NO_LOAD, (sk_fix){"status", "hbase shell"},
                "The size and load of table %s are unknown: %s", exam->patients[i].info->name,
                failure->message);
    return SIDEKEY_OK;
}

sk_status sk_examine_load(sk_exam *exam, sk_error *err)
{
    size_t most = exam->patient_count;
    for (size_t i = 0; i < exam->patient_count; i++)
        most += exam->patients[i].table->index_count;
    holder *holders = sk_arena_new(exam->arena, holder, most);
    const char **names = sk_arena_new(exam->arena, const char *, most);
    if (!holders || !names) return sk_no_memory(err);
    size_t count = list_holders(holders, exam);
    for (size_t i = 0; i < count; i++)
        names[i] = holders[i].stored->name;
    sk_status status = exam->session->ops->cluster->load(&exam->load, exam->arena, exam->session,
                                                         names, count, err);
    if (status) return status == SIDEKEY_NO_MEMORY ? status : go_without(exam, err);

    for (size_t i = 0, end = 0; i < count; i++) {
        size_t first = end;
        while (end < exam->load.region_count && exam->load.regions[end].table == i)
            end++;
        take_regions(&holders[i], exam, exam->load.regions + first, end - first);
        if (exam->arena->failed) return sk_no_memory(err);
        warn_of_heat(&holders[i], exam);
        warn_of_files(&holders[i], exam);
    }
    return SIDEKEY_OK;
}
