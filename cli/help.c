/* Writes --help from the definitions of the commands and their options. */
#include "command.h"

enum { MARGIN = 2, TEXT_COLUMN = 26 };

const char HELP_EXAMPLES[] =
    "export SIDEKEY_STORE=shop\n"
    "sidekey sql \"CREATE TABLE users (id BIGINT PRIMARY KEY, city TEXT)\"\n"
    "sidekey load users users.csv\n"
    "sidekey sql \"CREATE INDEX by_city ON users (city)\"\n"
    "sidekey sql \"SELECT id FROM users WHERE city = 'Oslo'\"";

const char HELP_EXIT_STATUS[] = "0 on success, 1 if a check finds a fault, 2 on failure.";

/* Adds the lines of `text`, starting each at `column`. The first goes on the line that has been
 * written since `line_start`. */
static void add_aligned(sk_buf *out, size_t line_start, size_t column, const char *text)
{
    while (*text) {
        size_t size = strcspn(text, "\n"), used = out->size - line_start;
        sk_buf_printf(out, "%*s%.*s\n", used < column ? (int)(column - used) : 1, "", (int)size,
                      text);
        text += size + (text[size] != 0);
        line_start = out->size;
    }
}

static void add_item(sk_buf *out, const char *dashes, const char *name, const char *argument,
                     const char *text)
{
    size_t line_start = out->size;
    sk_buf_printf(out, "%*s%s%s %s", MARGIN, "", dashes, name, argument ? argument : "");
    add_aligned(out, line_start, TEXT_COLUMN, text);
}

static void add_options(sk_buf *out, const char *heading, const option_spec *specs)
{
    if (specs) sk_buf_printf(out, "\n%s:\n", heading);
    for (; specs && specs->name; specs++)
        if (specs->help) add_item(out, "--", specs->name, specs->argument, specs->help);
}

static void add_examples(sk_buf *out, const char *examples)
{
    sk_buf_add_str(out, "\nExamples:\n");
    add_aligned(out, out->size, MARGIN, examples);
}

void help_add_stores(sk_buf *out)
{
    sk_buf_add_str(
        out,
        "\nStores:\n"
        "  FOLDER                          an embedded store\n"
        "  hbase+zk://HOST:2181,.../hbase  HBase, found through ZooKeeper\n"
        "  hbase+rpc://HOST:16000,...      HBase, found through its masters or region servers\n"
        "  PATH/hbase-site.xml             HBase, as that file says\n"
        "\nSettings may follow an HBase address, as ?KEY=VALUE&...:\n"
        "  namespace=NS                    where the catalog and unqualified tables live\n"
        "  maintenance=coprocessor         indexes follow every HBase client; needs 'install'\n"
        "  maintenance=client              every write to an indexed table goes through Sidekey\n"
        "  maintenance=async               indexes follow with some lag; needs 'serve'\n"
        "  zookeeper=HOST:2181,.../hbase   for async indexes: ZooKeeper, as the servers reach it\n"
        "  lease_ms=N                      how long definitions are cached (default: 2000)\n");
}

static void add_overview(sk_buf *out, const grammar *accepted)
{
    sk_buf_add_str(out, "Usage: sidekey [--store STORE] COMMAND\n\n"
                        "Secondary indexes for Apache HBase.\n\nCommands:\n");
    for (const command *const *c = accepted->commands; *c; c++)
        add_item(out, "", (*c)->name, (*c)->operands, (*c)->summary);
    add_item(out, "", "help", "[COMMAND]", "show a command's options and examples");
    add_options(out, "Options", accepted->options);
    help_add_stores(out);
    add_examples(out, HELP_EXAMPLES);
    sk_buf_printf(out, "\nExit status: %s\n", HELP_EXIT_STATUS);
}

void help_write(sk_buf *out, const grammar *accepted, const command *topic)
{
    if (!topic) {
        add_overview(out, accepted);
        return;
    }
    sk_buf_printf(out, "Usage: sidekey [--store STORE] %s%s%s%s\n\n%s\n", topic->name,
                  topic->options ? " [OPTIONS]" : "", *topic->operands ? " " : "", topic->operands,
                  topic->description);
    add_options(out, "Options", topic->options);
    add_options(out, "Global options", accepted->options);
    add_examples(out, topic->examples);
}
