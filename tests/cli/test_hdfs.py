"""HBase on HDFS. test_spark.py has the short case."""

from pathlib import Path

import pytest

from hadoop import NAMESPACE, hbase_on_hdfs
from harness import finish, wait_until
from java_client import JavaClient
from nodes import control
from oracle import GROUPS, Storm, Subject
from workload import key_of

pytestmark = [pytest.mark.hbase, pytest.mark.slow]

FOLDER = "/apps/side key+%41&索引"
ROWS = 30_000  # enough for a file


def puts(java: JavaClient, table: str) -> int:
    return int(java("requests", table)[0].split()[1])


def test_installs_and_builds_follow_the_active_name_node(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    with hbase_on_hdfs(tmp_path, 0) as (hdfs, sidekey, java):
        denied = sidekey.fails("install", "--to", "hdfs://ha/hbase/sidekey")
        assert "Permission denied: user=builder" in denied
        for _ in range(2):
            sidekey.ok("install", "--to", f"hdfs://ha{FOLDER}")
        installed = hdfs.listing(FOLDER)
        assert list(installed.values()) == [("-rw-r--r--", "builder")]

        assert "the jar is there" in sidekey.ok("doctor").out

        t = Subject(sidekey, java, NAMESPACE)
        t.do(f"fill {ROWS} {GROUPS}")
        hdfs("kill", "nn2")
        stuck = sidekey.fails("--timeout=2", "upgrade")
        assert "HDFS ha: it was unavailable for 2000 ms" in stuck
        upgrade = sidekey.start("--timeout=280", "upgrade")
        hdfs("promote", "nn1")
        assert finish(upgrade).status == 0

        built = sidekey.ok("sql", "CREATE INDEX by_g ON t (g) INCLUDE (n)")
        assert "with puts" not in built.err and puts(java, t.index_table("by_g")) < 10, built.err
        assert hdfs.listing(FOLDER, "/hbase/staging") == installed
        t.indexes.append("by_g")
        t.check()

        with monkeypatch.context() as patch:
            patch.setenv("HADOOP_CONF_DIR", str(tmp_path))
            built = sidekey.ok("build", "by_g")
        assert "with puts" in built.err and "set HADOOP_CONF_DIR" in built.err, built.err
        t.verify()

        [jar] = installed
        (other := tmp_path / "other").write_text("PK")
        hdfs("dfs", "-appendToFile", str(other), jar)
        assert "is not the jar that its name says" in sidekey.fails("install")


def test_a_server_that_comes_back_from_the_dead_corrupts_no_index(tmp_path: Path) -> None:
    """It wakes in the midst of writes whose rows another server has changed since."""
    rows = 200
    with hbase_on_hdfs(tmp_path, 2) as (_, sidekey, java):
        sidekey.ok("install", "--to", "hdfs:///sidekey")
        t = Subject(sidekey, java, NAMESPACE, *range(50, rows, 50))
        t.do(f"fill {rows} {GROUPS}")
        t.create("by_g", "by_s", "partial")
        port = t.do("regions")[0].split()[2]  # that of the first 50 rows, of which one is hot
        node = f"rs{java('servers').index(port) + 1}"
        its_rows = ", ".join(f"'{key_of(n)}'" for n in range(50))
        update = f"UPDATE t SET g = 'g3', n = 7 WHERE k IN ({its_rows})"
        with Storm(t, rows, "pause=2") as storm:
            storm.advance(30)
            control("pause", node)
            wait_until(lambda: port not in java("servers"))
            wait_until(lambda: sidekey.run("--timeout=20", "sql", update).status == 0)
            log = tmp_path / "hbase" / f"{node}.log"
            control("resume", node)
            wait_until(lambda: "ABORTING region server" in log.read_text())
            storm.advance(30)
        t.check()
        t.verify()
        t.everywhere("compact")
        t.check()
        t.verify()
