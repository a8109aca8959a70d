/* sidekey build: finishes or redoes the build of an index. */
#include "command.h"

static sk_status run_build(session *s, const arguments *args, sk_error *err)
{
    const char *index = args->operands[0];
    SK_TRY(session_open(s, STORE_MUST_EXIST, err));
    SK_TRY(sidekey_build(s->db, index, err));
    sk_buf_printf(&s->summary, "Index %s is ready.", index);
    return SIDEKEY_OK;
}

const command build_command = {
    .name = "build",
    .operands = "INDEX",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "resume or redo the build of an index",
    .description = "Finishes an index whose build was stopped, or builds a ready one afresh.\n"
                   "Until it is ready, queries are answered without it.",
    .examples = "sidekey --store shop build idx_user_order",
    .run = run_build,
};
