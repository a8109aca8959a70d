"""One row at a time: changes that broke other index systems, and changes that need no write."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import pytest

from harness import Sidekey, installed, wait_until
from java_client import Janitor, JavaClient
from oracle import Scan, Subject

pytestmark = pytest.mark.hbase

INDEXES = ("by_g", "by_s", "by_e")
HOUR_MS = 3_600_000


class Case(NamedTuple):
    """Commands of the Java client, separated by semicolons, with @ for the row."""

    steps: str
    left: str | None  # the row's values in the end, by column; None if HBase leaves that open


CHANGES = {
    "one_key_column": Case("put @ v:s=s0 d:n=long:1 d:g=g1; put @ v:s=s1", "g1 1 s1"),
    "covered_to_null": Case("put @ d:g=g1 d:n=long:1; delete @ d:n", "g1"),
    "deleted_then_unindexed": Case(
        "put @ d:g=g1 d:n=long:1 time=1; delete @ time=2; put @ x:pad=p; flush", "p"
    ),
    "reinserted": Case(
        "put @ d:g=g1 d:n=long:1 time=1; delete @ time=2; put @ x:pad=p; flush;"
        " put @ d:g=g1 d:n=long:1",
        "g1 1 p",
    ),
    "back_at_one_time": Case("put @ d:g=g1 time=9; put @ d:g=g2 time=9; put @ d:g=g1 time=9", "g1"),
    "back_in_one_batch": Case("put @ d:g=g1; batch | put @ d:g=g2 | put @ d:g=g1", "g1"),
    "put_and_delete_at_once": Case("put @ d:g=g1; atomic | delete @ | put @ d:g=g2", ""),
    "older_put": Case("put @ d:g=g1 v:s=s1 time=9; put @ d:g=g2 v:s=s2 time=8", "g1 s1"),
    "future_put": Case("put @ d:g=g1 time={later}; put @ d:g=g2; delete @", "g1"),
    "family_delete": Case("put @ d:g=g1 d:n=long:1 v:s=s1; delete @ family=d", "s1"),
    "checked": Case(
        "if @ d:g | put @ d:g=g1; if @ d:g=g0 | put @ d:g=g2; if @ d:g=g1 | put @ v:s=s1", "g1 s1"
    ),
    "deltas": Case(
        "append @ d:g=g; increment @ d:n=2; batch | append @ d:g=1 | increment @ d:n=3", "g1 5"
    ),
    "unlogged": Case("put @ d:g=g1 v:s=s1 wal=skip; delete @ v:s wal=skip", "g1"),
    "put_below_marker": Case("delete @ time=200; put @ d:g=g1 time=100", ""),
    "put_below_flushed_marker": Case("delete @ time=200; flush; put @ d:g=g1 time=100", ""),
    "put_below_future_marker": Case("delete @ d:g time={later}; flush; put @ d:g=g1", ""),
    "latest_deleted": Case(
        "put @ v:s=s1 time=1; put @ v:s=s2 time=2; delete @ v:s versions=one", "s1"
    ),
    "family_version_deleted": Case(
        "put @ v:s=s1 time=1; put @ v:s=s2 time=2; delete @ family=v versions=one time=2", "s1"
    ),
    "surplus_version_exposed": Case(
        "put @ d:g=g1 time=1; flush; put @ d:g=g2 time=2; delete @ d:g versions=one time=2", "g1"
    ),
}

EXPIRIES = {
    "whole_row": Case("put @ d:g=g1 d:n=long:1 {ttl}", ""),
    "covered_column": Case("put @ d:g=g1; put @ d:n=long:1 {ttl}", "g1"),
    "version_exposed": Case("put @ v:s=s1 time=1; put @ v:s=s2 {ttl}", "s1"),
    "surplus_version": Case("put @ d:g=g1 time=1; flush; put @ d:g=g2 {ttl}", None),
    "over_the_same_time": Case("put @ d:g=g1 time={now}; put @ d:g=g2 {ttl}", None),
    "over_a_flushed_one": Case("put @ v:s=s1 time={now}; flush; put @ v:s=s2 {ttl}", None),
    "renewed": Case("put @ d:g=g1 {ttl}; put @ d:g=g1", "g1"),
    "same_value_with_a_ttl": Case("put @ v:s=s1 time=1; put @ v:s=s1 {ttl}", "s1"),
    "first_deltas": Case("append @ d:g=g1 ttl={life}; increment @ d:n=1 ttl={life}", ""),
    "family": Case("put @ e:e=e1 time={dying}; put @ d:g=g1", "g1"),
    "gone_before_its_family": Case("put @ e:e=e1 d:g=g1 ttl=600000", "g1 e1"),
    "family_and_row": Case("put @ e:e=e1 time={dying}", ""),
}


def now_ms() -> int:
    return time.time_ns() // 10**6


def steps_of(row: str, case: Case, now: int, life: int = 0) -> list[str]:
    times = {"now": now, "life": life, "later": now + HOUR_MS, "dying": now + life - HOUR_MS}
    return case.steps.replace("@", row).format(ttl=f"time={now} ttl={life}", **times).split("; ")


def values(scan: Scan, row: str) -> str:
    return " ".join(value for _, value in scan.get(row, {}).values())


def write_all(t: Subject, life: int) -> None:
    """Writes every case, around one flush."""
    now, late = now_ms(), []
    for row, case in (CHANGES | EXPIRIES).items():
        steps = steps_of(row, case, now, life)
        while "flush" in steps:
            step = steps.pop(0)
            if step != "flush":
                t.do(step)
        late += steps
    for step in ("flush", *late):
        t.do(step)


def expect(scan: Scan, cases: dict[str, Case]) -> None:
    for row, case in cases.items():
        assert case.left in (None, values(scan, row)), row


@pytest.fixture(scope="module")
def indexed(java: JavaClient, janitor: Janitor) -> Iterator[Subject]:
    namespace = janitor.name()
    t = Subject(installed(namespace), java, namespace)
    t.create("by_g", "by_s")  # these let the coprocessor read only some columns
    yield t
    t.sidekey.close()
    janitor.drop(namespace)


@pytest.mark.parametrize("row", CHANGES)
def test_a_change_is_indexed_once_it_is_acknowledged(indexed: Subject, row: str) -> None:
    with indexed.connection() as connection:
        for step in steps_of(row, CHANGES[row], now_ms()):
            indexed.do(step)
            scan = indexed.check(connection=connection)
    expect(scan, {row: CHANGES[row]})


def test_a_bad_value_blocks_no_write(indexed: Subject) -> None:
    query = "SELECT k, n FROM t WHERE g = 'bad'"
    indexed.do("put bad d:g=bad d:n=113")
    assert indexed.sidekey.rows(query) == [["bad", ""]]
    indexed.do("put bad d:n=long:113")
    assert indexed.sidekey.rows(query) == [["bad", "113"]]


@pytest.mark.parametrize("written", ["under the index", "before the index"])
def test_rows_that_change_with_no_write(
    coprocessed: Sidekey, java: JavaClient, namespace: str, written: str
) -> None:
    t = Subject(coprocessed, java, namespace)
    early = written == "under the index"
    t.create(*(INDEXES if early else ["by_c"]))  # the first index flushes the table
    life = 2000 if early else 6000
    write_all(t, life)
    death = now_ms() + life
    if not early:
        t.create(*INDEXES)
    expect(t.check(), CHANGES)
    t.verify()
    t.sidekey.ok("why", "t", "gone_before_its_family")
    t.verify("--repair")  # must keep the entries that rows may yet need

    wait_until(lambda: now_ms() > death)
    expect(t.check(), EXPIRIES)
    t.do("compact unflushed")
    assert values(t.check(), "put_below_flushed_marker") == "g1"
    t.verify()
    t.everywhere("compact")
    t.check()
    t.verify("--repair")
    t.check()
