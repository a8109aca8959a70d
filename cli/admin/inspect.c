/* sidekey inspect: prints the CREATE TABLE that the library proposes for an HBase table. */
#include <stdlib.h>

#include "command.h"
#include "quantities.h"

static sk_status run_inspect(session *s, const arguments *args, sk_error *err)
{
    uint64_t rows;
    char *statement;
    SK_TRY(option_count(&rows, args, "rows", err));
    SK_TRY(session_open(s, STORE_MUST_EXIST, err));
    SK_TRY(sidekey_inspect(&statement, s->db, args->operands[0], rows, err));
    sk_buf_add_str(&s->console.out, statement);
    free(statement);
    return SIDEKEY_OK;
}

const command inspect_command = {
    .name = "inspect",
    .operands = "HBASE_TABLE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "propose a definition for an existing HBase table",
    .description =
        "Samples an HBase table that other code wrote, and prints a CREATE TABLE that adopts\n"
        "it. Comments say what was seen, and where the bytes allow several readings. Nothing\n"
        "is changed: check the statement, then pass it to sidekey sql.",
    .options = (const option_spec[]){{"rows", "N", "the most rows to sample (default: 2000)"}, {0}},
    .examples = "sidekey --store hbase+zk://zk1:2181/hbase inspect prod:orders > orders.sql\n"
                "sidekey --store hbase+zk://zk1:2181/hbase sql < orders.sql",
    .run = run_inspect,
};
