#include "health/exam.h"

#include <stdarg.h>
#include <stdio.h>

#include "store/hbase/timing.h"

const char *sidekey_level_name(sidekey_level level)
{
    static const char *const NAMES[] = {
        [SIDEKEY_NOTE] = "note", [SIDEKEY_WARNING] = "warning", [SIDEKEY_CRITICAL] = "critical"};
    return (size_t)level < SK_COUNT(NAMES) ? NAMES[level] : NULL;
}

const char *sidekey_trouble_name(sidekey_trouble trouble)
{
    static const char *const NAMES[] = {
        [SIDEKEY_TROUBLE_NOT_READY] = "not_ready",
        [SIDEKEY_TROUBLE_FAULTS] = "faults",
        [SIDEKEY_TROUBLE_UPKEEP_FAILED] = "upkeep_failed",
        [SIDEKEY_TROUBLE_JOURNAL] = "journal",
        [SIDEKEY_TROUBLE_FEED_STOPPED] = "feed_stopped",
        [SIDEKEY_TROUBLE_LAG] = "lag",
        [SIDEKEY_TROUBLE_PENDING] = "pending",
        [SIDEKEY_TROUBLE_NO_ANSWER] = "no_answer",
        [SIDEKEY_TROUBLE_UNUSED] = "unused",
        [SIDEKEY_TROUBLE_REDUNDANT] = "redundant",
        [SIDEKEY_TROUBLE_TOO_MANY_INDEXES] = "too_many_indexes",
        [SIDEKEY_TROUBLE_BLOCK_ENCODING] = "block_encoding",
        [SIDEKEY_TROUBLE_REPLICATED] = "replicated",
        [SIDEKEY_TROUBLE_HOT_REGION] = "hot_region",
        [SIDEKEY_TROUBLE_STORE_FILES] = "store_files",
        [SIDEKEY_TROUBLE_NO_LOAD] = "no_load",
        [SIDEKEY_TROUBLE_CACHE_MISSES] = "cache_misses",
        [SIDEKEY_TROUBLE_GC] = "gc",
    };
    return (size_t)trouble < SK_COUNT(NAMES) ? NAMES[trouble] : NULL;
}

const sidekey_table_info *sk_earlier_table(const sk_exam *exam, sk_about about)
{
    for (size_t i = 0; exam->earlier && i < exam->earlier->table_count; i++)
        if (strcmp(exam->earlier->tables[i].name, about.table) == 0)
            return &exam->earlier->tables[i];
    return NULL;
}

const sidekey_index_info *sk_earlier_index(const sk_exam *exam, sk_about about)
{
    const sidekey_table_info *table = about.index ? sk_earlier_table(exam, about) : NULL;
    for (size_t i = 0; table && i < table->index_count; i++)
        if (strcmp(table->indexes[i].name, about.index) == 0) return &table->indexes[i];
    return NULL;
}

const char *sk_exam_keep(sk_exam *exam, sk_buf *text)
{
    const char *kept = sk_arena_str(exam->arena, sk_buf_slice(text));
    exam->arena->failed |= text->failed;
    sk_buf_free(text);
    return kept ? kept : "";
}

void sk_warn(sk_exam *exam, sk_about about, sidekey_level level, sidekey_trouble trouble,
             sk_fix fix, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    sidekey_warning warning = {.level = level,
                               .trouble = trouble,
                               .table = about.table ? about.table : "",
                               .index = about.index ? about.index : "",
                               .server = about.server ? about.server : "",
                               .message = sk_arena_str(exam->arena, sk_slice_str(message)),
                               .fix = fix.text,
                               .fix_in = fix.in};
    sk_buf_add(&exam->warnings, sk_slice_of(&warning, sizeof warning));
}

static void rank_warnings(sidekey_catalog *report, sk_exam *exam)
{
    const sidekey_warning *found = (const sidekey_warning *)exam->warnings.data;
    size_t count = exam->warnings.size / sizeof *found;
    sidekey_warning *ranked = sk_arena_new(exam->arena, sidekey_warning, count);
    report->warnings = ranked;
    for (int level = SIDEKEY_CRITICAL; ranked && level >= SIDEKEY_NOTE; level--)
        for (size_t i = 0; i < count; i++)
            if ((int)found[i].level == level) ranked[report->warning_count++] = found[i];
}

static sk_status examine(sidekey_catalog *report, sk_exam *exam, sk_error *err)
{
    const sk_cluster_ops *cluster = exam->session->ops->cluster;
    exam->now = sk_wall_ms();
    if (cluster && cluster->load && exam->patient_count) SK_TRY(sk_examine_load(exam, err));
    for (size_t i = 0; i < exam->patient_count; i++) {
        SK_TRY(sk_examine_vitals(exam, &exam->patients[i], err));
        sk_examine_design(exam, &exam->patients[i]);
    }
    sk_examine_servers(report, exam);
    rank_warnings(report, exam);
    return exam->arena->failed || exam->warnings.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

sk_status sk_examine(sidekey_catalog *report, sk_exam *exam, sk_error *err)
{
    sk_status status = examine(report, exam, err);
    sk_buf_free(&exam->warnings);
    return status;
}
