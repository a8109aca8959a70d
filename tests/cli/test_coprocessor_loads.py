"""Bulk loads by HBase's own tool, which pass by the write path."""

import pytest

from harness import Sidekey, wait_until
from java_client import JavaClient
from oracle import GROUPS, Storm, Subject
from workload import key_of

pytestmark = pytest.mark.hbase

ROWS = 3000


@pytest.fixture
def t(coprocessed: Sidekey, java: JavaClient, namespace: str) -> Subject:
    subject = Subject(coprocessed, java, namespace, ROWS // 2)
    subject.do(f"fill {ROWS} {GROUPS}")
    subject.create("by_g", "by_s")
    return subject


def await_ready(t: Subject) -> None:
    wait_until(lambda: t.states() == {"ready"})


def requests(t: Subject, table: str) -> tuple[int, int]:
    reads, writes = t.java("requests", table)[0].split()
    return int(reads), int(writes)


def test_a_load_is_never_missed_and_costs_its_own_size(t: Subject) -> None:
    by_g, loaded = t.index_table("by_g"), 40
    reads, writes = requests(t, t.table)[0], requests(t, by_g)[1]
    t.do(f"load {loaded} first={ROWS - loaded // 2} shift=1 {GROUPS}")  # half of them are new
    await_ready(t)
    assert t.index_table("by_g") == by_g
    assert loaded <= requests(t, by_g)[1] - writes <= 6 * loaded
    assert requests(t, t.table)[0] - reads <= 10 * loaded
    assert len(t.check()) == ROWS + loaded // 2

    odd = f"""| put {key_of(1)} d:g=g4 time=1 | put {key_of(2)} d:n=long:-5 v:s=s1
              | delete {key_of(3)} family=d | delete {key_of(4)} d:g | put new v:s=s2 time=1"""
    with t.connection() as running:
        for load in (f"{ROWS} first=500 shift=2 {GROUPS}", odd):
            t.check(connection=running)
            t.do(f"load {load}")
            t.check(indexed=False, connection=running)
            await_ready(t)
            t.check()
    t.verify()
    t.everywhere("compact")
    t.check()


def test_a_load_into_another_family_changes_nothing(t: Subject) -> None:
    tables = list(map(t.index_table, t.indexes))
    before = [requests(t, table)[1] for table in tables]
    t.do(f"load 100 first={ROWS - 50} family=x")
    assert t.states() == {"ready"}
    assert len(t.check()) == ROWS + 50
    assert [requests(t, table)[1] for table in tables] == before
    t.verify()


def test_loads_under_writers(t: Subject) -> None:
    stormy = 300
    with Storm(t, stormy) as storm:
        for shift in (1, 2, 3):
            storm.advance()
            t.do(f"load {2 * stormy} shift={shift} {GROUPS}")
            t.check(lambda key: key >= key_of(stormy), indexed=False)
        await_ready(t)
    t.check()
    t.verify()
    t.do("compact unflushed")
    t.check()
