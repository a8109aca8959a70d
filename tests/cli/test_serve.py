"""`sidekey serve` as a replication peer of real region servers."""

import os
import re
import shutil
import signal
import socket
from pathlib import Path

import pytest

from daemons import REGISTERED, Daemon, Daemons
from followed import Churn, Followed
from harness import PROGRAM, Sidekey
from java_client import JavaClient
from nodes import Cluster
from workload import key_of

# Options are checked before the store is opened.
UNOPENED = Sidekey("/nonexistent/hbase-site.xml")


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--listen=two words"], "not a host name"),
        (["--listen=127.0.0.1:99999"], "from 1 to 65535"),
        (["--advertise=a,b"], "one address only"),
        (["--brokers=b"], "only with --publish or --consume"),
        (["--consume=t", "--listen=127.0.0.1"], "only to a daemon that listens"),
        (["--publish=t", "--values=some"], "yes or no"),
        (["extra"], "too many arguments"),
    ],
)
def test_bad_options_are_named(options: list[str], cause: str) -> None:
    assert cause in UNOPENED.fails("serve", *options)


@pytest.mark.embedded
def test_a_taken_port_is_named() -> None:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "already in use" in UNOPENED.fails("serve", f"--listen={port}")


@pytest.mark.embedded
def test_it_needs_hbase_and_its_own_program(sidekey: Sidekey, tmp_path: Path) -> None:
    assert "needs HBase" in sidekey.fails("serve")
    assert not Path(str(sidekey.store)).exists()
    alone = shutil.copy(PROGRAM, tmp_path)
    assert f"there is no {tmp_path}/sidekey-serve" in sidekey.fails("serve", executable=alone)


def listening(daemon: Daemon) -> set[tuple[str, int]]:
    """Every address that it listens on. One of IPv6 stays in hex."""
    assert daemon.process
    descriptors = Path(f"/proc/{daemon.process.pid}/fd").iterdir()
    inodes = re.findall(r"socket:\[(\d+)\]", " ".join(map(os.path.realpath, descriptors)))
    found = set()
    for table in Path("/proc/net").glob("tcp*"):
        for fields in map(str.split, table.read_text().splitlines()[1:]):
            host, port = fields[1].split(":")
            if fields[3] == "0A" and fields[9] in inodes:
                dotted = ".".join(map(str, bytes.fromhex(host)[::-1])) if len(host) == 8 else host
                found.add((dotted, int(port, 16)))
    return found


@pytest.mark.hbase
def test_it_listens_only_where_it_is_told(sidekey: Sidekey, daemons: Daemons) -> None:
    plain = daemons.start(sidekey)
    assert plain.address()[0] == "127.0.0.1" and listening(plain) == {plain.address()}
    told = daemons.start(sidekey, "--listen=127.0.0.2")
    assert told.address()[0] == "127.0.0.2" and listening(told) == {told.address()}
    told.stop()
    assert told.log().endswith("Stopped\n")


@pytest.mark.hbase
def test_daemons_stand_in_for_each_other_while_regions_move(
    sidekey: Sidekey, java: JavaClient, namespace: str, daemons: Daemons
) -> None:
    first = daemons.start(sidekey)  # before there is any table
    t = Followed(sidekey, java, namespace)
    second = daemons.start(sidekey, "--advertise=localhost")
    assert second.address()[0] == "localhost"
    with Churn(t) as churn:
        t.do("move")
        churn.advance()
        first.kill()
        churn.advance()
        t.wait()
        second.kill()
        t.do("move")
        churn.advance()
        first.start()
        second.start()
        churn.advance()
        first.stop()
        churn.advance()
    rows = t.check()

    second.stop()
    t.do("fill 12000 first=1000")  # a backlog, in calls of several parcels
    second.start()
    assert t.check() == rows + 12000


@pytest.mark.hbase
def test_it_registers_again_after_losing_its_session(
    sidekey: Sidekey, java: JavaClient, namespace: str, daemons: Daemons
) -> None:
    """The rival publishes, so it stands by for just as long as the daemon is registered."""
    daemon = daemons.start(sidekey)
    with socket.socket() as no_broker:
        no_broker.bind(("127.0.0.1", 0))
        brokers = f"127.0.0.1:{no_broker.getsockname()[1]}"
        rival = daemons.start(sidekey, "--publish", "changes", "--brokers", brokers, wait=False)
        rival.expect("Standing by while other daemons send the edits to the indexes")
        assert not re.search(REGISTERED, rival.log())
        daemon.signal(signal.SIGSTOP)
        t = Followed(sidekey, java, namespace)
        rival.expect(REGISTERED)
        t.do("fill 20")
        rival.stop()
    daemon.signal(signal.SIGCONT)
    daemon.expect(REGISTERED, times=2)
    assert t.check() == 20


@pytest.mark.hbase
@pytest.mark.slow
def test_nothing_is_lost_through_splits_and_dead_nodes(
    sidekey: Sidekey, java: JavaClient, namespace: str, daemons: Daemons
) -> None:
    daemon = daemons.start(sidekey)
    t = Followed(sidekey, java, namespace)
    cluster = Cluster()
    try:
        with Churn(t) as churn:
            t.do(f"split {key_of(50)}")
            churn.advance()
            daemon.kill()
            churn.advance()
            cluster.kill("rs1")
            churn.advance()
            daemon.start()
            cluster.heal()
            t.do("move")
            churn.advance()
    finally:
        cluster.heal()
    assert t.check()


@pytest.mark.hbase
@pytest.mark.slow
def test_huge_entries_of_the_log_pass(
    sidekey: Sidekey, java: JavaClient, namespace: str, daemons: Daemons
) -> None:
    daemons.start(sidekey)
    t = Followed(sidekey, java, namespace)
    t.do("fill 6 pad=9000000")
    t.wait()
    assert len(sidekey.rows("SELECT k FROM t WHERE g >= ''")) == 6
