"""Tables that an operator disables, truncates, restores and clones without telling Sidekey."""

import pytest

from harness import BEFORE_2_6, Sidekey
from java_client import JavaClient
from oracle import GROUPS, Subject
from workload import key_of

pytestmark = pytest.mark.hbase


@pytest.fixture
def t(coprocessed: Sidekey, java: JavaClient, namespace: str) -> Subject:
    """Has changed since its snapshots: `bare`, from before the coprocessor, and `indexed`."""
    subject = Subject(coprocessed, java, namespace, 50)
    subject.do(f"fill 100 {GROUPS}")
    subject.do("snapshot bare")
    subject.create("by_g")
    subject.do(f"fill 100 first=20 shift=1 {GROUPS}")
    subject.do("snapshot indexed")
    subject.do(f"fill 100 first=40 shift=2 {GROUPS}")
    return subject


@pytest.mark.parametrize(
    ("upheaval", "rows"),
    [
        ("truncate", 0),
        ("truncate splits=keep", 0),
        *([] if BEFORE_2_6 else [(f"truncate_region {key_of(0)}", 90)]),  # which came with 2.6
        ("restore indexed", 120),
        ("restore bare", 100),
    ],
)
def test_a_replaced_table_gives_no_wrong_answer(t: Subject, upheaval: str, rows: int) -> None:
    t.do(upheaval)
    assert len(t.check(indexed=False)) == rows
    assert t.states() == {"outdated"}
    t.do(f"batch | put {key_of(1)} d:g=g0 | put between d:g=g1")
    t.check(indexed=False)

    t.sidekey.ok("build", "by_g")
    t.do(f"batch | put {key_of(2)} d:g=g0 | put after d:g=g1 | delete {key_of(3)}")
    t.check()
    t.verify()


def test_a_truncated_index_gives_no_wrong_answer(t: Subject) -> None:
    t.java("truncate", t.index_table("by_g"))
    t.check(indexed=False)
    t.do("put between d:g=g1")
    t.sidekey.ok("build", "by_g")
    t.check()
    t.verify()


def test_a_clone_leaves_the_index_of_its_original_alone(t: Subject) -> None:
    def entries() -> list[str]:
        return t.java("scan", t.index_table("by_g"), "raw", "key=hex")

    clone = f"{t.namespace}:copy"
    t.do("clone indexed", clone)
    t.verify("--repair")  # so that no entry is still to be settled
    before = entries()
    t.java("put", clone, "cloned", "d:g=g1")
    t.java("delete", clone, key_of(1))
    t.java("load", clone, "10", "first=500")
    assert t.states() == {"ready"}

    t.sidekey.sql(
        """CREATE TABLE copy (k TEXT PRIMARY KEY, g TEXT FROM 'd:g');
           CREATE INDEX copy_by_g ON copy (g)"""
    )
    t.java("put", clone, "indexed", "d:g=g1")
    query = "SELECT k FROM copy WHERE g = 'g1'"
    wanted = [
        [k] for k, row in t.java.cells("scan", clone, "as=string").items() if row["d:g"] == "g1"
    ]
    assert t.sidekey.uses("copy_by_g", query) and sorted(t.sidekey.rows(query)) == wanted
    t.sidekey.ok("verify", "copy")

    assert entries() == before
    t.check()
    t.verify()


def test_disabling_and_enabling_keeps_the_index(t: Subject) -> None:
    by_g = t.index_table("by_g")
    for table in (t.table, by_g):
        t.java("disable", table)
        t.java("enable", table)
        assert t.states() == {"ready"}
        t.do(f"put {table.replace(':', '.')} d:g=g1")
        t.check()
    assert t.index_table("by_g") == by_g
    t.verify()
