"""Builds and verifies on Spark. $SIDEKEY_SPARK_ROWS is the size of the large one."""

import json
import os
from pathlib import Path

import pytest

from daemons import Daemons
from hadoop import NAMESPACE, hbase_on_hdfs
from harness import Sidekey
from java_client import JavaClient
from oracle import GROUPS, Subject
from spark import Job, counts, submit
from workload import key_of

pytestmark = pytest.mark.hbase

REGIONS = 8
STORMY_ROWS = 400
LOAD_ROWS = 250_000  # that fit the Java client's memory
MANY_GROUPS = 50
FIRST_MAP = r"Finished task .* in stage 0\.0 .*\(executor (\d+)\)"


def scan_stormy(t: Subject, rows: int) -> dict[str, dict[str, str]]:
    scan = ("scan", t.table, "as=string", "d:n=long")
    below, above = f"to={key_of(STORMY_ROWS)}", f"from={key_of(rows)}"
    return t.java.cells(*scan, below) | t.java.cells(*scan, above)


def check_groups(t: Subject, rows: int) -> None:
    """Compares a few groups with what was filled in, and with a scan of where the storm was. A row
    in which a cell expires meanwhile is left out."""
    for group in (0, 1, 2, 3, 4, MANY_GROUPS - 1):
        query = f"SELECT k, n FROM t WHERE g = 'g{group}'"
        assert t.sidekey.uses("by_g", query)
        before, got, after = scan_stormy(t, rows), t.sidekey.rows(query), scan_stormy(t, rows)
        expiring = {k for k in before | after if before.get(k) != after.get(k)}
        wanted = [[key_of(n), str(n)] for n in range(STORMY_ROWS + group, rows, MANY_GROUPS)]
        wanted += [[k, c.get("d:n", "")] for k, c in after.items() if c.get("d:g") == f"g{group}"]
        got, wanted = (sorted(r for r in some if r[0] not in expiring) for some in (got, wanted))
        assert got == wanted


