"""Troubles are staged, and `status`, `why` or EXPLAIN ANALYZE must name each."""

import csv
import json
import re
import time
import urllib.request
from datetime import UTC, datetime
from typing import Any

import pytest

from diagnosis import apply_fix, await_warning, warnings
from harness import PATIENCE, Sidekey, wait_until
from java_client import JavaClient
from test_checks import findings, tamper

ODD = """-it's "odd"; $(x)"""
QUOTED = '"' + ODD.replace('"', '""') + '"'


def seconds(text: str) -> float:
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def test_use_and_verifies_are_remembered(shop: Sidekey) -> None:
    began = int(time.time()) - 1
    query = "SELECT amount FROM orders WHERE user_id = 'u1'"
    assert shop.index("idx_user_order")["last_verify"] is None
    shop.sql(f"EXPLAIN {query}")
    shop.ok("verify", "orders")
    shop.ok("why", "orders", "user_id = 'u1'")
    unused = warnings(shop, "unused")
    assert unused.keys() == {"idx_user_order", "idx_status_order"}
    assert unused["idx_user_order"]["fix"] == "DROP INDEX idx_user_order"

    wait_until(lambda: shop.sql(query) and shop.index("idx_user_order")["last_used"])
    index = shop.index("idx_user_order")
    assert began <= seconds(index["last_used"]) <= time.time()
    assert began <= seconds(index["last_verify"]) <= time.time() and index["faults"] == 0
    assert warnings(shop, "unused").keys() == {"idx_status_order"}


@pytest.mark.embedded
def test_every_format_has_the_same_facts(shop: Sidekey) -> None:
    index = shop.index("idx_user_order")
    assert (index["pending"], index["amplification"], index["regions"]) == (0, 1, [])
    result = shop.ok("status", "--check")
    [row] = [r for r in csv.DictReader(result.out.splitlines()) if r["index"] == index["index"]]
    assert row == {name: "" if index[name] is None else str(index[name]) for name in row}
    assert index.keys() - row.keys() == {"warnings", "regions"}
    [warning] = index["warnings"]
    assert f"note (unused): {warning['message']}\n    sql: {warning['fix']}\n" in result.err
    text = shop.ok("status", "--format=table").out
    assert "amplification" in text and "lag_ms" not in text and "Servers" not in text
    assert "not 'boredom'" in shop.fails("status", "--ignore", "boredom")


@pytest.mark.embedded
def test_an_index_that_is_long_unused(shop: Sidekey, store: str) -> None:
    shop.sql("SELECT amount FROM orders WHERE user_id = 'u1'")
    with open(f"{store}/uses", "r+b") as uses:
        uses.seek(-7, 2)
        uses.write(int((time.time() - 30.5 * 86400) * 1000).to_bytes(7))
    result = shop.run("status", "--check")
    assert result.status == 1
    assert "warning (unused): Index idx_user_order is unused" in result.err
    assert "for 30 days" in result.err


@pytest.mark.embedded
def test_a_sixth_index(sidekey: Sidekey) -> None:
    sidekey.sql("CREATE TABLE t (k INT PRIMARY KEY, a INT, b INT, c INT, d INT, e INT, f INT)")
    sidekey.sql(f"CREATE INDEX {QUOTED} ON t (a)")
    sidekey.sql(";".join(f"CREATE INDEX by_{name} ON t ({name})" for name in "bcde"))
    sidekey.ok("status", "--check")
    sidekey.sql("CREATE INDEX by_f ON t (f)")
    sidekey.sql(";".join(f"SELECT k FROM t WHERE {name} = 1" for name in "bcdef"))

    result = sidekey.run("status", "--check")
    assert result.status == 1 and "Table t has 6 indexes" in result.err
    assert "6 indexes" not in sidekey.ok("status", "--check", "--ignore=too_many_indexes").err
    apply_fix(sidekey, warnings(sidekey, "too_many_indexes")["t"])
    assert not sidekey.index(ODD)
    assert sidekey.ok("status", "--check").err == ""


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("first", "second", "redundant"),
    [
        ("(a)", "(a, b)", "first"),
        ("(a, b DESC, c)", "(a DESC, b)", "second"),
        ("(a)", "(a)", "second"),
        ("(a) INCLUDE (b)", "(a, c) INCLUDE (b)", "first"),
        ("(a) WHERE a > 5", "(a) WHERE a > 1", "first"),
        ("(a) INCLUDE (b)", "(a, c)", None),
        ("(a, b)", "(a, b DESC)", None),
        ("(a, b)", "(b, a)", None),
        ("(a)", "(a, b) WHERE c = 1", None),
        ("(a) WHERE c > 1", "(a, b)", None),
    ],
)
def test_redundant_indexes(sidekey: Sidekey, first: str, second: str, redundant: str) -> None:
    sidekey.sql(
        f"""CREATE TABLE t (k INT PRIMARY KEY, a INT, b INT, c INT);
            CREATE INDEX first ON t {first}; CREATE INDEX second ON t {second}"""
    )
    fixes = [warning["fix"] for warning in warnings(sidekey, "redundant").values()]
    assert fixes == ([f"DROP INDEX {redundant}"] if redundant else [])


