/* Parses the command line in one pass: the first operand names the command, and from there on its
 * options are accepted beside the global ones. */
#include <getopt.h>

#include "command.h"

enum { FIRST_CODE = 256 }; /* getopt's code for the first long option */

typedef struct parser {
    arguments *args;
    sk_arena *arena;
    struct option *options;
} parser;

static size_t count_options(const option_spec *specs)
{
    size_t count = 0;
    while (specs && specs[count].name)
        count++;
    return count;
}

static void add_options(struct option *options, size_t *count, const option_spec *specs)
{
    for (; specs && specs->name; specs++, ++*count)
        options[*count] =
            (struct option){.name = specs->name,
                            .has_arg = specs->argument ? required_argument : no_argument,
                            .val = FIRST_CODE + (int)*count};
}

static sk_status accept_options(parser *p, const option_spec *own, sk_error *err)
{
    size_t room = count_options(p->args->accepted->options) + count_options(own) + 1, count = 0;
    p->options = sk_arena_new(p->arena, struct option, room);
    if (!p->options) return sk_no_memory(err);
    add_options(p->options, &count, p->args->accepted->options);
    add_options(p->options, &count, own);
    return SIDEKEY_OK;
}

static sk_status take_operand(parser *p, const char *word, sk_error *err)
{
    arguments *args = p->args;
    if (args->command) {
        args->operands[args->operand_count++] = word;
        return SIDEKEY_OK;
    }
    if (strcmp(word, "help") == 0) {
        args->help = true;
        return SIDEKEY_OK;
    }
    for (const command *const *known = p->args->accepted->commands; *known; known++) {
        if (strcmp((*known)->name, word) != 0) continue;
        args->command = *known;
        return accept_options(p, args->command->options, err);
    }
    return sk_fail(err, SIDEKEY_INVALID, "unknown command '%s'; see 'sidekey --help'", word);
}

static sk_status take_option(parser *p, int argc, char **argv, sk_error *err)
{
    arguments *args = p->args;
    const char *word = argv[optind];
    int code = getopt_long(argc, argv, "+:h", p->options, NULL);
    if (code == ':') return sk_fail(err, SIDEKEY_INVALID, "option %s needs a value", word);
    if (code != 'h' && code < FIRST_CODE)
        return sk_fail(err, SIDEKEY_INVALID, "unknown option '%s'; see 'sidekey %s%s--help'", word,
                       args->command ? args->command->name : "", args->command ? " " : "");
    const char *name = code == 'h' ? "help" : p->options[code - FIRST_CODE].name;
    if (strcmp(name, "help") == 0)
        args->help = true;
    else
        args->options[args->option_count++] = (given_option){name, optarg ? optarg : ""};
    return SIDEKEY_OK;
}

/* "-" (stdin), a negative row key and SQL that starts with a comment are operands. */
static bool is_option(const char *word)
{
    if (word[0] != '-' || !word[1] || (word[1] >= '0' && word[1] <= '9')) return false;
    char after_name = word[strcspn(word, "= \n")];
    return after_name != ' ' && after_name != '\n';
}

static sk_status check_operands(const arguments *args, sk_error *err)
{
    const command *c = args->command;
    if (!c || args->help) return SIDEKEY_OK;
    if (args->operand_count >= c->min_operands && args->operand_count <= c->max_operands)
        return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "too %s arguments; usage: sidekey %s %s",
                   args->operand_count < c->min_operands ? "few" : "many", c->name, c->operands);
}

sk_status arguments_parse(arguments *args, sk_arena *arena, const grammar *accepted, int argc,
                          char **argv, sk_error *err)
{
    *args = (arguments){.accepted = accepted,
                        .operands = sk_arena_new(arena, const char *, (size_t)argc + 1),
                        .options = sk_arena_new(arena, given_option, (size_t)argc + 1)};
    if (!args->operands || !args->options) return sk_no_memory(err);
    parser p = {.args = args, .arena = arena};
    SK_TRY(accept_options(&p, NULL, err));
    for (bool options_ended = false; optind < argc;) {
        if (options_ended || !is_option(argv[optind])) {
            SK_TRY(take_operand(&p, argv[optind++], err));
        } else if (strcmp(argv[optind], "--") == 0) {
            options_ended = true;
            optind++;
        } else {
            SK_TRY(take_option(&p, argc, argv, err));
        }
    }
    return check_operands(args, err);
}

const char *option_value(const arguments *args, const char *name)
{
    for (size_t i = args->option_count; i-- > 0;)
        if (strcmp(args->options[i].name, name) == 0) return args->options[i].value;
    return NULL;
}

const char *const *option_values(sk_arena *arena, const arguments *args, const char *name)
{
    const char **values = sk_arena_new(arena, const char *, args->option_count + 1);
    for (size_t i = 0, count = 0; values && i < args->option_count; i++)
        if (strcmp(args->options[i].name, name) == 0) values[count++] = args->options[i].value;
    return values;
}
