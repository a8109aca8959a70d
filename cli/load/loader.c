#include "load/loader.h"

#include "console/text.h"

enum { LISTED_COLUMNS = 10, SHOWN = 60 };

static void add_hint(sk_error *err, const char *hint)
{
    if (hint) sk_error_set(err, err->status, "%s; %s", err->message, hint);
}

static sk_status blame(const loader *l, sk_error *err)
{
    return input_blame(&l->input, l->input.line, err);
}

static void show_progress(loader *l)
{
    console *c = &l->session->console;
    if (!c->err_is_terminal) return;
    sk_buf task = {0};
    sk_buf_printf(&task, "load %s: read ", l->table->name);
    text_add_count(&task, l->rows, "row", "rows");
    console_progress(c, &(sidekey_progress){.task = sk_buf_str(&task),
                                            .done = l->input.size ? l->input.bytes_read : 0,
                                            .total = l->input.size});
    sk_buf_free(&task);
}

sk_status loader_fail_too_long(loader *l, sk_error *err)
{
    sk_error_set(err, SIDEKEY_LIMIT, "the record is longer than " MAX_RECORD_TEXT);
    return blame(l, err);
}

sk_status loader_more(loader *l, sk_error *err)
{
    if (input_window(&l->input).size > MAX_RECORD) return loader_fail_too_long(l, err);
    show_progress(l);
    sk_status status = input_more(&l->input, err);
    if (l->input.undecodable)
        add_hint(err, "name the file's character set with --encoding, such as GBK, UTF-16 or "
                      "WINDOWS-1252");
    return !status && l->input.silent ? loader_commit(l, err) : status;
}

static bool is_listed(const loader *l, size_t column, bool only_absent)
{
    sidekey_source source = l->table->columns[column].source;
    if (!only_absent) return source != SIDEKEY_GENERATED;
    return source == SIDEKEY_FROM_CELL && !l->named[column] && column != l->number_column;
}

void loader_add_columns(sk_buf *out, const loader *l, bool only_absent)
{
    size_t count = 0;
    for (size_t i = 0; i < l->table->column_count; i++)
        if (is_listed(l, i, only_absent) && count++ < LISTED_COLUMNS)
            sk_buf_printf(out, "%s%s", count > 1 ? ", " : "", l->table->columns[i].name);
    if (count > LISTED_COLUMNS) sk_buf_printf(out, " and %zu more", count - LISTED_COLUMNS);
}

static sk_status fail_extra(loader *l, sk_slice name, sk_error *err)
{
    sk_buf columns = {0};
    loader_add_columns(&columns, l, false);
    sk_status status =
        loader_fail(l, err,
                    "table %s has no column '%.*s'; rename it, or skip it with --ignore-extra. "
                    "Its columns are %s",
                    l->table->name, SK_PRINT(text_fit(name, SHOWN)), sk_buf_str(&columns));
    sk_buf_free(&columns);
    return status;
}

static bool has_key_fields(const sidekey_table_info *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].source == SIDEKEY_FROM_FIELD) return true;
    return false;
}

sk_status loader_name(loader *l, size_t column, sk_slice name, sk_error *err)
{
    if (column == NO_COLUMN) return l->ignore_extra ? SIDEKEY_OK : fail_extra(l, name, err);
    if (l->named[column]) return SIDEKEY_OK;
    const sidekey_column_info *info = &l->table->columns[column];
    if (column == l->number_column)
        return loader_fail(l, err, "the file has column %s, which --number would overwrite",
                           info->name);
    if (l->sink.batch && info->source == SIDEKEY_FROM_KEY)
        return loader_fail(l, err, "this row has the key %s, but earlier rows have only its fields",
                           info->name);
    l->named[column] = true;
    return SIDEKEY_OK;
}

sk_status loader_begin(loader *l, bool more_to_come, sk_error *err)
{
    sk_arena *arena = &l->session->arena;
    bool *chosen = sk_arena_new(arena, bool, l->table->column_count);
    if (!chosen) return sk_no_memory(err);
    for (size_t i = 0; i < l->table->column_count; i++) {
        const sidekey_column_info *column = &l->table->columns[i];
        bool is_key = column->source == SIDEKEY_FROM_KEY;
        chosen[i] = l->named[i] || i == l->number_column || (more_to_come && !is_key);
        if (is_key && !chosen[i] && !has_key_fields(l->table))
            return loader_fail(l, err,
                               "the primary key, %s, is missing; add it, or number the rows with "
                               "--number %s",
                               column->name, column->name);
    }
    if (sink_open(&l->sink, arena, l->session->db, l->table, chosen, err)) return blame(l, err);
    return SIDEKEY_OK;
}

sk_status loader_set(loader *l, size_t column, sk_slice text, literal form, sk_error *err)
{
    const sidekey_column_info *info = &l->table->columns[column];
    if (!text.data) return sk_no_memory(err);
    l->written[column] = text;
    if (!spelling_read(&l->row[column], &l->spelling, &l->row_arena, info->kind, text, form, err))
        return SIDEKEY_OK;
    sk_error_prefix(err, "column %s", info->name);
    return blame(l, err);
}

/* The library's message starts "column NAME: " if one value is at fault. */
static size_t column_at_fault(const loader *l, const char *message)
{
    if (strncmp(message, "column ", strlen("column ")) != 0) return NO_COLUMN;
    message += strlen("column ");
    for (size_t i = 0; i < l->table->column_count; i++) {
        const char *name = l->table->columns[i].name;
        if (strncmp(message, name, strlen(name)) == 0 && message[strlen(name)] == ':') return i;
    }
    return NO_COLUMN;
}

static void explain_value(const loader *l, sk_error *err)
{
    size_t column = column_at_fault(l, err->message);
    if (column == NO_COLUMN || column == l->number_column) return;
    const sidekey_value *value = &l->row[column];
    if (value->kind == SIDEKEY_NULL || value->kind == SIDEKEY_BLOB) return;
    sk_slice written = text_trim(l->written[column]);
    if (value->kind == SIDEKEY_TEXT && sk_slice_equal(text_trim(value->as.bytes), written))
        add_hint(err, spelling_hint(&l->spelling, l->table->columns[column].kind, written));
    else
        sk_error_set(err, err->status, "%s (the file has '%.*s')", err->message,
                     SK_PRINT(text_fit(written, SHOWN)));
}

sk_status loader_add(loader *l, uint64_t inner_line_ends, sk_error *err)
{
    uint64_t line = l->input.line;
    l->rows++;
    if (l->number_column != NO_COLUMN) l->row[l->number_column] = sidekey_integer((int64_t)l->rows);
    if (sink_add(&l->sink, l->row, line, line + inner_line_ends, err)) {
        explain_value(l, err);
        return blame(l, err);
    }
    sk_arena_reset(&l->row_arena);
    if (!sink_is_due(&l->sink)) return SIDEKEY_OK;
    show_progress(l);
    SK_TRY(loader_commit(l, err));
    return interrupts_check(&l->session->interrupts, err);
}

sk_status loader_commit(loader *l, sk_error *err)
{
    sk_status status = sink_commit(&l->sink, err);
    if (!status || !l->sink.refused_line) return status;
    if (status == SIDEKEY_EXISTS)
        add_hint(err, "pass --replace to overwrite rows of the table or of earlier lines");
    return input_blame(&l->input, l->sink.refused_line, err);
}
