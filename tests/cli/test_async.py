"""Asynchronous indexes: what reaches them, what waits for them, and how they are checked."""

import re
import time

import pytest

from daemons import Daemons
from harness import Sidekey, wait_until
from java_client import JavaClient
from lagging import Lagging, stuck
from oracle import GROUPS, Storm
from workload import key_of

pytestmark = pytest.mark.hbase


@pytest.fixture
def t(sidekey: Sidekey, java: JavaClient, namespace: str) -> Lagging:
    return Lagging(sidekey, java, namespace, 50)


def test_every_kind_of_write_arrives_and_stale_entries_go(t: Lagging, daemons: Daemons) -> None:
    t.serve(daemons)
    t.do(f"fill 100 {GROUPS}")
    t.create("by_g", "by_s")
    t.check()

    t.do(f"fill 100 first=20 shift=1 {GROUPS}")
    t.do(
        f"batch | delete {key_of(0)} | delete {key_of(1)} d:g | delete {key_of(2)} family=d"
        f" | increment {key_of(3)} d:n=5 | append {key_of(4)} d:g=x | put old v:s=s0 time=5"
    )
    t.do("put old v:s=s1 time=6")
    t.do("put aba d:g=g0 time=7")
    t.wait()
    t.do("delete old v:s versions=one time=6")  # exposes a value that is in no edit
    t.do("put aba d:g=g1 time=7")
    t.do("put aba d:g=g0 time=7")
    t.do("delete hidden time=200")
    t.do("put hidden d:g=g1 time=100")
    t.sidekey.sql("INSERT INTO t (k, g) VALUES ('own', 'g9')")
    assert t.keys("g9", "--wait") == ["own"]
    t.check()
    assert t.entries("by_g") == sum("d:g" in cells for cells in t.scan().values())
    assert t.entries("by_s") == 1
    t.verify()

    wait_until(lambda: t.sidekey.index("by_g")["lag_ms"] is not None)
    assert t.sidekey.index("by_g")["maintenance"] == "async"
    wait_until(lambda: "_sk_beacon" not in str(t.do("scan raw")))  # they expire at once

    written = t.java("scan", t.index_table("by_g"), "raw", "key=hex")
    t.do(f"batch | put {key_of(30)} d:other=1 x:pad=p | put {key_of(31)} v:s=s2")
    t.settle()
    assert t.java("scan", t.index_table("by_g"), "raw", "key=hex") == written


def test_without_a_daemon_an_index_lags_but_is_never_wrong(t: Lagging, daemons: Daemons) -> None:
    daemon = t.serve(daemons)
    daemon.stop()
    t.do(f"fill 10 {GROUPS}")
    notes = t.sidekey.ok("sql", "CREATE INDEX by_g ON t (g)").err
    assert "sidekey serve must run" in notes and "bulk loads and writes with SKIP_WAL" in notes
    t.indexes.append("by_g")
    t.check()

    t.do(f"batch | delete {key_of(0)} | put {key_of(5)} d:g=g1")
    t.sidekey.sql("INSERT INTO t (k, g) VALUES ('own', 'g0')")
    t.do("compact")
    assert t.keys("g0") == [] and t.entries("by_g") == 10
    for words in (["wait", "t"], ["sql", "--wait", "SELECT k FROM t WHERE g = 'g0'"]):
        assert stuck(t.sidekey, "no daemon is running", *words).status == 2
    assert stuck(t.sidekey, "cannot tell whether 2 absent", "verify", "t").status == 2
    wait_until(lambda: "pending" in stuck(t.sidekey, "no daemon is running", "why", "t", "own").out)
    assert "by_g lags: no daemon is running" in t.sidekey.ok("status").err

    daemon.start()
    t.verify()
    t.settle()
    assert t.keys("g0") == ["own"] and t.entries("by_g") == 10

    # What never reaches the log is a fault, which a repair mends.
    t.do("put unlogged d:g=g0 wal=skip")
    t.do(f"put {key_of(1)} d:g=g0 wal=skip")
    result = t.sidekey.run("verify", "t")
    assert result.status == 1 and result.out.count("missing") == 2, result
    why = t.sidekey.run("why", "t", "unlogged")
    assert why.status == 1 and "missing" in why.out
    t.sidekey.ok("verify", "t", "--repair")
    t.check()
    assert t.entries("by_g") == 11


