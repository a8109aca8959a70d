/* A function for bash that completes commands, their options, and values from a fixed list. For
 * anything else it offers nothing, and bash completes a file name. */
#include "generate/generate.h"

/* Adds the words of an argument such as "yes|no", and none for one such as "FILE". */
static void add_choices(sk_buf *out, const char *argument)
{
    if (argument[strspn(argument, "abcdefghijklmnopqrstuvwxyz|")]) return;
    for (; *argument; argument++)
        sk_buf_add_byte(out, *argument == '|' ? ' ' : (uint8_t)*argument);
}

static void add_command_names(sk_buf *out, const grammar *accepted, const char *separator)
{
    for (const command *const *c = accepted->commands; *c; c++)
        sk_buf_printf(out, "%s%s", c == accepted->commands ? "" : separator, (*c)->name);
}

static void add_option_names(sk_buf *out, const option_spec *specs)
{
    for (; specs && specs->name; specs++)
        if (specs->help) sk_buf_printf(out, " --%s", specs->name);
}

static void add_value_cases(sk_buf *out, const char *command_name, const option_spec *specs)
{
    for (; specs && specs->name; specs++) {
        if (!specs->argument) continue;
        sk_buf_printf(out, "    %s,--%s) words='", command_name, specs->name);
        add_choices(out, specs->argument);
        sk_buf_add_str(out, "' ;;\n");
    }
}

static void add_command_cases(sk_buf *out, const grammar *accepted, const command *c)
{
    add_value_cases(out, c->name, c->options);
    sk_buf_printf(out, "    %s,*) words='", c->name);
    add_choices(out, c->operands);
    sk_buf_add_str(out, "' options='");
    add_option_names(out, c->options);
    add_option_names(out, accepted->options);
    sk_buf_add_str(out, "' ;;\n");
}

static void add_command_search(sk_buf *out, const grammar *accepted)
{
    sk_buf_add_str(out, "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
                        "        case ${COMP_WORDS[i - 1]} in =");
    for (const option_spec *spec = accepted->options; spec->name; spec++)
        if (spec->argument) sk_buf_printf(out, " | --%s", spec->name);
    sk_buf_add_str(out, ") continue ;; esac\n        case ${COMP_WORDS[i]} in ");
    add_command_names(out, accepted, " | ");
    sk_buf_add_str(out, ")\n            command=${COMP_WORDS[i]}\n            break\n"
                        "            ;;\n        esac\n    done\n");
}

void bash_completion_write(sk_buf *out, const grammar *accepted)
{
    sk_buf_add_str(out, "# Written by `sidekey generate bash`.\n_sidekey() {\n"
                        "    local word=$2 previous=$3 command='' words options='' i\n"
                        "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n");
    add_command_search(out, accepted);
    sk_buf_add_str(out, "    case $command,$previous in\n");
    add_value_cases(out, "*", accepted->options);
    for (const command *const *c = accepted->commands; *c; c++)
        add_command_cases(out, accepted, *c);
    sk_buf_add_str(out, "    *) words='help ");
    add_command_names(out, accepted, " ");
    sk_buf_add_str(out, "' options='");
    add_option_names(out, accepted->options);
    sk_buf_add_str(out, "' ;;\n    esac\n"
                        "    [[ $word != -* ]] || words=$options\n"
                        "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                        "}\ncomplete -o default -F _sidekey sidekey\n");
}
