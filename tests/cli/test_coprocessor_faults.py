"""The coprocessor when a step of a write goes wrong, when writers race, and when a build stops."""

import re

import pytest

from harness import Sidekey, finish, wait_until
from java_client import JavaClient
from oracle import GROUPS, Storm, Subject
from workload import key_of

pytestmark = pytest.mark.hbase

QUERY = "SELECT k, n FROM t WHERE g = '{}'"


@pytest.fixture
def t(coprocessed: Sidekey, java: JavaClient, namespace: str) -> Subject:
    return Subject(coprocessed, java, namespace)


def refused(t: Subject, write: str, cause: str) -> None:
    before = t.do("scan raw")
    with pytest.raises(AssertionError, match=cause):
        t.do(f"once | {write}")
    assert t.do("scan raw") == before


def test_a_write_that_breaks_off_leaves_no_trace(t: Subject) -> None:
    def expect(group: str, n: int) -> None:
        for tidy in (False, True):
            if tidy:
                t.everywhere("compact")
            assert t.sidekey.rows(QUERY.format(group)) == [["row", str(n)]]
            t.check()
        t.verify()

    t.create("by_g")
    by_g = t.index_table("by_g")
    t.do("put row d:g=g1 d:n=long:1")

    t.java("sabotage", by_g, "refuse")
    for write in ("put row d:g=g2", "delete row", "increment row d:n=1", "put new d:g=g1"):
        refused(t, write, "sidekey: .*by_g.*sabotaged")
    t.do("put row x:pad=free")  # no index depends on it
    t.java("sabotage", by_g, "none")
    expect("g1", 1)

    t.do("sabotage refuse")
    for write in ("put row d:n=long:2", "put row d:g=g2", "delete row", "put new d:g=g1"):
        refused(t, write, "sabotaged")
    assert t.java("count", by_g) == ["3"]  # each was announced
    assert t.sidekey.rows(QUERY.format("g1") + " AND n = 1") == [["row", "1"]]
    expect("g1", 1)

    # One write loses its settle, and the next its commit.
    t.java("sabotage", by_g, "forget")
    t.do("sabotage none")
    t.do("put row d:g=g2 d:n=long:3")
    t.do("sabotage refuse")
    refused(t, "put row d:g=g0 d:n=long:4", "sabotaged")
    expect("g2", 3)

    t.do("sabotage none")
    t.java("sabotage", by_g, "none")
    t.verify("--repair")
    wait_until(lambda: t.java("count", by_g) == ["1"])
    expect("g2", 3)


def test_racing_batches_leave_one_entry_a_row(t: Subject) -> None:
    t.create("by_g")
    with Storm(t, 6, "threads=16", "pause=0", "overwrites") as storm:
        storm.advance(30)
    t.check()
    t.verify()
    t.do("compact")  # until then, a put that shares its time with a delete keeps a pending entry
    t.verify("--repair")
    indexed = sum("d:g" in cells for cells in t.check().values())
    wait_until(lambda: t.java("count", t.index_table("by_g")) == [str(indexed)])


def test_a_slow_build_gives_no_part_of_an_answer_and_survives_a_kill(t: Subject) -> None:
    rows = 2000
    t.do(f"fill {rows} {GROUPS}")
    with Storm(t, rows - 200) as storm:
        builder = t.sidekey.start("sql", "--rate=100", "CREATE INDEX by_g ON t (g) INCLUDE (n)")
        wait_until(lambda: re.match("[1-9]", t.sidekey.index("by_g").get("detail") or ""))
        t.indexes.append("by_g")
        t.check(lambda key: key >= key_of(rows - 200), indexed=False)
        assert builder.poll() is None, finish(builder).err
        builder.kill()
        storm.advance(50)
        t.sidekey.ok("build", "by_g")
    t.check()
    t.verify()