@pytest.mark.embedded
def test_a_suggested_command_runs_as_it_is(shop: Sidekey) -> None:
    shop.sql(f"CREATE INDEX {QUOTED} ON orders (amount); ALTER INDEX {QUOTED} DISABLE")
    assert shop.run("status", "--check").status == 1
    apply_fix(shop, warnings(shop, "not_ready")[ODD])
    assert shop.index(ODD)["state"] == "ready"


@pytest.mark.embedded
def test_why_with_a_condition(sidekey: Sidekey, store: str) -> None:
    sidekey.sql(
        """CREATE TABLE t (k TEXT PRIMARY KEY, u INT, m INT) WITH (encoding = 'text');
           CREATE INDEX by_u ON t (u) INCLUDE (m) WITH (buckets = 4);
           CREATE INDEX by_m ON t (m DESC, u);
           INSERT INTO t VALUES ('a', 11111111, 1), ('b', 2, 22222222), ('c', 2, 3), ('u = x', 3, 4)"""
    )
    tamper(store, b"11111111", b"11111112")
    tamper(store, b"22222222", b"22222223")

    def why(condition: str) -> list[str]:
        result = sidekey.run("why", "t", condition)
        assert result.status == bool(findings(result.out)), result
        return [" ".join(finding) for finding in findings(result.out)]

    assert why("u = 11111111") == ["orphan by_u a"]
    assert why("u = 11111112") == ["missing by_m a", "missing by_u a"]
    assert why("u = 2") == ["missing by_m b", "stale by_u b"]
    assert why("m > 100 AND u IN (2, 5)") == ["missing by_m b", "orphan by_m b", "stale by_u b"]
    assert why("m < 100 AND u = 3") == why("k = 'c'") == why("u = 1 AND u = 2") == []
    assert sidekey.run("why", "t", "--where", "u = 2").err.startswith(
        "2 rows meet the condition. Found 2 faults (1 missing, 0 orphans, 1 stale)."
    )

    assert "Row u = x and its index entries agree" in sidekey.ok("why", "t", "u = x").err
    assert "Nor is that a condition" in sidekey.ok("why", "t", "v = 1").err
    assert "syntax error" in sidekey.fails("why", "t", "--where", "u = 1; DROP TABLE t")
    assert "one row KEY or one CONDITION" in sidekey.fails("why", "t")


@pytest.mark.embedded
def test_a_slow_lookup_phase(sidekey: Sidekey) -> None:
    sidekey.sql(
        """CREATE TABLE t (k INT PRIMARY KEY, n INT, "the note" TEXT);
           WITH RECURSIVE c (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM c WHERE i < 3000)
           INSERT INTO t SELECT i, i * 7919 % 3000, 'note' FROM c;
           CREATE INDEX by_n ON t (n)"""
    )

    def advice() -> str:
        query = 'EXPLAIN ANALYZE SELECT "the note" FROM t WHERE n >= 0'
        return sidekey.records("sql", query)[0]["advice"] or ""

    def is_named() -> bool:  # a pause of the machine in the scan would hide it
        said = advice()
        assert not said or said.endswith('INCLUDE ("the note") in index by_n would spare it')
        return said.startswith("slow lookup phase")

    wait_until(is_named)
    sidekey.sql('DROP INDEX by_n; CREATE INDEX by_n ON t (n) INCLUDE ("the note")')
    assert advice() == ""


