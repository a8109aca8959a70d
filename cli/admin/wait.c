/* sidekey wait: returns once a table's asynchronous indexes have caught up. */
#include "command.h"

static sk_status run_wait(session *s, const arguments *args, sk_error *err)
{
    SK_TRY(session_open(s, STORE_MUST_EXIST, err));
    return sidekey_wait(s->db, args->operands[0], 0, err);
}

const command wait_command = {
    .name = "wait",
    .operands = "TABLE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "return once asynchronous indexes hold all earlier writes",
    .description =
        "Returns once the asynchronous indexes of TABLE hold every write that was acknowledged\n"
        "before, and at once if it has none. After --timeout it fails, and names the cause.",
    .examples = "sidekey --store hbase+zk://zk1:2181/hbase wait orders --timeout 10",
    .run = run_wait,
};
