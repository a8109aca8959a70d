/* sidekey build: finishes, redoes or cancels the build of an index. */
#include "admin/detach.h"
#include "command.h"

static sk_status cancel(session *s, const char *index, sk_error *err)
{
    SK_TRY(sidekey_cancel_build(s->db, index, err));
    sk_buf_printf(&s->summary,
                  "The build of %s stops at its next checkpoint. To resume it: sidekey build %s",
                  index, index);
    return SIDEKEY_OK;
}

static sk_status run_build(session *s, const arguments *args, sk_error *err)
{
    const char *index = args->operands[0];
    bool cancels = option_value(args, "cancel"), detaches = option_value(args, "detach");
    if (cancels && detaches)
        return sk_fail(err, SIDEKEY_INVALID, "give --cancel or --detach, not both");
    if (!cancels && option_value(args, "background")) {
        SK_TRY(detach_run(s, index, err));
    } else {
        SK_TRY(session_open(s, STORE_MUST_EXIST, err));
        if (cancels) return cancel(s, index, err);
        if (detaches && session_is_on_hbase(s)) return detach_build(s, index, err);
        SK_TRY(sidekey_build(s->db, index, err));
    }
    sk_buf_printf(&s->summary, "Index %s is ready.", index);
    return SIDEKEY_OK;
}

const command build_command = {
    .name = "build",
    .operands = "INDEX",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "resume, redo or cancel the build of an index",
    .description =
        "Finishes an index whose build was stopped, or builds any other afresh. Until it is\n"
        "ready, queries are answered without it. On HBase, writers go on meanwhile, and a\n"
        "build resumes from its last checkpoint, taking over from any other process.",
    .options =
        (const option_spec[]){
            RATE_OPTION,
            {"detach", NULL,
             "on HBase, go on in the background, with messages in\n"
             "~/.sidekey_builds.log or $SIDEKEY_BUILD_LOG"},
            {"cancel", NULL, "on HBase, stop the build, wherever it is running"},
            {"background", NULL, NULL},
            {0},
        },
    .examples = "sidekey --store shop build idx_user_order\n"
                "sidekey --store hbase+zk://zk1:2181/hbase build by_user --rate 5000 --detach",
    .run = run_build,
};
