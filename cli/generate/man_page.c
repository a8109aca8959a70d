/* sidekey(1), in roff. */
#include "generate/generate.h"

/* Adds text so that roff prints it as it is, and one can copy a command from it. */
static void add_text(sk_buf *out, const char *text)
{
    static const char *const ESCAPES[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['`'] = "\\(ga",
        ['"'] = "\\(dq", ['^'] = "\\(ha", ['~'] = "\\(ti",
    };
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (*at == '.' && out->size && out->data[out->size - 1] == '\n') sk_buf_add_str(out, "\\&");
        if (*at < SK_COUNT(ESCAPES) && ESCAPES[*at])
            sk_buf_add_str(out, ESCAPES[*at]);
        else
            sk_buf_add_byte(out, *at);
    }
}

static void add_between(sk_buf *out, const char *before, const char *text, const char *after)
{
    sk_buf_add_str(out, before);
    add_text(out, text);
    sk_buf_add_str(out, after);
}

static void add_verbatim(sk_buf *out, const char *lines)
{
    add_between(out, ".PP\n.EX\n", lines, "\n.EE\n");
}

static void add_options(sk_buf *out, const option_spec *specs)
{
    for (; specs && specs->name; specs++) {
        if (!specs->help) continue;
        add_between(out, ".TP\n\\fB\\-\\-", specs->name, "\\fR");
        if (specs->argument) add_between(out, " \\fI", specs->argument, "\\fR");
        add_between(out, "\n", specs->help, "\n");
    }
}

static void add_command(sk_buf *out, const command *c)
{
    add_between(out, ".SS \"", c->name, c->options ? " [OPTIONS]" : "");
    add_between(out, *c->operands ? " " : "", c->operands, "\"\n");
    add_between(out, "", c->description, "\n");
    add_options(out, c->options);
    add_verbatim(out, c->examples);
}

static void add_stores(sk_buf *out)
{
    sk_buf stores = {0};
    help_add_stores(&stores);
    add_verbatim(out, sk_buf_str(&stores) + strspn(sk_buf_str(&stores), "\n"));
    out->failed |= stores.failed;
    sk_buf_free(&stores);
}

void man_page_write(sk_buf *out, const grammar *accepted)
{
    sk_buf_add_str(out, ".nr HY 0\n.TH SIDEKEY 1 \"\" \"Sidekey " SIDEKEY_VERSION "\"\n.ad l\n"
                        ".SH NAME\nsidekey \\- secondary indexes for Apache HBase\n"
                        ".SH SYNOPSIS\n"
                        "\\fBsidekey\\fR [\\fB\\-\\-store\\fR \\fISTORE\\fR] \\fICOMMAND\\fR\n"
                        ".SH DESCRIPTION\n"
                        "Sidekey indexes HBase tables, and answers SQL through those indexes.\n"
                        "It also has an embedded store, which needs no cluster.\n");
    add_stores(out);
    sk_buf_add_str(out, ".SH OPTIONS\nThese may come before or after the command.\n");
    add_options(out, accepted->options);
    sk_buf_add_str(out, ".SH COMMANDS\n");
    for (const command *const *c = accepted->commands; *c; c++)
        add_command(out, *c);
    add_between(out, ".SH \"EXIT STATUS\"\n", HELP_EXIT_STATUS, "\n.SH EXAMPLES\n");
    add_verbatim(out, HELP_EXAMPLES);
    sk_buf_add_str(out, ".SH \"SEE ALSO\"\nThe full manual is in \\fIshare/doc/sidekey\\fR, under "
                        "\\fI/usr\\fR or wherever Sidekey is installed.\n");
}
