/* The commands that start with a dot, at the prompt and in scripts alike. */
#include "console/text.h"
#include "sql/shell.h"

static sk_status show_help(shell *sh, const char *argument, sk_error *err)
{
    (void)argument;
    sk_buf *out = &sh->session->console.out;
    for (const dot_command *c = dot_commands; c->name; c++)
        sk_buf_printf(out, "%-11s %-15s %s\n", c->name, c->argument, c->help);
    sk_buf_add_str(out, "\nA statement ends with a semicolon. Tab completes a word, Up recalls a\n"
                        "statement, and Ctrl-C stops one. EXPLAIN shows which index is used.\n");
    return sk_buf_check(out, err);
}

static sk_status show_tables(shell *sh, const char *argument, sk_error *err)
{
    (void)argument;
    sidekey_catalog *catalog;
    SK_TRY(sidekey_describe(&catalog, sh->session->db, NULL, false, err));
    for (size_t i = 0; i < catalog->table_count; i++)
        sk_buf_printf(&sh->session->console.out, "%s\n", catalog->tables[i].name);
    sidekey_catalog_free(catalog);
    return SIDEKEY_OK;
}

static sk_status show_schema(shell *sh, const char *argument, sk_error *err)
{
    sidekey_catalog *catalog;
    sk_buf *out = &sh->session->console.out;
    SK_TRY(sidekey_describe(&catalog, sh->session->db, argument, false, err));
    for (size_t i = 0; i < catalog->table_count; i++) {
        const sidekey_table_info *table = &catalog->tables[i];
        sk_buf_printf(out, "%s;\n", table->sql);
        for (size_t k = 0; k < table->index_count; k++)
            sk_buf_printf(out, "%s;\n", table->indexes[k].sql);
    }
    sidekey_catalog_free(catalog);
    return SIDEKEY_OK;
}

static sk_status set_format(shell *sh, const char *argument, sk_error *err)
{
    const format *chosen;
    SK_TRY(format_find(&chosen, &sh->session->console, argument ? argument : "", err));
    sh->format = chosen;
    return SIDEKEY_OK;
}

static sk_status read_switch(bool *on, const char *name, const char *argument, sk_error *err)
{
    sk_slice word = sk_slice_str(argument ? argument : "");
    if (!text_is(word, "on") && !text_is(word, "off"))
        return sk_fail(err, SIDEKEY_INVALID, "usage: %s on|off", name);
    *on = text_is(word, "on");
    return SIDEKEY_OK;
}

static sk_status set_timer(shell *sh, const char *argument, sk_error *err)
{
    return read_switch(&sh->timer, ".timer", argument, err);
}

static sk_status allow_scan(shell *sh, const char *argument, sk_error *err)
{
    bool allowed;
    SK_TRY(read_switch(&allowed, ".allow-scan", argument, err));
    sh->session->options.scan_limit = allowed ? SIDEKEY_ANY_SCAN : 0;
    return session_is_on_hbase(sh->session) ? shell_reconnect(sh, err) : SIDEKEY_OK;
}

static sk_status quit(shell *sh, const char *argument, sk_error *err)
{
    (void)argument;
    (void)err;
    sh->quit = true;
    return SIDEKEY_OK;
}

const dot_command dot_commands[] = {
    {".help", "", "show this help", show_help},
    {".tables", "", "list the tables", show_tables},
    {".schema", "[TABLE]", "show the statements that define tables and indexes", show_schema},
    {".format", "table|csv|json", "choose how results are printed", set_format},
    {".timer", "on|off", "show how long each statement takes", set_timer},
    {".allow-scan", "on|off", "on HBase, let a full scan go past 100,000 rows", allow_scan},
    {".quit", "", "leave, as Ctrl-D does", quit},
    {0},
};

sk_status dot_command_run(shell *sh, char *line, sk_error *err)
{
    size_t size = strlen(line);
    while (is_blank(line[size - 1]) || line[size - 1] == ';')
        line[--size] = 0;
    sk_slice name = sk_slice_of(line, strcspn(line, " \t"));
    const char *argument = line + name.size + strspn(line + name.size, " \t");
    for (const dot_command *c = dot_commands; c->name; c++) {
        if (!text_is(name, c->name)) continue;
        if (*argument && !*c->argument)
            return sk_fail(err, SIDEKEY_INVALID, "%s takes no argument", c->name);
        SK_TRY(c->run(sh, *argument ? argument : NULL, err));
        return console_flush(&sh->session->console, err);
    }
    return sk_fail(err, SIDEKEY_INVALID, "unknown command %.*s; .help lists them", SK_PRINT(name));
}
