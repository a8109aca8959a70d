"""The command while regions move and split, and servers and processes die."""

import random
import re
from pathlib import Path

import pytest

from harness import Sidekey, finish, wait_until
from java_client import JavaClient
from nodes import Cluster
from workload import Connection, Fill, OutcomeUnknown, Workload, key_of

pytestmark = pytest.mark.hbase

SERVERS = ["rs1", "rs2"]
LONGEST_PAUSE = 10  # seconds; a server that is paused for much longer aborts


class Counter:
    """Adds to one row from a process of its own. Others do too, so when a server dies under an
    increment, their writes may wipe out its trace before the process looks."""

    def __init__(self, workload: Workload, condition: str) -> None:
        self.sidekey, self.statement = workload.sidekey, f"UPDATE t SET n = n + 1 WHERE {condition}"
        self.connection = Connection(self.sidekey)
        self.acknowledged = self.unknown = 0
        workload.repeat(self.increment)

    def increment(self) -> None:
        try:
            self.connection(self.statement)
            self.acknowledged += 1
        except OutcomeUnknown:
            self.unknown += 1
            self.connection = Connection(self.sidekey)


def test_no_write_is_lost_and_no_row_is_wrong(
    sidekey: Sidekey, fill: Fill, java: JavaClient, namespace: str, cluster: Cluster
) -> None:
    rows, table = 4000, f"{namespace}:t"
    fill(rows)
    sidekey.sql(
        """CREATE INDEX by_g ON t (g) INCLUDE (n) WITH (buckets = 1, regions = 1);
           INSERT INTO t (k, n, g) VALUES ('counter', 0, 'counters')"""
    )
    index_table = java.index_table(namespace, "by_g")
    assert sidekey.uses("by_g", "SELECT * FROM t WHERE g = 'g7'")

    with Workload(sidekey, rows, writers=3) as workload:
        conditions = ("k = 'counter'", "k = 'counter'", "g = 'counters'")
        counters = [Counter(workload, condition) for condition in conditions]
        builder = sidekey.start("sql", "--rate=20", "CREATE INDEX by_n ON t (n) INCLUDE (g)")
        wait_until(lambda: re.match("[1-9]", sidekey.index("by_n").get("detail") or ""))

        # Splits come first: HBase may refuse for good to split a region that it has just recovered.
        entries = list(java.cells("scan", index_table, "key=hex"))
        for turn in range(2):
            java("split", table, key_of(rows // 8 + turn * rows // 2))
            workload.advance()
            java("split", index_table, f"hex:{entries[len(entries) * (turn + 1) // 3]}")
            workload.advance()

        for turn, server in enumerate(SERVERS):
            for regions in (
                [table],
                [index_table],
                [java.index_table(namespace, "by_n"), "hex:00"],
            ):
                java("move", *regions)
                workload.advance()
            for _ in range(10):
                workload.kill_writers()
            cluster.kill(server)
            workload.advance()
            cluster.heal()

            assert builder.poll() is None, finish(builder).err
            builder.kill()
            builder = sidekey.start("build", "by_n", *(["--rate=20"] if turn == 0 else []))
        assert finish(builder).err == "Index by_n is ready.\n"
        workload.advance()

    least = sum(counter.acknowledged for counter in counters)
    assert (
        least
        <= int(sidekey.value("SELECT n FROM t WHERE g = 'counters'"))
        <= least + sum(counter.unknown for counter in counters)
    )
    assert all(counter.unknown <= len(SERVERS) for counter in counters), "only a death leaves doubt"
    query = "SELECT k, n, g FROM t WHERE {} >= 0 ORDER BY k"
    assert sidekey.uses("by_n", query.format("n"))
    assert sidekey.rows(query.format("n")) == sidekey.rows(query.format("n + 0"))
    assert sidekey.ok("verify", "t").err.startswith("t is clean: ")


def test_only_definitions_need_the_master(sidekey: Sidekey, fill: Fill, cluster: Cluster) -> None:
    fill(1000)
    sidekey.sql("CREATE INDEX by_g ON t (g) INCLUDE (n)")
    create = "CREATE TABLE u (k INT PRIMARY KEY)"
    with Workload(sidekey, 1000) as workload:
        workload.advance()
        cluster.kill("master")
        workload.advance(30)
        sidekey.sql("INSERT INTO t (k, g) VALUES ('late', 'new')")
        query = "SELECT k FROM t WHERE g = 'new'"
        assert sidekey.uses("by_g", query) and sidekey.value(query) == "late"
        assert "master" in sidekey.fails("--timeout=1", "sql", create)
        assert sidekey.index("by_g")["state"] == "ready"
        assert "is clean" in sidekey.ok("verify", "t").err
        cluster.heal()
        workload.advance()
    sidekey.sql(create)


@pytest.mark.parametrize("fault", ["disabled", "silent"])
def test_a_load_that_breaks_off_says_what_it_did(
    sidekey: Sidekey, java: JavaClient, namespace: str, cluster: Cluster, tmp_path: Path, fault: str
) -> None:
    table, path, keys = f"{namespace}:t", tmp_path / "t.csv", list(range(200000))
    random.Random(1).shuffle(keys)
    path.write_text("k,line\n" + "".join(f"{k},{line}\n" for line, k in enumerate(keys, 2)))
    sidekey.sql("CREATE TABLE t (k INT PRIMARY KEY, line INT); CREATE INDEX i ON t (line)")
    load = sidekey.start("--timeout=1", "load", "t", path)
    wait_until(lambda: load.poll() is not None or sidekey.count("t") > 2500)
    if fault == "disabled":
        java("disable", table)
        result = finish(load)
        java("enable", table)
    else:
        for server in SERVERS:
            cluster.pause(server)
        load.wait(LONGEST_PAUSE)
        cluster.heal()
        result = finish(load)

    summary = re.search(
        r"Loaded ([\d,]+) rows into t, through line (\d+)"
        r"(?: and [\d,]+ of the rows on lines \d+ to (\d+))?"
        r"(?:, and perhaps more up to line (\d+))?\.",
        result.err,
    )
    assert result.status == 2 and summary, result.err
    loaded, through = int(summary[1].replace(",", "")), int(summary[2])
    lines = sorted(int(line) for [line] in sidekey.rows("SELECT line FROM t"))
    assert lines[: through - 1] == list(range(2, through + 1))
    assert lines[-1] <= int(summary[4] or summary[3] or through)
    assert len(lines) >= loaded if summary[4] else len(lines) == loaded
