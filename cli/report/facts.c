#include "report/facts.h"

#include <math.h>

#include "console/text.h"

#define LINE(field) offsetof(report_line, field)
#define INDEX(field) offsetof(report_line, index.field)
#define REGION(field) offsetof(report_region, region.field)
#define SERVER(field) offsetof(sidekey_server_info, field)

static const fact LINES[] = {
    {"table", FACT_TEXT, LINE(table), SHEET_ALL, ""},
    {"index", FACT_TEXT, INDEX(name), SHEET_ALL, ""},
    {"state", FACT_TEXT, INDEX(state), SHEET_FIRST},
    {"rows", FACT_COUNT, INDEX(entries), SHEET_FIRST, "rows", "Rows or entries, where counted."},
    {"bytes", FACT_COUNT, INDEX(bytes), SHEET_FIRST, "size_bytes", "Size in the store."},
    {"buckets", FACT_COUNT, LINE(buckets), SHEET_FIRST},
    {"maintenance", FACT_TEXT, INDEX(maintenance), SHEET_FIRST},
    {"journaled", FACT_COUNT, INDEX(journal.entries), SHEET_FIRST, "journaled_entries",
     "Entries that wait in the journal, up to 100,000."},
    {"lag_ms", FACT_COUNT, INDEX(lag_ms), SHEET_FIRST, "lag_seconds",
     "How far an asynchronous index is behind its table."},
    {"detail", FACT_TEXT, INDEX(detail), SHEET_FIRST},
    {"pending", FACT_NUMBER, INDEX(pending.share), SHEET_SECOND, "pending_ratio",
     "Share of sampled entries that writes left unsettled."},
    {"amplification", FACT_NUMBER, INDEX(amplification), SHEET_SECOND, "write_amplification_ratio",
     "Writes to the index for each write to its table."},
    {"reads_per_s", FACT_NUMBER, INDEX(load.read_rate), SHEET_SECOND},
    {"writes_per_s", FACT_NUMBER, INDEX(load.write_rate), SHEET_SECOND},
    {"store_files", FACT_COUNT, INDEX(load.store_files), SHEET_SECOND, "store_files",
     "Store files in all regions."},
    {"last_used", FACT_TIME, INDEX(last_used), SHEET_SECOND, "last_used_timestamp_seconds",
     "When a query last used the index."},
    {"last_verify", FACT_TIME, INDEX(verified.time), SHEET_SECOND, "last_verify_timestamp_seconds",
     "When the last verify ended."},
    {"verified_by", FACT_TEXT, INDEX(verified.task)},
    {"faults", FACT_COUNT, INDEX(verified.faults), SHEET_SECOND, "last_verify_faults",
     "Faults that the last verify found."},
    {"repaired", FACT_COUNT, INDEX(verified.repaired), 0, "last_verify_repairs",
     "Faults that the last verify repaired."},
    {"covered_bytes", FACT_COUNT, INDEX(covered_bytes), SHEET_FIRST, "covered_bytes",
     "Covered values that hot entries hold."},
    {"cover_budget", FACT_COUNT, INDEX(cover_budget), SHEET_FIRST, "cover_budget_bytes",
     "The most that covered values may take."},
    {"build_rows", FACT_COUNT, INDEX(build.rows), 0, "build_rows", "Rows that the build has read."},
    {"build_progress", FACT_NUMBER, INDEX(build.progress), 0, "build_progress_ratio",
     "Share of the table's regions that the build has finished."},
    {"troubles", FACT_TEXT, LINE(troubles)},
};

static const fact REGIONS[] = {
    {"table", FACT_TEXT, offsetof(report_region, table), SHEET_ALL, ""},
    {"index", FACT_TEXT, offsetof(report_region, index), SHEET_ALL, ""},
    {"region", FACT_TEXT, REGION(name), 0, ""},
    {"server", FACT_TEXT, REGION(server), SHEET_ALL, ""},
    {"hot", FACT_FLAG, REGION(hot), SHEET_ALL, "hot", "1 if it takes far more than its share."},
    {"reads_per_s", FACT_NUMBER, REGION(read_rate), SHEET_ALL},
    {"writes_per_s", FACT_NUMBER, REGION(write_rate), SHEET_ALL},
    {"reads", FACT_COUNT, REGION(reads), 0, "reads_total", "Rows read."},
    {"writes", FACT_COUNT, REGION(writes), 0, "writes_total", "Rows written."},
    {"bytes", FACT_COUNT, REGION(bytes), SHEET_ALL, "size_bytes", "Store files and memstore."},
    {"store_files", FACT_COUNT, REGION(store_files), SHEET_ALL, "store_files", "Store files."},
    {"opened", FACT_TIME, REGION(opened_at)},
    {"start_key", FACT_TEXT, REGION(start), SHEET_ALL},
};

static const fact SERVERS[] = {
    {"server", FACT_TEXT, SERVER(name), SHEET_ALL, ""},
    {"started", FACT_TIME, SERVER(started_at), SHEET_ALL, "start_timestamp_seconds",
     "When the region server started."},
    {"heap_bytes", FACT_COUNT, SERVER(heap_bytes), SHEET_ALL, "heap_bytes", "Heap in use."},
    {"max_heap_bytes", FACT_COUNT, SERVER(max_heap_bytes), SHEET_ALL, "max_heap_bytes",
     "The most that the heap may take."},
    {"cache_reads", FACT_COUNT, SERVER(cache_reads), 0, "cache_reads_total",
     "Blocks sought in the cache."},
    {"cache_hits", FACT_NUMBER, SERVER(cache_hits), SHEET_ALL, "cache_hit_ratio",
     "Share of the blocks worth caching that were there."},
    {"gc", FACT_NUMBER, SERVER(gc), SHEET_ALL, "gc_ratio",
     "Share of its time spent collecting garbage."},
    {"pauses", FACT_COUNT, SERVER(pauses), SHEET_ALL, "pauses_total", "Pauses of over a second."},
    {"url", FACT_TEXT, SERVER(url)},
};

