"""What `sidekey serve` does by its schedule, for indexes that need no daemon otherwise."""

import re
from datetime import datetime, timedelta

import pytest

from daemons import Daemon, Daemons
from harness import Sidekey, master_address, wait_until
from java_client import JavaClient
from search_server import SearchServer, create_index
from workload import Fill, Workload, key_of

ROWS = 2000
ON_DUTY = "Doing the upkeep"
KINDS = "incremental", "sampled", "full"


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--window=night"], "such as 23:30-05:00"),
        (["--window=03:00-03:00"], "two different times"),
        (["--window=01:60-03:00"], "such as 23:30-05:00"),
        (["--window=01:00-25:00"], "such as 23:30-05:00"),
        (["--full-every=7d"], "only with --window"),
        (["--window=always", "--sample=200%"], "up to 1"),
        (["--upkeep=no", "--window=always"], "only with --upkeep yes"),
        (["--mend-every=5"], "such as 90s"),
        (["--rate=0"], "above 0"),
    ],
)
def test_bad_options_are_named(options: list[str], cause: str) -> None:
    assert cause in Sidekey("/nonexistent/hbase-site.xml").fails("serve", *options)


def window(start: int, end: int) -> str:
    """In hours from now."""
    times = (datetime.now().astimezone() + timedelta(hours=hours) for hours in (start, end))
    return "--window={:%H:%M}-{:%H:%M}".format(*times)


def outcome(daemon: Daemon, kind: str, index: str = "by_g") -> tuple[int, ...]:
    """The rows, entries and faults of the first such verify to end."""
    said = rf"The {kind} verify of index {index} checked (\d+) rows and (\d+) .* repaired (\d+) "
    daemon.expect(said)
    return tuple(map(int, re.findall(said, daemon.log())[0]))


def faults(sidekey: Sidekey) -> int:
    return len(re.findall(r"^\w+,by_g,", sidekey.run("verify", "t", "--all").out, re.MULTILINE))


@pytest.fixture
def indexed(sidekey: Sidekey, fill: Fill) -> Sidekey:
    fill(ROWS)
    sidekey.sql("CREATE INDEX by_g ON t (g) INCLUDE (n)")
    return sidekey


@pytest.mark.hbase
def test_verifies_keep_to_their_window_resume_and_repair(
    indexed: Sidekey, java: JavaClient, namespace: str, daemons: Daemons
) -> None:
    table, entries = f"{namespace}:t", java.index_table(namespace, "by_g")
    early, later = key_of(1), key_of(30)
    java("put", table, early, "d:n=long:-1")
    java("put", table, later, "d:n=long:-1")
    java("put", table, "old", "d:g=g7", "time=1000")
    java("delete", table, key_of(3))
    [(key, cells)] = java.cells("scan", entries, "key=hex", "limit=1").items()
    java("put", entries, f"hex:{key}", f"{min(cells)}=hex:01")

    # With no ZooKeeper in its address. Pending entries need no window.
    direct = Sidekey(f"{master_address()}?namespace={namespace}")
    daemon = daemons.start(direct, window(3, -3), "--mend-every=0.2s", wait=False)
    daemon.expect("Repaired 1 pending entries of index by_g")
    assert java.cells("scan", entries, "key=hex", "limit=1") == {key: cells}
    daemon.stop()
    assert "Receiving no edits" in daemon.log() and faults(indexed) == 4

    # At this rate the two rows are in different stretches, and the whole would take minutes.
    daemon = daemons.start(indexed, window(-3, 3), "--rate=20")
    daemon.expect(f"Repairing index by_g: stale entry for row {later}")
    daemon.stop()
    daemon = daemons.start(indexed, window(-3, 3), "--rate=100000", "--sample=50%")
    recent, sampled, full = (outcome(daemon, kind) for kind in KINDS)
    assert recent[0] == ROWS - 1 and full[0] == ROWS and full[1] >= ROWS - 1
    assert 0 < sampled[0] < 1300 and 700 < sampled[1] < 1300  # over ten standard deviations
    assert early not in daemon.log()
    assert recent[2] + sampled[2] + full[2] > daemon.log().count("Repairing")
    assert indexed.index("by_g")["verified_by"] in [f"{kind} verify" for kind in KINDS]
    assert faults(indexed) == 0