def test_writes_through_a_build_a_move_a_split_and_a_kill(t: Lagging, daemons: Daemons) -> None:
    daemon = t.serve(daemons)
    t.do(f"fill 200 {GROUPS}")
    still = {key_of(n) for n in range(100, 200)}
    with Storm(t, 100, "overwrites", "threads=2") as storm:
        t.create("by_g")
        for upset in (lambda: t.do("move"), daemon.kill, lambda: t.do(f"split {key_of(20)}")):
            upset()
            storm.advance()
            t.check(still.__contains__)
        daemon.start()
        storm.advance()
    t.settle()
    t.verify()


@pytest.mark.slow
def test_rows_written_one_column_at_a_time(t: Lagging, daemons: Daemons) -> None:
    t.serve(daemons)
    t.serve(daemons)
    t.create("by_s", "partial")
    for first in range(0, 10_000, 500):
        for cell in ("v:s=s1", "d:n=long:2", "d:g=g3"):
            t.do("batch" + "".join(f" | put {key_of(first + n)} {cell}" for n in range(500)))
    t.settle()
    assert t.entries("by_s") == t.entries("partial") == 10_000


@pytest.mark.slow
def test_cells_that_expire(t: Lagging, daemons: Daemons) -> None:
    t.serve(daemons)
    t.create("by_e")
    assert t.replicated() == {"d", "v", "e", "x"}  # any cell makes a row, whose e is NULL
    now = int(time.time() * 1000)
    t.do("put bare x:pad=p")
    t.do(f"put future e:e=e1 time={now * 1000}")
    t.do("put brief x:pad=p")
    t.do(f"put brief e:e=e1 time={now - 3_595_000}")
    t.settle()
    wait_until(lambda: "e:e" not in t.scan()["brief"])
    t.check()
    assert ["brief"] in t.sidekey.rows("SELECT k FROM t WHERE e IS NULL")
    t.verify()


@pytest.mark.slow
def test_all_three_modes_on_one_table(
    coprocessed: Sidekey, java: JavaClient, namespace: str, daemons: Daemons
) -> None:
    daemons.start(coprocessed)
    coprocessed.sql(
        """CREATE TABLE t (k TEXT PRIMARY KEY, a INT, b INT, c INT);
           CREATE INDEX by_a ON t (a) WITH (nulls = 'keep');
           CREATE INDEX by_b ON t (b) WITH (maintenance = 'async');
           CREATE INDEX by_c ON t (c) WITH (maintenance = 'client');
           INSERT INTO t VALUES ('x', 1, 1, 1), ('y', 1, 1, 1), ('z', 1, 1, 1);
           UPDATE t SET a = 2, b = 2, c = 2 WHERE k = 'y';
           DELETE FROM t WHERE k = 'z'"""
    )
    for column in "abc":
        query = f"SELECT k FROM t WHERE {column} > 0 ORDER BY {column} DESC"
        assert coprocessed.uses(f"by_{column}", query)
        assert coprocessed.sql(query, "--wait") == "k\ny\nx\n"
    assert java("count", java.index_table(namespace, "by_a")) == ["2"]
    assert "t is clean" in coprocessed.ok("verify", "t").err


@pytest.mark.slow
def test_a_build_resumes_while_rows_change(t: Lagging, daemons: Daemons) -> None:
    t.serve(daemons)
    t.do(f"fill 2000 {GROUPS}")
    builder = t.sidekey.start("sql", "--rate=20", "CREATE INDEX by_g ON t (g)")
    wait_until(lambda: re.match("[1-9].* rows read", t.sidekey.index("by_g").get("detail") or ""))
    builder.kill()
    t.do(f"fill 2000 shift=1 {GROUPS}")
    t.sidekey.ok("build", "by_g")
    t.indexes.append("by_g")
    t.settle()
    t.verify()


def test_beacons_keep_an_idle_tables_feed_awake(t: Lagging, daemons: Daemons) -> None:
    """Without new ones the lag would only grow, and HBase would look at its logs ever less."""
    t.serve(daemons)
    t.sidekey.sql("CREATE INDEX by_g ON t (g)")
    t.wait()
    time.sleep(4)
    wait_until(lambda: t.sidekey.index("by_g")["lag_ms"] in range(2000))