# ---- On HBase ------------------------------------------------------------------------------------


@pytest.mark.hbase
def test_a_deleted_entry_and_an_orphan(sidekey: Sidekey, java: JavaClient, namespace: str) -> None:
    java("create", f"{namespace}:t", "encoding=FAST_DIFF")
    java("fill", f"{namespace}:t", "50", "groups=5")
    sidekey.sql(
        """CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, g TEXT);
           CREATE INDEX by_g ON t (g) INCLUDE (n) WITH (buckets = 1)"""
    )
    entries = java.index_table(namespace, "by_g")
    stored = java.cells("scan", entries, "key=hex")
    keys = {bytes.fromhex(key)[-10:].decode(): key for key in stored}
    model, planted_at = keys["r000000007"], 1_700_000_000_000
    java("delete", entries, f"hex:{keys['r000000002']}")
    java("put", entries, f"hex:{model}78", f"e:=hex:{stored[model]['e:']}", f"time={planted_at}")

    result = sidekey.run("why", "t", "g = 'g2'", "--format=json")
    found = {row["verdict"]: row for row in json.loads(result.out)}
    assert result.status == 1 and result.out.count("verdict") == 2
    [written] = {line.split()[2] for line in java("get", f"{namespace}:t", "r000000002")}
    assert found["missing"]["row_key"] == "r000000002"
    assert round(seconds(found["missing"]["since"]) * 1000) == int(written)
    assert found["orphan"]["row_key"] == "r000000007x"
    assert "10 rows meet" in result.err and "the earliest since 2023-11-14 22:13:20" in result.err
    sidekey.ok("why", "t", "g = 'g3'")

    assert sidekey.run("verify", "t").status == 1
    faults = warnings(sidekey, "faults")["by_g"]
    assert faults["level"] == "critical" and "1 missing, 1 orphan" in faults["message"]
    apply_fix(sidekey, faults)
    sidekey.ok("why", "t", "g = 'g2'")
    assert warnings(sidekey, "faults")["by_g"]["level"] == "note"

    # What writers leave when they die between announcing and committing.
    java("batch", entries, *(f"| put hex:{model}{i:02x} e:=\\x01 time=5" for i in range(50)))
    pending = await_warning(sidekey, "pending", "by_g")
    assert re.search(r" 5\d% pending entries in a sample of 10\d", pending["message"])

    blocks = await_warning(sidekey, "block_encoding", "t")
    assert blocks["level"] == "warning" and "FAST_DIFF" in blocks["message"]
    assert blocks["fix"] == (
        f"alter '{namespace}:t', {{NAME => 'd', DATA_BLOCK_ENCODING => 'ROW_INDEX_V1'}}; "
        f"major_compact '{namespace}:t'"
    )


def coprocessor_metrics(servers: list[dict[str, Any]]) -> dict[str, float]:
    """Summed over the servers, which publish them with some delay."""
    bean = "RegionServer,sub=Coprocessor.Region.CP_sidekey.hbase.IndexObserver"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    sums: dict[str, float] = {}
    for server in servers:
        url = f"{server['url']}/jmx?qry=Hadoop:service=HBase,name={bean}"
        with direct.open(url, timeout=PATIENCE) as answer:
            for attributes in json.load(answer)["beans"]:
                for name, value in attributes.items():
                    if not isinstance(value, str):
                        sums[name] = sums.get(name, 0) + value
    return sums