@pytest.mark.hbase
def test_a_journal_is_replayed_once_its_index_is_back(
    coprocessed: Sidekey, java: JavaClient, namespace: str, daemons: Daemons
) -> None:
    coprocessed.sql(
        "CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, g TEXT);"
        "CREATE INDEX by_g ON t (g) WITH (on_failure = 'journal')"
    )
    entries = min((t for t in java("tables", namespace) if "_by_g_" in t), key=len)
    java("disable", entries)
    java("fill", f"{namespace}:t", "300")
    daemon = daemons.start(coprocessed, "--mend-every=0.2s", "--rate=200")
    daemon.expect(ON_DUTY)
    java("enable", entries)
    daemon.expect(r"Replayed \d+ journaled entries of index by_g")
    assert coprocessed.index("by_g")["journaled"] == 0 and java("count", entries) == ["300"]
    coprocessed.ok("verify", "t")


@pytest.mark.hbase
@pytest.mark.slow
def test_one_daemon_is_on_duty_and_blames_no_live_write(
    indexed: Sidekey, java: JavaClient, namespace: str, daemons: Daemons
) -> None:
    often = "--window=always", "--verify-every=1s", "--full-every=1s", "--mend-every=1s"
    first = daemons.start(indexed, *often)
    first.expect(ON_DUTY)
    second = daemons.start(indexed, *often)
    with Workload(indexed, ROWS) as workload:
        first.expect("The full verify", times=2)
        workload.kill_writers()
    assert "Repairing" not in first.log()
    first.kill()
    java("put", f"{namespace}:t", "new", "d:g=g7")
    second.expect("missing entry for row new")
    wait_until(lambda: faults(indexed) == 0)


@pytest.mark.hbase
@pytest.mark.slow
def test_an_asynchronous_index_gains_what_the_log_lacked(
    sidekey: Sidekey, fill: Fill, java: JavaClient, namespace: str, daemons: Daemons
) -> None:
    fill(ROWS)
    daemons.start(sidekey, "--upkeep=no")
    sidekey.sql("CREATE INDEX by_g ON t (g) WITH (maintenance = 'async')")
    java("put", f"{namespace}:t", "unlogged", "d:g=new", "wal=skip")
    daemon = daemons.start(sidekey, "--window=always")
    assert sum(outcome(daemon, kind)[2] for kind in KINDS) == 1
    assert sidekey.rows("SELECT k FROM t WHERE g = 'new'") == [["unlogged"]]


@pytest.mark.hbase
@pytest.mark.slow
def test_a_search_index_is_verified_in_stretches(
    sidekey: Sidekey, search: SearchServer, daemons: Daemons
) -> None:
    sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, name TEXT)")
    sidekey.sql("INSERT INTO t VALUES " + ", ".join(f"('k{i:02}', 'ann')" for i in range(60)))
    daemons.start(sidekey, "--upkeep=no")
    sidekey.sql(create_index(search.url))
    [name] = search.indexes()
    document = search("GET", f"/{name}/_doc/{b'k00'.hex()}")["_source"]
    search("PUT", f"/{name}/_doc/{b'x'.hex()}", document | {"sidekey-key": b"x".hex()})
    search("DELETE", f"/{name}/_doc/{b'k59'.hex()}")
    daemon = daemons.start(sidekey, "--window=always", "--rate=40")
    outcome(daemon, "full", "names")
    repairs = re.findall(r"(\w+) entry for row (\w+)", daemon.log())
    assert sorted(repairs) == [("missing", "k59"), ("orphan", "x")]
    sidekey.ok("verify", "t")
