"""The coprocessor on a cluster of its own, with far more clients than handlers."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

from harness import installed
from java_client import JavaClient
from nodes import control
from oracle import GROUPS, Storm, Subject

pytestmark = pytest.mark.hbase

ROWS = 2000


def start(port: str) -> str:
    """The queue has room for every client, as one that is turned away backs off for seconds."""
    settings = "hbase.regionserver.handler.count=10", "hbase.ipc.server.max.callqueue.length=1000"
    return control("start", *settings, PORT=port, HEAP="1g")


@pytest.fixture
def port(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    """Aims the other helpers at the new cluster."""
    monkeypatch.setenv("SIDEKEY_TEST_CLUSTER", str(tmp_path / "cluster"))
    address = start("0")
    monkeypatch.setenv("SIDEKEY_TEST_HBASE", address)
    yield address.split(":")[-1].removesuffix("/hbase")
    control("stop")


def servers_of(java: JavaClient, table: str) -> set[str]:
    return {region.split()[2] for region in java("regions", table)}


def test_writes_progress_when_all_handlers_are_busy_and_after_a_restart(port: str) -> None:
    with closing(installed("own")) as sidekey:
        with closing(JavaClient()) as java:
            t = Subject(sidekey, java, "own", ROWS // 4, ROWS // 2, ROWS * 3 // 4)
            t.do(f"fill {ROWS} {GROUPS}")
            t.create("by_g", "by_s", "by_e")
            by_g = t.index_table("by_g")
            entries = list(java.cells("scan", by_g, "key=hex"))
            middle = f"hex:{entries[len(entries) // 2]}"
            java("split", by_g, middle)
            if len(servers_of(java, by_g)) == 1:
                java("move", by_g, middle)
            assert len(servers_of(java, by_g)) == len(servers_of(java, t.table)) == 2

            # With few hot rows, most handlers would wait for a row instead of for the other server.
            with Storm(t, ROWS, "threads=200", "pause=0", "hot=200") as storm:
                for _ in range(3):
                    storm.advance(5)
            t.check()
            ledger = storm.ledger()

            # Its regions can only open after those of the data.
            late = t.index_table("by_s")
            java("disable", late)

        control("stop")
        start(port)
        with closing(JavaClient()) as t.java:
            assert Storm(t, ROWS).ledger() == ledger
            t.do("put early d:g=g1")
            t.java("enable", late)
            with Storm(t, ROWS, "seed=2") as storm:
                storm.advance(30)
            t.check()
            t.verify()
