/* Spells the fixes of warnings, so that each can be pasted as it is. */
#include "base/quote.h"
#include "catalog/lexer.h"
#include "catalog/record.h"
#include "health/exam.h"

enum { LEAST_BUCKETS = 2, MOST_BUCKETS = 32, LONGEST_STEM = 100 };

const char *sk_exam_full_name(sk_exam *exam, const sk_stored_table *table)
{
    sk_store *store = exam->session->store;
    const char *name = store->ops->cluster->full_name(store, exam->arena, table->name);
    return name ? name : "";
}

sk_fix sk_fix_by_command(sk_exam *exam, const char *command, const char *name, const char *option)
{
    const char *space = *option ? " " : "";
    bool is_like_option = name[0] == '-';
    sk_buf text = {0};
    sk_buf_printf(&text, "sidekey %s ", command);
    if (is_like_option) sk_buf_printf(&text, "%s%s-- ", option, space);
    sk_add_shell_word(&text, name);
    if (!is_like_option) sk_buf_printf(&text, "%s%s", space, option);
    return (sk_fix){sk_exam_keep(exam, &text), "shell"};
}

static void add_hbase_command(sk_buf *out, const char *command, const char *name)
{
    sk_buf_printf(out, "%s ", command);
    sk_add_ruby_string(out, name);
}

sk_fix sk_fix_by_hbase(sk_exam *exam, const char *command, const char *name)
{
    sk_buf text = {0};
    add_hbase_command(&text, command, name);
    return (sk_fix){sk_exam_keep(exam, &text), "hbase shell"};
}

sk_fix sk_fix_by_altering(sk_exam *exam, const sk_table *table, const char *const *families,
                          size_t count, const char *setting, bool rewrite)
{
    const char *name = sk_exam_full_name(exam, &table->stored);
    sk_buf text = {0};
    add_hbase_command(&text, "alter", name);
    for (size_t i = 0; i < count; i++) {
        add_hbase_command(&text, ", {NAME =>", families[i]);
        sk_buf_printf(&text, ", %s}", setting);
    }
    if (rewrite) add_hbase_command(&text, "; major_compact", name);
    return (sk_fix){sk_exam_keep(exam, &text), "hbase shell"};
}

static sk_fix end_by_dropping(sk_exam *exam, sk_buf *text, const sk_index *index)
{
    sk_buf_add_str(text, "DROP INDEX ");
    sk_add_sql_name(text, index->name);
    return (sk_fix){sk_exam_keep(exam, text), "sql"};
}

sk_fix sk_fix_by_dropping(sk_exam *exam, const sk_index *index)
{
    return end_by_dropping(exam, &(sk_buf){0}, index);
}

/* ---- A salted twin --------------------------------------------------------------------------- */

/* Takes the list after WITH, and adds the options that the twin does not set anew. */
static void take_options(sk_buf *out, const char **sql)
{
    while (!sk_token_is(sk_lex(sql), ")") && **sql) {
        sk_token name = sk_lex(sql);
        sk_lex(sql);
        sk_token value = sk_lex(sql);
        if (!sk_token_is(name, "buckets") && !sk_token_is(name, "salt") &&
            !sk_token_is(name, "regions") && !sk_token_is(name, "maintenance"))
            sk_buf_printf(out, ", %.*s = %.*s", SK_PRINT(name.text), SK_PRINT(value.text));
    }
}

/* Adds a CREATE INDEX from its ON, but for its WITH, whose options go apart. */
static void add_clauses(sk_buf *out, sk_buf *options, const char *sql)
{
    bool began = false;
    for (const char *before = sql; *sql; before = sql) {
        sk_token token = sk_lex(&sql);
        const char *ahead = sql;
        began |= sk_token_is(token, "ON");
        if (sk_token_is(token, "WITH") && sk_token_is(sk_lex(&ahead), "("))
            take_options(options, &sql);
        else if (began)
            sk_buf_printf(out, "%s%.*s", (const char *)token.text.data > before ? " " : "",
                          SK_PRINT(token.text));
    }
}

sk_fix sk_fix_by_salting(sk_exam *exam, const sk_index *index)
{
    size_t buckets = SK_MIN(SK_MAX(exam->load.server_count, LEAST_BUCKETS), MOST_BUCKETS);
    sk_slice stem = sk_slice_head(sk_slice_str(index->name), LONGEST_STEM);
    while (!sk_is_utf8(stem))
        stem.size--;
    const char *name = sk_arena_printf(exam->arena, "%.*s_salted", SK_PRINT(stem));
    sk_buf text = {0}, options = {0};
    sk_buf_add_str(&text, "CREATE INDEX ");
    sk_add_sql_name(&text, name ? name : "");
    add_clauses(&text, &options, index->sql);
    sk_buf_printf(&text, " WITH (buckets = %zu, salt = 'rowkey', maintenance = '%s'%s); ", buckets,
                  sk_maintenance_name(index->maintenance), sk_exam_keep(exam, &options));
    return end_by_dropping(exam, &text, index);
}
