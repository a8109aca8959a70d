"""The replication peer and scopes that come and go with asynchronous indexes, and what operators
do to them."""

import os

import pytest

from daemons import Daemons
from harness import Sidekey, master_address, wait_until
from java_client import Janitor, JavaClient
from lagging import Lagging, stuck
from nodes import Cluster
from oracle import GROUPS, Storm
from workload import key_of

pytestmark = pytest.mark.hbase


@pytest.fixture
def t(sidekey: Sidekey, java: JavaClient, namespace: str) -> Lagging:
    subject = Lagging(sidekey, java, namespace, 50)
    subject.do(f"fill 100 {GROUPS}")
    return subject


def test_the_last_index_takes_the_peer_and_our_scopes_with_it(t: Lagging) -> None:
    t.do("alter families=v family.REPLICATION_SCOPE=1")
    before = t.do("describe")
    t.create("by_g", "by_a")
    assert len(t.do("peers")) == 1 and t.replicated() == {"d", "v"}
    t.drop("by_g")
    assert len(t.do("peers")) == 1 and t.states() == {"ready"}
    t.drop("by_a")
    assert t.do("peers") == [] and t.do("describe") == before
    assert t.java("tables", t.namespace) == [f"{t.namespace}:sidekey_catalog", t.table]


def test_a_peer_of_the_users_is_not_fed_unasked(t: Lagging) -> None:
    t.java("peer", "add", t.namespace, t.namespace)
    refusal = t.sidekey.fails("sql", "CREATE INDEX by_g ON t (g)")
    assert f"family 'd' of t replicated, and then peer '{t.namespace}'" in refusal
    assert t.replicated() == set() and t.states() == set()


def test_an_address_without_zookeeper_is_refused(t: Lagging) -> None:
    direct = Sidekey(f"{master_address()}?namespace={t.namespace}&maintenance=async")
    assert "?zookeeper=" in direct.fails("sql", "CREATE INDEX by_g ON t (g)")
    direct.close()


@pytest.mark.slow
def test_disable_and_rebuild(t: Lagging, daemons: Daemons) -> None:
    t.serve(daemons)
    t.create("by_g")
    t.sidekey.sql("ALTER INDEX by_g DISABLE")
    assert t.do("peers") == [] and t.replicated() == set()
    for shift in (1, 2):
        t.do(f"fill 100 shift={shift} {GROUPS}")
        t.sidekey.sql("ALTER INDEX by_g REBUILD")
        t.do(f"put {key_of(shift)} d:g=g0")
        t.settle()
        assert t.entries("by_g") == 100
    t.sidekey.sql("DROP TABLE t")
    assert t.do("peers") == [] and t.replicated() == set()


@pytest.mark.parametrize(
    "upheaval",
    [
        "truncate splits=keep",
        pytest.param("restore before", marks=pytest.mark.slow),
        pytest.param("alter family.REPLICATION_SCOPE=0", marks=pytest.mark.slow),
    ],
)
def test_an_upheaval_makes_it_outdated(t: Lagging, daemons: Daemons, upheaval: str) -> None:
    t.serve(daemons)
    if "restore" in upheaval:
        t.do("snapshot before")
    t.create("by_g")
    t.do(upheaval)
    wait_until(lambda: t.states() == {"outdated"})
    t.do("put meanwhile d:g=g1")
    t.wait()
    t.check(indexed=False)
    t.sidekey.ok("build", "by_g")
    t.do("put after d:g=g1")
    t.settle()


@pytest.mark.slow
def test_a_peer_that_is_disabled_or_removed(t: Lagging, daemons: Daemons) -> None:
    t.serve(daemons)
    t.create("by_g")
    [peer] = t.do("peers")
    t.java("peer", "disable", peer)
    t.do("put held d:g=g1")
    assert stuck(t.sidekey, f"enable_peer '{peer}'", "wait", "t").status == 2
    t.java("peer", "enable", peer)
    t.settle()

    t.java("peer", "remove", peer)
    t.do("put lost d:g=g1")
    assert stuck(t.sidekey, "peer was removed", "wait", "t").status == 2
    t.create("by_a")  # its peer does not make up for what by_g has missed
    assert t.sidekey.index("by_g")["state"] == "outdated"
    t.sidekey.ok("build", "by_g")
    t.settle()


@pytest.mark.slow
def test_a_row_key_too_long_for_an_entry_holds_nothing_up(t: Lagging, daemons: Daemons) -> None:
    t.serve(daemons)
    t.create("by_g", "by_a")
    t.do(f"put {'k' * 32_600} d:g=g1")
    t.do("put after v:a=a")
    t.wait()
    assert "row key is too long" in t.sidekey.index("by_g")["detail"]
    assert t.sidekey.index("by_a")["state"] == "ready"
    t.check(indexed=False)


@pytest.mark.slow
def test_two_catalogs_share_a_table(t: Lagging, daemons: Daemons, janitor: Janitor) -> None:
    space = janitor.name()
    other = Sidekey(f"{os.environ['SIDEKEY_TEST_HBASE']}?namespace={space}&lease_ms=200")
    t.serve(daemons)
    t.create("by_g")
    other.sql(
        f"""CREATE TABLE t (k TEXT PRIMARY KEY, g TEXT) WITH (table = '{t.table}', family = 'd');
            CREATE INDEX by_g ON t (g) WITH (maintenance = 'async')"""
    )
    t.do("put new d:g=g9")
    t.settle()
    assert stuck(other, "no daemon is running", "wait", "t").status == 2

    daemon = daemons.start(other)
    assert "scopes of t stay" in t.sidekey.ok("sql", "DROP INDEX by_g").err
    t.do("put newer d:g=g9")
    assert other.sql("SELECT k FROM t WHERE g = 'g9'", "--wait") == "k\nnew\nnewer\n"
    other.sql("DROP TABLE t")
    assert t.do("peers") == [] and t.replicated() == set()
    daemon.stop()
    other.close()
    janitor.drop(space)


@pytest.mark.slow
def test_servers_and_daemons_die_under_writes(
    t: Lagging, daemons: Daemons, cluster: Cluster
) -> None:
    first, second = t.serve(daemons), t.serve(daemons)
    t.create("by_g", "partial")
    still = {key_of(n) for n in range(80, 100)}
    with Storm(t, 80, "overwrites") as storm:
        for server, daemon in (("rs1", first), ("rs2", second)):
            t.do("move")
            storm.advance()
            daemon.kill()
            cluster.kill(server)
            storm.advance()
            t.check(still.__contains__)
            cluster.heal()
            daemon.start()
            t.do(f"put {server} d:g=g9")
            t.wait()
            assert server in t.keys("g9")
        t.do(f"merge {key_of(0)}")
        storm.advance()
        t.verify()
    t.settle()
    t.verify()