@pytest.mark.hbase
def test_a_hot_index_region(coprocessed: Sidekey, java: JavaClient, namespace: str) -> None:
    sidekey, table = coprocessed, f"{namespace}:t"
    java("create", table)
    java("fill", table, "400")
    sidekey.sql(
        """CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, g TEXT);
           CREATE INDEX by_n ON t (n) WITH (buckets = 1, regions = 3, compression = 'GZ') -- rising
             INCLUDE (g) WHERE n >= 0"""
    )
    rows, status = 400, []

    def is_hot() -> bool:
        nonlocal rows, status
        java("fill", table, "1500", f"first={rows}")
        rows += 1500
        status = sidekey.records("status")
        return "hot_region" in (status[1]["troubles"] or "") and status[1]["amplification"]

    wait_until(is_hot)
    own, index = status
    assert [region["hot"] for region in index["regions"]][-2:] == [False, True]
    [warning] = [each for each in index["warnings"] if each["trouble"] == "hot_region"]
    assert f"hot region on {index['regions'][-1]['server']}" in warning["message"]
    assert "ON t (n) INCLUDE (g) WHERE n >= 0 WITH (buckets = " in warning["fix"]
    assert "salt = 'rowkey', maintenance = 'coprocessor', compression = 'GZ'" in warning["fix"]
    apply_fix(sidekey, warning)
    assert sidekey.uses("by_n_salted", "SELECT g FROM t WHERE n = 5")

    def has_servers() -> bool:
        servers = sidekey.records("status")[0]["servers"]
        facts = [each[name] for each in servers for name in ("cache_reads", "gc", "pauses")]
        return bool(facts) and None not in facts

    wait_until(has_servers)
    wait_until(lambda: coprocessor_metrics(own["servers"]).get("Settles", 0) >= rows - 400)
    counted = coprocessor_metrics(own["servers"])
    assert min(counted["Mutations"], counted["DurableEntries"]) >= rows - 400
    assert counted["AnnounceTime_num_ops"] > 0


@pytest.mark.hbase
@pytest.mark.slow
def test_a_local_index(coprocessed: Sidekey, java: JavaClient, namespace: str) -> None:
    sidekey, table = coprocessed, f"{namespace}:t"
    sidekey.sql(
        """CREATE TABLE t (k TEXT PRIMARY KEY, u TEXT FROM KEY split('_', 0), n INT);
           INSERT INTO t (k, n) VALUES ('ann_1', 1), ('ann_2', 2), ('bob_1', 1);
           CREATE LOCAL INDEX near ON t (u, n); CREATE INDEX far ON t (u, n)"""
    )
    index = sidekey.index("near")
    assert (index["state"], index["pending"], index["regions"]) == ("ready", 0, [])
    assert not warnings(sidekey, "redundant")
    for condition in ("u = 'ann'", "u IN ('ann', 'bob') AND n = 1", "u < 'b'", "n = 1"):
        assert "2 rows meet the condition. Found no faults" in sidekey.ok("why", "t", condition).err

    families = [line.split() for line in java("describe", table) if "sidekey.guest" in line]
    [guest] = {words[1] for words in families if words[0] == "family"}
    java("alter", table, f"families={guest}", "family.REPLICATION_SCOPE=1")
    fix = await_warning(sidekey, "replicated", "near")["fix"]
    assert fix == f"alter '{table}', {{NAME => '{guest}', REPLICATION_SCOPE => 0}}"

    # Following such advice leaves the indexes as they are.
    java("alter", table, f"families={guest}", "family.REPLICATION_SCOPE=0")
    java("alter", table, "families=d", "encoding=ROW_INDEX_V1")
    java("compact", table)
    assert not warnings(sidekey, "replicated") and not warnings(sidekey, "not_ready")


@pytest.mark.hbase
@pytest.mark.slow
def test_rates_over_a_while_and_store_files(
    sidekey: Sidekey, java: JavaClient, namespace: str
) -> None:
    table = f"{namespace}:t"
    java("create", table, "table.COMPACTION_ENABLED=false")
    sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, g TEXT)")
    for _ in range(10):
        java("fill", table, "100")
        java("flush", table)
    warning = await_warning(sidekey, "store_files", "t")
    assert "10 store files" in warning["message"] and warning["fix"] == f"major_compact '{table}'"
    assert sidekey.records("status")[0]["writes_per_s"] > 0
    wait_until(lambda: sidekey.records("status", "--over=2")[0]["writes_per_s"] == 0)
