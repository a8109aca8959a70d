"""What a daemon does with calls that no region server would send. All tests share one table.

A row that is written with wal=skip never reaches the feed, so only a call from here indexes it."""

import os
import random
import resource
from collections.abc import Iterator
from contextlib import ExitStack

import pytest

from daemons import Daemon, Daemons
from followed import Followed
from harness import Sidekey
from java_client import Janitor, JavaClient
from shipping import (
    ACKNOWLEDGED,
    PREAMBLE,
    Shipper,
    call,
    call_head,
    cell,
    cell_head,
    entry,
    greeting,
    message,
    sized,
    u32,
    varint,
)

pytestmark = pytest.mark.hbase

MB = 1 << 20
Served = tuple[Followed, Daemon]


@pytest.fixture(scope="module")
def served(
    java: JavaClient, janitor: Janitor, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Served]:
    namespace = janitor.name()
    sidekey = Sidekey(f"{os.environ['SIDEKEY_TEST_HBASE']}?namespace={namespace}&lease_ms=200")
    with Daemons(tmp_path_factory.mktemp("guards")) as daemons:
        daemon = daemons.start(sidekey)
        yield Followed(sidekey, java, namespace), daemon
    sidekey.close()
    janitor.drop(namespace)


def hide(t: Followed, name: str) -> bytes:
    """Writes a row behind the feed's back, with its key for a group."""
    t.do(f"put {name} d:g={name} wal=skip")
    assert t.keys(name) == []
    return name.encode()


def assert_works(served: Served, name: str) -> None:
    t, daemon = served
    with Shipper(daemon.address()) as shipper:
        assert shipper.ship(call(t.table, cell(hide(t, name)))) == ACKNOWLEDGED
    assert t.keys(name) == [name]


def test_a_forged_edit_plants_nothing(served: Served) -> None:
    t, daemon = served
    with Shipper(daemon.address()) as shipper:
        forged = call(t.table, cell(hide(t, "real")), cell(b"invented"))
        assert shipper.ship(forged) == ACKNOWLEDGED
        assert shipper.ship(call("no:such_table", cell(b"real"))) == ACKNOWLEDGED
        assert shipper.ship(call(t.table)) == ACKNOWLEDGED
    assert t.keys("real") == ["real"] and t.keys("forged") == []
    assert t.do("get invented") == []
    entries = " ".join(t.java("scan", t.index_table(), "raw", "key=hex"))
    assert b"real".hex() in entries
    assert b"forged".hex() not in entries and b"invented".hex() not in entries


def test_an_edit_is_acknowledged_only_once_it_is_indexed(served: Served) -> None:
    t, daemon = served
    edit = call(t.table, cell(hide(t, "held")))
    filler = (cell(b"filler%d" % n) for n in range(20000))
    with Shipper(daemon.address()) as shipper:
        with t.refusing():
            t.do("put shipped d:g=shipped")
            assert b"sabotaged" in shipper.ship(edit)
            daemon.expect("Edits have not reached the indexes yet: .*sabotaged")
            with Shipper(daemon.address()) as large:  # only its first parcel fails
                assert large.ship(call(t.table, cell(b"held"), *filler)) != ACKNOWLEDGED
        assert t.keys("held") == []
        assert shipper.ship(edit) == ACKNOWLEDGED
    assert t.keys("held") == ["held"]
    t.check()  # HBase has sent its own edit again


