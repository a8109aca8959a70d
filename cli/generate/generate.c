/* sidekey generate. The build runs it for the files that it installs. */
#include "generate/generate.h"

static sk_status run_generate(session *s, const arguments *args, sk_error *err)
{
    const char *what = args->operands[0];
    if (strcmp(what, "man") == 0)
        man_page_write(&s->console.out, args->accepted);
    else if (strcmp(what, "bash") == 0)
        bash_completion_write(&s->console.out, args->accepted);
    else
        return sk_fail(err, SIDEKEY_INVALID, "generate takes man or bash, not '%s'", what);
    return SIDEKEY_OK;
}

const command generate_command = {
    .name = "generate",
    .operands = "man|bash",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "print the man page, or the completion for bash",
    .description = "Prints this program's man page, or its completion for bash. An installation\n"
                   "has both already.",
    .examples = "sidekey generate man | man -l -\n"
                "source <(sidekey generate bash)",
    .run = run_generate,
};
