"""Indexes under random writes of every kind from HBase's Java client."""

import time

import pytest

from harness import Sidekey
from java_client import Janitor, JavaClient
from nodes import Cluster
from oracle import GROUPS, INDEXES, Storm, Subject
from workload import key_of

pytestmark = pytest.mark.hbase

ROWS = 400  # that the storm writes; a hundred more stay still
KINDS = 13
SHORT_LIVES = 2.5  # seconds, by which all that Script.java means to expire has


def is_still(key: str) -> bool:
    return key >= key_of(ROWS)


@pytest.fixture
def t(coprocessed: Sidekey, java: JavaClient, namespace: str) -> Subject:
    subject = Subject(coprocessed, java, namespace, ROWS // 2)
    subject.do(f"fill {ROWS + 100} {GROUPS}")
    return subject


def check_as_hbase_tidies(t: Subject) -> None:
    assert len(t.check()) > ROWS / 2
    t.verify()
    t.everywhere("flush")
    t.check()
    time.sleep(SHORT_LIVES)
    t.check()
    t.everywhere("compact")
    t.check()
    t.verify()


def test_queries_equal_scans_through_every_upheaval(t: Subject, janitor: Janitor) -> None:
    t.create(*INDEXES)
    with Storm(t, ROWS, "seed=1") as storm:
        storm.advance(150)
        t.verify()
    assert len(storm.counts) == KINDS, storm.counts
    check_as_hbase_tidies(t)

    by_g = t.index_table("by_g")
    entries = list(t.java.cells("scan", by_g, "key=hex"))
    with Storm(t, ROWS, "seed=2") as storm:
        for upheaval in (
            f"flush {t.table}",
            f"compact {t.table}",
            f"compact {by_g}",
            f"move {t.table}",
            f"move {by_g}",
            f"split {t.table} {key_of(ROWS // 8)}",
            f"split {by_g} hex:{entries[len(entries) // 2]}",
            f"merge {t.table} {key_of(ROWS // 8)}",
        ):
            t.java(*upheaval.split())
            storm.advance()
        t.check(is_still)
    t.check()

    # Last, since HBase may refuse for good to split a region that it has just recovered.
    janitor.wait()
    cluster = Cluster()
    try:
        with Storm(t, ROWS, "seed=3") as storm:
            storm.advance(30)
            port = t.do("regions")[0].split()[2]
            cluster.kill(f"rs{t.java('servers').index(port) + 1}")
            storm.advance()
        t.check()
    finally:
        cluster.heal()
    check_as_hbase_tidies(t)
    t.verify("--repair")
    t.check()


def test_an_index_comes_and_goes_and_no_write_fails(t: Subject) -> None:
    with Storm(t, ROWS, "seed=4") as storm:
        storm.advance(50)
        for index in ("by_g", "by_e"):  # the first attaches the coprocessor
            t.create(index)
            storm.advance()
            t.check(is_still)
        t.drop("by_e")
        t.create("by_s")
        storm.advance()
    check_as_hbase_tidies(t)

    with Storm(t, ROWS, "seed=5") as storm:
        for index in list(t.indexes):
            storm.advance()
            t.drop(index)
        storm.advance()
    assert not [name for name in t.java("tables", t.namespace) if ":sidekey_t_" in name]