const fact_list line_facts = {LINES, SK_COUNT(LINES), sizeof(report_line)};
const fact_list region_facts = {REGIONS, SK_COUNT(REGIONS), sizeof(report_region)};
const fact_list server_facts = {SERVERS, SK_COUNT(SERVERS), sizeof(sidekey_server_info)};
static_assert(SK_COUNT(LINES) <= MOST_FACTS, "the longest list fits");

/* Further digits would only be noise. */
static sidekey_value rounded(double number)
{
    double scale = number >= 10 ? 10 : 1000;
    return sidekey_double(round(number * scale) / scale);
}

sidekey_value fact_value(const fact *f, const void *record)
{
    const void *field = (const char *)record + f->offset;
    const char *const *text = field;
    const int64_t *count = field;
    const double *number = field;
    switch (f->type) {
    case FACT_TEXT: return *text && **text ? sidekey_text(*text) : sidekey_null();
    case FACT_COUNT: return *count >= 0 ? sidekey_integer(*count) : sidekey_null();
    case FACT_NUMBER: return *number >= 0 ? rounded(*number) : sidekey_null();
    case FACT_TIME: return *count ? sidekey_timestamp(*count - *count % 1000) : sidekey_null();
    default: return sidekey_boolean(*(const bool *)field);
    }
}

/* ---- Laying out ------------------------------------------------------------------------------ */

static report_line *add_blank_line(report *r, const sidekey_table_info *table)
{
    report_line *line = &r->lines[r->line_count++];
    for (const fact *f = LINES; f < LINES + SK_COUNT(LINES); f++) {
        void *field = (char *)line + f->offset;
        if (f->type == FACT_COUNT) *(int64_t *)field = -1;
        if (f->type == FACT_NUMBER) *(double *)field = -1;
    }
    line->table = table->name;
    line->index.name = "";
    return line;
}

static const char *keep(sk_arena *arena, sk_buf *text)
{
    const char *kept = sk_arena_str(arena, sk_buf_slice(text));
    arena->failed |= text->failed;
    sk_buf_free(text);
    return kept;
}

bool report_line_is_warned(const report_line *line, const sidekey_warning *warning)
{
    return line->kind != LINE_CAUSE && strcmp(warning->table, line->table) == 0 &&
           strcmp(warning->index, line->index.name) == 0;
}

static void complete_line(report *r, sk_arena *arena, report_line *line)
{
    const sidekey_catalog *catalog = r->catalog;
    sk_buf troubles = {0};
    for (size_t i = 0; i < catalog->warning_count; i++)
        if (report_line_is_warned(line, &catalog->warnings[i]))
            sk_buf_printf(&troubles, "%s%s", troubles.size ? " " : "",
                          sidekey_trouble_name(catalog->warnings[i].trouble));
    line->troubles = keep(arena, &troubles);
    for (size_t i = 0; i < line->index.load.region_count; i++)
        r->regions[r->region_count++] =
            (report_region){line->table, line->index.name, line->index.load.regions[i]};
}

static void add_index(report *r, sk_arena *arena, const sidekey_table_info *table,
                      const sidekey_index_info *index)
{
    report_line *own = &r->lines[r->line_count++];
    *own = (report_line){LINE_INDEX, table->name, *index, index->buckets};
    complete_line(r, arena, own);
    for (size_t i = 0; i < index->journal.cause_count; i++) {
        const sidekey_journal_cause *cause = &index->journal.causes[i];
        sk_buf detail = {0};
        sk_buf_add_str(&detail, "last at ");
        text_add_time(&detail, cause->latest);
        sk_buf_printf(&detail, ": %s", cause->text);
        report_line *line = add_blank_line(r, table);
        line->kind = LINE_CAUSE;
        line->index.name = index->name;
        line->index.state = "journaled";
        line->index.journal.entries = (int64_t)cause->entries;
        line->index.detail = keep(arena, &detail);
    }
}

sk_status report_lay_out(report *r, sk_arena *arena, const sidekey_catalog *catalog, sk_error *err)
{
    const sidekey_table_info *tables = catalog->tables;
    size_t lines = catalog->table_count, regions = 0;
    for (size_t i = 0; i < catalog->table_count; i++) {
        regions += tables[i].load.region_count;
        for (size_t j = 0; j < tables[i].index_count; j++) {
            lines += 1 + tables[i].indexes[j].journal.cause_count;
            regions += tables[i].indexes[j].load.region_count;
        }
    }
    *r = (report){catalog, .lines = sk_arena_new(arena, report_line, lines),
                  .regions = sk_arena_new(arena, report_region, regions)};
    if (!r->lines || !r->regions) return sk_no_memory(err);
    for (size_t i = 0; i < catalog->table_count; i++) {
        report_line *line = add_blank_line(r, &tables[i]);
        line->index.entries = tables[i].rows;
        line->index.bytes = tables[i].bytes;
        line->index.load = tables[i].load;
        complete_line(r, arena, line);
        for (size_t j = 0; j < tables[i].index_count; j++)
            add_index(r, arena, &tables[i], &tables[i].indexes[j]);
    }
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}