CELL = cell(b"row")
HEADER = sized(message((1, 7), (3, b"ReplicateWALEntry"), (4, 1)))
FAULTS = {
    "this is not HBase's RPC": b"GET / HTTP/1.1\r\n\r\n",
    "a greeting of 4294967295 bytes is over the limit": PREAMBLE + u32(2**32 - 1),
    "the greeting is malformed": PREAMBLE + u32(3) + b"\xff\xff\xff",
    "only AdminService": greeting(service=b"ClientService"),
    "in KeyValueCodec": greeting(codec=b"another"),
}
FRAME_FAULTS = {
    "a frame of 2147483647 bytes is over the limit": u32(2**31 - 1),
    "a frame ends too soon": u32(0),
    "a size is malformed": u32(20) + b"\xff" * 20,
    "a call's header of 70000 bytes is over the limit": u32(MB) + varint(70000),
    "a call's header is malformed": u32(4) + sized(b"\xff\xff\xff"),
    "not StopServer": call_head(b"", 0, method=b"StopServer"),
    "a list of entries of 20000000 bytes is over": u32(30 * MB) + HEADER + varint(20_000_000),
    "a list of entries is malformed": call_head(b"\x0a\x7f", 0),
    "a cell block is malformed": u32(len(HEADER) + 9) + HEADER + sized(b"") + b"12345678",
    "an entry is malformed": call_head(message((1, b"")), 0),
    "a table's name is malformed": call(b"\xff\x00", CELL),
    "cells that no entry claims": call_head(entry("t", 1), 2 * len(CELL)) + 2 * CELL,
    "a cell is malformed": call("t", u32(2**32 - 1) + CELL[4:]),
}


def test_malformed_and_oversized_frames_are_refused(served: Served) -> None:
    _, daemon = served
    framed = {cause: greeting() + data for cause, data in FRAME_FAULTS.items()}
    for cause, data in (FAULTS | framed).items():
        with Shipper(daemon.address(), data) as shipper:
            assert cause.encode() in shipper.answer()
            assert shipper.answer() == b""
        assert cause in daemon.log()
    assert_works(served, "after_refusals")


def test_damaged_calls_harm_nothing(served: Served) -> None:
    t, daemon = served
    chance = random.Random(1)
    sound = call("elsewhere", cell(b"a"), cell(b"a", b"n", tags=b"\x00\x01x"), cell(b"b"))
    for _ in range(1500):
        damaged = bytearray(sound)
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(len(damaged))] = chance.choice([0, 1, 127, 128, 255])
        with Shipper(daemon.address()) as shipper:
            shipper.send(bytes(damaged))
    assert_works(served, "after_damage")
    t.check()


def test_a_call_may_come_a_byte_at_a_time(served: Served) -> None:
    t, daemon = served
    cells = cell(b"other", tags=b"\x00\x01x"), cell(hide(t, "trickled"), value=b"")
    with Shipper(daemon.address(), b"") as slow, Shipper(daemon.address()) as quick:
        for byte in greeting() + call(t.table, *cells):
            slow.send(bytes([byte]))
            assert quick.ship(call(t.table)) == ACKNOWLEDGED
        assert slow.answer() == ACKNOWLEDGED
    assert t.keys("trickled") == ["trickled"]


def test_an_entry_larger_than_its_memory_passes(served: Served, daemons: Daemons) -> None:
    t, _ = served
    daemon = daemons.start(t.sidekey)
    start = cell(b"wide", b"q" * MB) + cell_head(b"long", b"g", 400 * MB, 400 * MB)
    end = cell(hide(t, "last"))
    with Shipper(daemon.address()) as shipper:
        shipper.send(call_head(entry(t.table, 3), len(start) + 400 * MB + len(end)) + start)
        for _ in range(400):
            shipper.send(bytes(MB))
        assert shipper.ship(end) == ACKNOWLEDGED
    assert t.keys("last") == ["last"]
    assert daemon.peak_memory() < 256 * MB


def test_idle_and_stalled_connections_starve_nobody(served: Served) -> None:
    t, daemon = served
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as stack:
        idle = [stack.enter_context(Shipper(daemon.address(), b"")) for _ in range(2100)]
        assert b"there are too many" in idle[0].answer()
        stalled = [stack.enter_context(Shipper(daemon.address())) for _ in range(4)]
        for shipper in stalled:
            shipper.send(call_head(bytes(15 * MB), 0)[:-1])
        daemon.expect("unfinished calls hold too much memory")
        assert_works(served, "crowded")
        t.do("put logged d:g=logged")
        t.check()
