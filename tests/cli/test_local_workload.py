"""Local indexes under random writes of every kind from HBase's Java client."""

import time

import pytest

from harness import Sidekey, wait_until
from java_client import JavaClient
from nodes import Cluster
from oracle import GROUPS, Storm, Subject
from workload import key_of

pytestmark = pytest.mark.hbase

ROWS = 400  # that the storm writes; a hundred more stay still
PREFIX = 8  # of the 10 bytes of a key, so a hundred rows share one
USERS = f"u IN {tuple(key_of(row)[:PREFIX] for row in range(0, ROWS + 200, 100))}"
SHORT_LIVES = 2.5  # seconds, by which all that Script.java means to expire has


class LocalSubject(Subject):
    kind = "LOCAL INDEX"
    prefix = PREFIX
    definitions = {  # noqa: RUF012
        "by_g": (
            "(u, g) INCLUDE (n)",
            f"SELECT k, g, n FROM t WHERE {USERS} AND g >= '' ORDER BY u, g, k",
            f"SELECT k, g, n FROM t WHERE {USERS} AND g IS NULL",
            f"SELECT * FROM t WHERE {USERS} AND g IN ('g0', 'g1', 'g2')",
        ),
        "by_s": (
            "(u, s DESC, n) WITH (nulls = 'skip')",
            f"SELECT k, s, n FROM t WHERE {USERS} AND s >= '' ORDER BY s DESC, n, k",
            f"SELECT * FROM t WHERE {USERS} AND s = 's1' AND n < 3",
        ),
        "by_e": (
            "(u, e) INCLUDE (a) WHERE c IS NULL",
            f"SELECT k, e, a FROM t WHERE {USERS} AND c IS NULL AND e >= ''",
            f"SELECT * FROM t WHERE {USERS} AND c IS NULL AND e = 'e1'",
        ),
    }

    def starts(self) -> list[str]:
        firsts = [line.split()[0] for line in self.do("regions")]
        return [bytes.fromhex(first).decode() for first in firsts if first != "-"]


def is_still(key: str) -> bool:
    return key >= key_of(ROWS)


@pytest.fixture
def t(coprocessed: Sidekey, java: JavaClient, namespace: str) -> LocalSubject:
    subject = LocalSubject(coprocessed, java, namespace, ROWS // 2)
    subject.do(f"fill {ROWS + 100} {GROUPS}")
    return subject


def split_and_merge(t: LocalSubject, storm: Storm) -> None:
    t.do(f"split {key_of(150)} at={t.boundary(100)}")
    assert t.starts() == [t.boundary(100), t.boundary(200)]
    storm.advance()
    t.check(is_still)
    t.do(f"merge {key_of(150)}")
    storm.advance()


def test_a_build_a_split_and_a_merge_under_writers(t: LocalSubject) -> None:
    with Storm(t, ROWS, "seed=1") as storm:
        storm.advance()
        t.create("by_g")
        storm.advance(30)
        split_and_merge(t, storm)
    assert len(t.check()) > ROWS / 2
    t.verify()


@pytest.mark.slow
def test_queries_equal_scans_through_every_upheaval(t: LocalSubject, cluster: Cluster) -> None:
    with Storm(t, ROWS, "seed=2") as storm:
        for index in t.definitions:
            storm.advance(30)
            t.create(index)
        storm.advance(100)
        t.verify()
        for upheaval in ("flush", "compact", "move"):
            t.do(upheaval)
            storm.advance()
        split_and_merge(t, storm)
    t.check()

    # Last, since HBase may refuse for good to split a region that it has just recovered.
    with Storm(t, ROWS, "seed=3") as storm:
        storm.advance(30)
        port = t.do("regions")[0].split()[2]
        cluster.kill(f"rs{t.java('servers').index(port) + 1}")
        storm.advance()
    assert len(t.check()) > ROWS / 2
    t.verify()
    cluster.heal()

    t.do("flush")
    time.sleep(SHORT_LIVES)
    t.check()
    t.do("compact")
    t.check()
    t.verify("--repair")
    with Storm(t, ROWS, "seed=4") as storm:
        t.drop("by_g")
        storm.advance()
    t.check()
    t.verify()


@pytest.mark.slow
def test_a_build_by_files_and_a_bulk_load(t: LocalSubject) -> None:
    t.do(f"fill 40000 first={ROWS + 100} {GROUPS}")
    writes = int(t.do("requests")[0].split()[1])
    t.create("by_g")
    assert int(t.do("requests")[0].split()[1]) < writes + 1000, "the entries were put"
    t.do(f"load 150 first={ROWS} shift=1 {GROUPS}")
    t.check(indexed=False)
    wait_until(lambda: t.states() == {"ready"})
    assert len(t.check()) == 40000 + ROWS + 100
    t.verify()