def build_through_upheavals(t: Subject, folder: Path, rows: int) -> None:
    t.do(f"storm {STORMY_ROWS} threads=2 pause=50")
    statement = "CREATE INDEX by_g ON t (g) INCLUDE (n) WITH (buckets = 2, salt = 'rowkey')"
    with Job(t.sidekey, folder, "sql", statement) as job:
        job.kill_executor(job.expect(FIRST_MAP)[1])  # its output is lost with it
        t.do("split", key_of(rows - rows // REGIONS // 2))
        t.java("split", t.index_table("by_g"), r"\x00\x01g3")
        t.java("advance", "5")
        assert t.states() == {"building"}
        result = job.finish()
    t.java("calm")
    assert result.status == 0 and "Lost executor" in result.err, result.err
    assert "is built with puts" not in result.err, result.err
    assert int(t.java("requests", t.index_table("by_g"))[0].split()[1]) < rows / 3
    check_groups(t, rows)


@pytest.mark.parametrize(
    ("rows", "servers"),
    [
        pytest.param(48_000, 0, id="small"),
        pytest.param(
            int(os.environ.get("SIDEKEY_SPARK_ROWS", "10000000")),
            2,
            id="large",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_build_on_hdfs_survives_a_lost_executor_and_splits(
    tmp_path: Path, rows: int, servers: int
) -> None:
    with hbase_on_hdfs(tmp_path, servers, "zookeeper.session.timeout=90000") as (
        hdfs,
        sidekey,
        java,
    ):
        sidekey.ok("install", "--to", "hdfs:///sidekey")
        t = Subject(sidekey, java, NAMESPACE, *(rows * i // REGIONS for i in range(1, REGIONS)))
        for first in range(0, rows, LOAD_ROWS):
            count, way = min(LOAD_ROWS, rows - first), "load" if rows > LOAD_ROWS else "fill"
            t.do(f"{way} {count} first={first} groups={MANY_GROUPS}")
        build_through_upheavals(t, tmp_path, rows)
        [jar] = hdfs.listing("/sidekey", "/hbase/staging")
        assert jar.endswith(".jar")
        if servers:
            result = submit(sidekey, tmp_path, "verify", "t")
            assert result.status == 0 and "t is clean" in result.err, result.err
            assert counts(result)["entries"] > rows - STORMY_ROWS
        else:
            t.verify()


@pytest.mark.slow
def test_verify_finds_and_repairs_what_the_command_does(
    sidekey: Sidekey, java: JavaClient, namespace: str, tmp_path: Path
) -> None:
    t = Subject(sidekey, java, namespace, 100, 200)
    t.do(f"fill 300 {GROUPS}")
    t.create("by_g", "partial")  # in client mode, which misses what follows
    t.do(f"fill 100 first=250 shift=1 {GROUPS}")
    t.do(f"batch | delete {key_of(3)} | put {key_of(5)} d:n=long:-5 | put {key_of(6)} d:c=x")
    wanted = json.loads(sidekey.run("verify", "t", "--all", "--format=json").out)
    for finding in wanted:
        del finding["since"]

    result = submit(sidekey, tmp_path, "verify", "t")
    assert result.status == 1 and "t has faults" in result.err, result.err
    listed = [json.loads(line) for line in result.out.splitlines()]
    assert all(finding in wanted for finding in listed)
    assert {finding["verdict"] for finding in listed} == {f["verdict"] for f in wanted}
    found = counts(result)
    assert (found["rows"], found["indexes"], found["bad_values"]) == (349, 2, 1)
    for name, verdict in (("missing", "missing"), ("orphans", "orphan"), ("stale", "stale")):
        assert found[name] == sum(finding["verdict"] == verdict for finding in wanted) > 0

    result = submit(sidekey, tmp_path, "verify", "t", "--repair")
    assert result.status == 0 and counts(result)["repaired"] == len(wanted) - 1, result.err
    assert "t is clean" in sidekey.ok("verify", "t").err


@pytest.mark.slow
def test_a_cancelled_build_stops_and_resumes(
    coprocessed: Sidekey, java: JavaClient, namespace: str, tmp_path: Path, daemons: Daemons
) -> None:
    t = Subject(coprocessed, java, namespace, *range(2000, 40_000, 2000))
    t.do(f"fill 40000 {GROUPS}")
    daemons.start(coprocessed)
    statement = "CREATE INDEX by_g ON t (g) WITH (maintenance = 'async', regions = 1)"
    with Job(coprocessed, tmp_path, "sql", statement) as job:
        job.expect(FIRST_MAP)
        coprocessed.ok("build", "--cancel", "by_g")
        result = job.finish()
    assert result.status == 2 and "was cancelled" in result.err, result.err
    assert t.states() == {"building"}

    result = submit(coprocessed, tmp_path, "build", "by_g")
    assert result.status == 0 and "Index by_g is ready" in result.err, result.err
    assert "is built with puts" not in result.err, result.err
    t.do(f"put {key_of(0)} d:g=g1")
    coprocessed.ok("wait", "t")
    query = "SELECT count(*) FROM t WHERE g = 'g1'"
    assert coprocessed.uses("by_g", query) and coprocessed.value(query) == "8001"
    assert java("count", next(n for n in java("tables", namespace) if n.endswith("_trail"))) == [
        "40000"
    ]
    t.verify()


@pytest.mark.slow
def test_mistakes_are_named(sidekey: Sidekey, tmp_path: Path) -> None:
    sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY)")
    for store, words, cause in (
        (sidekey, ["verify"], "expected a command and its one operand"),
        (sidekey, ["build", "by_g", "--rate=5"], "unknown option --rate"),
        (sidekey, ["sql", "DROP TABLE t"], "Spark runs one CREATE INDEX"),
        (Sidekey(str(tmp_path / "shop")), ["verify", "t"], "Spark is for HBase"),
    ):
        result = submit(store, tmp_path, *words)
        assert result.status == 2 and f"sidekey: {cause}" in result.err, result.err
    assert sidekey.count("t") == 0


@pytest.mark.slow
def test_a_local_index_is_loaded_among_its_rows(tmp_path: Path) -> None:
    with hbase_on_hdfs(tmp_path, 0) as (_, sidekey, java):
        sidekey.ok("install", "--to", "hdfs:///sidekey")
        java("create", f"{NAMESPACE}:t", f"splits={key_of(20_000)[:8]}")
        java("fill", f"{NAMESPACE}:t", "40000", GROUPS)
        sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, u TEXT FROM KEY slice(0, 8), g TEXT)")
        result = submit(sidekey, tmp_path, "sql", "CREATE LOCAL INDEX by_g ON t (u, g)")
        assert result.status == 0 and "with puts" not in result.err, result.err
        query = f"SELECT k FROM t WHERE u = '{key_of(30_000)[:8]}' AND g = 'g1' ORDER BY k"
        assert sidekey.uses("by_g", query)
        assert sidekey.rows(query) == [[key_of(n)] for n in range(30_001, 30_100, 5)]
        assert "40,000 rows and 40,000 entries" in sidekey.ok("verify", "t").err
