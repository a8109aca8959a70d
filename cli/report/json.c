/* A report as JSON, for `status` and for the daemon's page. */
#include "output/printer.h"
#include "report/facts.h"

/* Adds a comma unless this is the first item of an array or an object. */
static void add_item(sk_buf *out, const char *start)
{
    if (out->size && !strchr("[{", out->data[out->size - 1])) sk_buf_add_byte(out, ',');
    sk_buf_add_str(out, start);
}

static void add_member(sk_buf *out, const char *name, sidekey_value value)
{
    add_item(out, "\"");
    sk_buf_printf(out, "%s\":", name);
    json_add_value(out, &value, value.kind);
}

static void add_facts(sk_buf *out, const fact_list *list, const void *record)
{
    for (const fact *f = list->facts; f < list->facts + list->count; f++)
        add_member(out, f->name, fact_value(f, record));
}

/* Those of a line or else of a server. */
static void add_warnings(sk_buf *out, const report *r, const report_line *line, const char *server)
{
    add_item(out, "\"warnings\":[");
    for (size_t i = 0; i < r->catalog->warning_count; i++) {
        const sidekey_warning *warning = &r->catalog->warnings[i];
        if (line ? !report_line_is_warned(line, warning) : strcmp(warning->server, server) != 0)
            continue;
        add_item(out, "{");
        add_member(out, "level", sidekey_text(sidekey_level_name(warning->level)));
        add_member(out, "trouble", sidekey_text(sidekey_trouble_name(warning->trouble)));
        add_member(out, "message", sidekey_text(warning->message));
        add_member(out, "fix", sidekey_text(warning->fix));
        add_member(out, "fix_in", sidekey_text(warning->fix_in));
        sk_buf_add_byte(out, '}');
    }
    sk_buf_add_byte(out, ']');
}

/* `first` is the table's first region. */
static bool serves(const report *r, size_t first, const char *table, const char *server)
{
    for (size_t i = first; i < r->region_count && r->regions[i].table == table; i++)
        if (strcmp(r->regions[i].region.server, server) == 0) return true;
    return false;
}

static void add_servers(sk_buf *out, const report *r, size_t first, const char *table)
{
    add_item(out, "\"servers\":[");
    for (size_t i = 0; i < r->catalog->server_count; i++) {
        const sidekey_server_info *server = &r->catalog->servers[i];
        if (!serves(r, first, table, server->name)) continue;
        add_item(out, "{");
        add_facts(out, &server_facts, server);
        add_warnings(out, r, NULL, server->name);
        sk_buf_add_byte(out, '}');
    }
    sk_buf_add_byte(out, ']');
}

void report_add_json(sk_buf *out, const report *r)
{
    sk_buf_add_byte(out, '[');
    for (size_t i = 0, region = 0; i < r->line_count; i++) {
        const report_line *line = &r->lines[i];
        sk_buf_add_str(out, i ? ",\n{" : "{");
        add_facts(out, &line_facts, line);
        add_warnings(out, r, line, "");
        if (line->kind == LINE_TABLE) add_servers(out, r, region, line->table);
        add_item(out, "\"regions\":[");
        for (size_t j = 0; j < line->index.load.region_count; j++) {
            add_item(out, "{");
            add_facts(out, &region_facts, &r->regions[region++]);
            sk_buf_add_byte(out, '}');
        }
        sk_buf_add_str(out, "]}");
    }
    sk_buf_add_str(out, "]\n");
}
