"""One cluster with everything on: Kerberos with privacy inside TLS, grants, and encryption."""

import re
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from daemons import Daemons
from harness import PATIENCE, Sidekey, finish, send, wait_until
from java_client import JavaClient
from secured import (
    PASSWORD,
    Authority,
    SecuredCluster,
    Settings,
    access_settings,
    await_access_control,
    denied,
    encryption_settings,
    eventually,
    fails_for_protection,
    kerberos_settings,
    keytool,
    run,
    secured_cluster,
    tls_settings,
)

pytestmark = pytest.mark.hbase

TABLE = "CREATE TABLE {} (k TEXT PRIMARY KEY, n BIGINT, g TEXT, pad TEXT)"
BY_G = "SELECT k, n FROM t WHERE g = 'g7'"
KEYS, TRUST = "hbase.rpc.tls.keystore.", "hbase.rpc.tls.truststore."


@dataclass
class Scene:
    """Table t has 100 rows, an index in `coprocessor` mode, a reader and a writer."""

    cluster: SecuredCluster
    java: JavaClient
    admin: Sidekey

    def tables_of(self, index: str) -> list[str]:
        return [name for name in self.java("tables", "default") if f"_{index}_" in name]

    def grants(self, table: str) -> dict[str, str]:
        return dict(line.split() for line in self.java("grants", table))

    def encryption(self, table: str) -> list[str]:
        return [line.split(" ", 2)[2] for line in self.java("describe", table) if "ENCRYPT" in line]

    def adopt(self, table: str, *settings: str, rows: int = 100) -> None:
        self.java("create", table, *settings)
        self.java("fill", table, str(rows), "groups=50")
        self.admin.sql(TABLE.format(table) + " WITH (family = 'd')")


@pytest.fixture(scope="module")
def scene(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Scene]:
    folder = tmp_path_factory.mktemp("secured")

    def settings(cluster: SecuredCluster) -> Settings:
        wire = kerberos_settings(cluster.kdc, "privacy") | tls_settings(cluster.authority)
        return wire | access_settings() | encryption_settings(folder)

    with secured_cluster(folder, settings) as cluster:
        scene = Scene(cluster, cluster.java("hbase"), cluster.sidekey("hbase"))
        await_access_control(scene.java)
        cluster.install(scene.admin)
        scene.adopt("t")
        scene.java("encrypt", "t")
        for user, rights in (("reader", "R"), ("writer", "W"), ("sidekey", "RW")):
            scene.java("grant", "t", user, rights)
            scene.java("grant", "sidekey_catalog", user, "RW" if user == "sidekey" else "R")
        scene.admin.sql("CREATE INDEX by_g ON t (g) INCLUDE (n) WITH (on_failure = 'journal')")
        eventually(cluster.sidekey("reader"), "sql", BY_G)
        yield scene


# ---- Rights --------------------------------------------------------------------------------------


def test_a_writer_writes_and_a_reader_reads_through_every_index(
    scene: Scene, tmp_path: Path
) -> None:
    reader, writer = scene.cluster.sidekey("reader"), scene.cluster.java("writer")
    with Daemons(tmp_path) as daemons:
        daemon = daemons.start(scene.cluster.sidekey("daemon"))
        scene.admin.sql("CREATE INDEX by_n ON t (n) WITH (maintenance = 'async')")
        writer("put", "t", "new", "d:n=long:1000", "d:g=fresh")
        for query, index in (("g = 'fresh'", "by_g"), ("n = 1000", "by_n")):
            assert reader.uses(index, f"SELECT k FROM t WHERE {query}")
            assert reader.sql(f"SELECT k FROM t WHERE {query}", "--wait") == "k\nnew\n"
        daemon.expect("do not follow their tables' grants: .*ADMIN")
    assert denied(writer, "scan", scene.tables_of("by_g")[0])
    assert "AccessDenied" in reader.fails("sql", "DELETE FROM t WHERE k = 'new'")
    assert reader.index("by_g")["state"] == "ready"
    reader.ok("verify", "t")

    tables = scene.tables_of("by_g") + scene.tables_of("by_n")
    assert len(tables) == 4  # with a journal and a trail
    for table in tables:
        assert scene.grants(table) == scene.grants("t")
        assert scene.encryption(table) == scene.encryption("t") != []


def test_a_user_without_rights_reads_nothing(scene: Scene) -> None:
    mallory, java = scene.cluster.sidekey("mallory"), scene.cluster.java("mallory")
    assert re.search("AccessDenied.*sidekey_catalog", mallory.fails("sql", BY_G))
    tables = scene.java("tables", "default")
    assert len(tables) >= 4 and all(denied(java, "scan", table) for table in tables)

    scene.admin.ok("verify", "t", "--repair")  # which leaves its results in the catalog
    scene.java("grant", "sidekey_catalog", "mallory", "R")
    wait_until(lambda: not denied(java, "scan", "sidekey_catalog"))
    assert re.search("AccessDenied.*sidekey_t_by_g", mallory.fails("sql", BY_G))
    assert not re.search(r"r0000|\bg7", "".join(java("scan", "sidekey_catalog", "as=string")))
    scene.java("grant", "sidekey_catalog", "mallory", "-")


def test_later_grants_and_revokes_are_reported_and_followed(scene: Scene) -> None:
    [index, _] = scene.tables_of("by_g")
    scene.java("grant", "t", "alice", "R")
    scene.java("grant", index, "mallory", "R")
    assert scene.admin.run("grants", "--dry-run").status == 1
    doctor = scene.admin.run("doctor")
    assert doctor.status == 1
    assert f"{index},failed,\"mallory has 'R'" in doctor.out and "sidekey grants t" in doctor.out

    changes = scene.admin.records("grants", "t")
    assert {(row["user"], row["before"], row["after"]) for row in changes} == {
        ("alice", "", "R"),
        ("mallory", "R", ""),
    }
    assert scene.grants(index) == scene.grants("t")
    assert "grants,t,ok" in scene.admin.ok("doctor").out
    scene.java("grant", "t", "alice", "-")
    scene.admin.ok("grants")
    assert "alice" not in scene.grants(index)


def test_cell_acls_are_refused(scene: Scene) -> None:
    with pytest.raises(AssertionError, match="takes no cell ACLs or visibility labels"):
        scene.java("put", "t", "secret", "d:g=x", "acl=mallory")
    scene.adopt("cells")
    scene.java("put", "cells", "secret", "d:g=x", "acl=mallory")
    assert "has a cell ACL" in scene.admin.fails("sql", "CREATE INDEX no ON cells (g)")
    assert scene.tables_of("no") == []


@pytest.mark.slow
def test_a_grant_on_a_column_counts_only_if_it_covers_the_index(scene: Scene) -> None:
    scene.java("create", "parts", "families=d,pay")
    scene.admin.sql(
        "CREATE TABLE parts (k TEXT PRIMARY KEY, g TEXT, salary TEXT FROM 'pay:s', "
        "band TEXT AS (substr(salary, 1, 1))) WITH (family = 'd', maintenance = 'client')"
    )
    scene.java("grant", "parts", "reader", "R", "d", "g")
    scene.java("grant", "parts", "alice", "R", "pay")
    for index, columns, users in (
        ("plain", "(g) WITH (nulls = 'skip')", {"reader"}),
        ("whole", "(g) WITH (nulls = 'keep')", set()),  # it shows the key of every row
        ("covering", "(g) INCLUDE (salary) WITH (nulls = 'skip')", set()),
        ("derived", "(band) WITH (nulls = 'skip')", {"alice"}),
    ):
        scene.admin.sql(f"CREATE INDEX {index} ON parts {columns}")
        [table] = scene.tables_of(index)
        assert set(scene.grants(table)) == {"hbase", *users}


@pytest.mark.slow
def test_the_daemon_follows_grants_and_encryption(scene: Scene, tmp_path: Path) -> None:
    scene.adopt("kept")
    scene.java("grant", "kept", "reader", "R")
    scene.admin.sql("CREATE INDEX watched ON kept (g)")
    [index] = scene.tables_of("watched")
    reader, query = scene.cluster.sidekey("reader"), "SELECT k FROM kept WHERE g = 'g7'"
    eventually(reader, "sql", query)
    with Daemons(tmp_path) as daemons:
        daemon = daemons.start(scene.admin)
        scene.java("grant", "kept", "reader", "-")
        scene.java("encrypt", "kept")
        daemon.expect(f"rights of reader on {index} from 'R' to ''")
        daemon.expect(f"encryption on {index} from '' to 'AES'")
    eventually(reader, "sql", query, status=2)
    assert scene.encryption(index) == scene.encryption("kept")
    assert scene.admin.uses("watched", query)


@pytest.mark.slow
def test_the_owner_of_a_table_indexes_it_without_wider_rights(scene: Scene) -> None:
    scene.java("create", "home:first")
    scene.java("grant", "@home", "alice", "C")
    alice = scene.cluster.sidekey("alice", namespace="home", maintenance="client")
    eventually(alice, "sql", TABLE.format("IF NOT EXISTS t"))
    eventually(alice, "sql", "REPLACE INTO t VALUES ('a', 1, 'g7', '')")
    alice.sql("CREATE INDEX by_g ON t (g)")
    assert alice.rows(BY_G) == [["a", "1"]] and alice.uses("by_g", BY_G)
    alice.sql("DROP TABLE t")


@pytest.mark.slow
def test_local_and_hot_indexes_serve_a_reader(scene: Scene) -> None:
    scene.java("create", "mixed")
    scene.java("encrypt", "mixed")
    scene.java("grant", "mixed", "reader", "R")
    scene.admin.sql(
        "CREATE TABLE mixed (k TEXT PRIMARY KEY, owner TEXT FROM KEY slice(0, 2), g TEXT, n BIGINT);"
        "INSERT INTO mixed (k, g, n) VALUES ('u1a', 'x', 1);"
        "CREATE LOCAL INDEX near ON mixed (owner, g);"
        "CREATE INDEX warm ON mixed (n) INCLUDE (g) WITH (cover = 'hot', maintenance = 'client')"
    )
    reader = scene.cluster.sidekey("reader")
    for index, condition in (("near", "owner = 'u1' AND g = 'x'"), ("warm", "n = 1")):
        query = f"SELECT k, g, n FROM mixed WHERE {condition}"
        assert reader.uses(index, query) and reader.rows(query) == [["u1a", "x", "1"]]
    assert scene.admin.records("grants", "mixed") == []
    assert len(scene.encryption("mixed")) == 4  # a cipher and a key for each family
    assert [scene.grants(table) for table in scene.tables_of("warm")] == [scene.grants("mixed")] * 2


@pytest.mark.slow
def test_a_reader_notices_what_makes_an_index_outdated(scene: Scene) -> None:
    scene.adopt("aging")
    scene.java("grant", "aging", "reader", "R")
    scene.admin.sql("CREATE INDEX aged ON aging (g)")
    reader = scene.cluster.sidekey("reader")
    assert reader.index("aged")["state"] == "ready"
    scene.java("alter", "aging", "ttl=86400")
    wait_until(lambda: "TTL was changed" in (reader.index("aged")["detail"] or ""))


@pytest.mark.slow
def test_a_build_shows_no_row_in_the_catalog_or_in_plain_files(scene: Scene) -> None:
    scene.adopt("big", rows=20000)
    scene.java("encrypt", "big")
    build = scene.admin.start("sql", "--rate=500", "CREATE INDEX slowly ON big (g)")
    wait_until(
        lambda: re.match("[1-9].* rows read", scene.admin.index("slowly").get("detail") or "")
    )
    build.kill()
    assert "r0000" not in "".join(scene.java("scan", "sidekey_catalog", "as=string"))
    scene.admin.ok("build", "slowly")
    scene.admin.ok("verify", "big")
    [index] = scene.tables_of("slowly")
    scene.java("flush", index)
    files = list((scene.cluster.folder / "data" / "data" / "default" / index).glob("*/e/*"))
    assert files and not any(b"r00000" in file.read_bytes() for file in files)


@pytest.mark.slow
def test_upkeep_hears_a_mere_reader_and_names_no_row(scene: Scene, tmp_path: Path) -> None:
    scene.adopt("warm", rows=500)
    scene.java("grant", "warm", "reader", "R")
    scene.java("grant", "warm", "sidekey", "RW", "d", "g")
    scene.admin.sql("CREATE INDEX hot ON warm (g) INCLUDE (n) WITH (cover = 'hot')")
    reader, query = scene.cluster.sidekey("reader"), "SELECT n FROM warm WHERE g = 'g7'"
    eventually(reader, "sql", query)

    def is_covered() -> bool:
        steps = reader.records("sql", f"EXPLAIN ANALYZE {query}")
        return not any(step["rows_fetched"] for step in steps)

    with Daemons(tmp_path) as daemons:
        daemon = daemons.start(scene.cluster.sidekey("daemon"))
        daemon.expect("collecting reports needs R on the whole table")
        daemon.stop()
        daemon = daemons.start(scene.admin, "--window=always", "--rate=200")
        wait_until(is_covered)

        def has_verified() -> bool:
            assert "r0000" not in "".join(scene.java("scan", "sidekey_catalog", "as=string"))
            return "incremental verify of index hot checked 500 rows" in daemon.log()

        wait_until(has_verified)
    scene.admin.sql("DROP TABLE warm")


# ---- Kerberos ------------------------------------------------------------------------------------


def test_a_ticket_cache_serves_until_its_ticket_expires(
    scene: Scene, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    sidekey, cache = scene.cluster.sidekey(None), tmp_path / "tickets"
    monkeypatch.setenv("KRB5CCNAME", str(cache))
    assert "there is no Kerberos ticket; run kinit" in sidekey.fails("sql", BY_G)
    scene.cluster.kdc.kinit(cache, "reader")
    assert len(sidekey.rows(BY_G)) == 2

    scene.cluster.kdc.kinit(cache, "reader", "-l", "2s")
    wait_until(lambda: subprocess.run(["klist", "-s"], check=False).returncode)
    assert re.search("ticket of reader@TEST.LOCAL in .* expired at", sidekey.fails("sql", BY_G))
    assert re.search('kerberos,ticket cache,failed,.*,"run kinit', sidekey.run("doctor").out)


def test_a_wrong_principal_fails_with_its_cause(scene: Scene) -> None:
    def failure(changes: Settings | None = None, **more: str) -> str:
        return scene.cluster.sidekey("reader", changes, **more).fails("sql", BY_G)

    assert re.search("log in as alice .*no suitable keys for alice", failure(principal="alice"))
    servers = "hbase.regionserver.kerberos.principal"
    unknown = failure({servers: "typo/_HOST@TEST.LOCAL"})
    assert servers in unknown and "Server typo/localhost@TEST.LOCAL not found" in unknown
    another = failure({servers: "sidekey/_HOST@TEST.LOCAL"})
    assert servers in another and "refused the ticket" in another


def test_nothing_falls_back(scene: Scene, store: str) -> None:
    weaker = scene.cluster.sidekey("reader", {"hbase.rpc.protection": "authentication,integrity"})
    assert "hbase.rpc.protection differs" in fails_for_protection(weaker)
    simple = scene.cluster.sidekey(None, {"hbase.security.authentication": "simple"})
    for sidekey in (simple, Sidekey(scene.cluster.address)):
        assert "requires Kerberos or TLS" in sidekey.fails("sql", BY_G)

    plain: Settings = {"hbase.zookeeper.property.clientPort": re.findall(r":(\d+)/", store)[0]}
    assert "does not speak TLS" in scene.cluster.sidekey("reader", plain).fails("sql", BY_G)
    plain["hbase.client.netty.tls.enabled"] = "false"
    plain["hbase.ipc.client.fallback-to-simple-auth-allowed"] = "true"
    assert "does not use Kerberos" in scene.cluster.sidekey("reader", plain).fails("sql", BY_G)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["cache", "keytab"])
def test_a_long_run_renews_its_ticket(
    scene: Scene, source: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    kdc, life = scene.cluster.kdc, 20
    limit = ["/usr/sbin/kadmin.local", "modprinc", "-maxlife"]
    run(*limit, f"{life}s", "reader", **kdc.variables)
    try:
        monkeypatch.setenv("KRB5CCNAME", kdc.kinit(tmp_path / "tickets", "reader", "-r", "1h"))
        sidekey = scene.cluster.sidekey("reader" if source == "keytab" else None)
        session, log = sidekey.start("sql"), kdc.folder / "kdc.log"

        def query_until(condition: Callable[[], object]) -> None:
            deadline = time.monotonic() + PATIENCE
            while not condition():
                assert session.poll() is None and time.monotonic() < deadline
                send(session, BY_G + ";\n")
                time.sleep(0.5)

        first_expiry = time.time() + life
        query_until(lambda: time.time() > first_expiry)
        seen, issue = len(log.read_text()), "ISSUE: .* reader@TEST.LOCAL for krbtgt"
        query_until(lambda: re.search(issue, log.read_text()[seen:]))
        assert finish(session).status == 0
        assert len(sidekey.rows(BY_G)) == 2
    finally:
        run(*limit, "1d", "reader", **kdc.variables)


@pytest.mark.slow
def test_rows_that_together_pass_what_sasl_unwraps(scene: Scene) -> None:
    scene.java("create", "wide")
    scene.java("fill", "wide", "20", "groups=1", "pad=1000000")
    scene.admin.sql(TABLE.format("wide") + "; CREATE INDEX thin ON wide (g)")
    assert scene.admin.value("SELECT sum(length(pad)) FROM wide WHERE g = 'g0'") == "20000000"


# ---- TLS -----------------------------------------------------------------------------------------


def test_certificates_and_host_names_are_checked(scene: Scene, tmp_path: Path) -> None:
    def failure(changes: Settings) -> str:
        return scene.cluster.sidekey("reader", changes).fails("sql", BY_G)

    stranger = Authority(tmp_path / "stranger")
    assert "its certificate is not trusted" in failure({TRUST + "location": stranger.own})
    assert "handshake" in failure({KEYS + "location": stranger.p12})
    by_address: Settings = {
        "hbase.client.registry.impl": "org.apache.hadoop.hbase.client.MasterRegistry",
        "hbase.masters": "127.0.0.1",
        "hbase.master.kerberos.principal": "hbase/localhost@TEST.LOCAL",
    }
    assert "its certificate is not for the host 127.0.0.1" in failure(by_address)
    by_address["hbase.client.netty.tls.verify.server.hostname"] = "false"
    assert len(scene.cluster.sidekey("reader", by_address).rows(BY_G)) == 2


@pytest.mark.parametrize("kind", ["JKS", "PEM", pytest.param("PKCS12", marks=pytest.mark.slow)])
def test_stores_of_each_format(scene: Scene, kind: str, tmp_path: Path) -> None:
    authority, password = scene.cluster.authority, "an0ther secret"
    keys, trust = tmp_path / "keys", tmp_path / "trust"
    if kind == "PEM":
        locked = run(
            "openssl", "pkey", "-in", authority.pem, "-aes128", "-passout", f"pass:{password}"
        )
        keys.write_text(run("openssl", "x509", "-in", authority.pem) + locked)
        trust = authority.own
    else:
        source = "-srckeystore", authority.p12, "-srcstorepass", PASSWORD
        target = "-deststoretype", kind, "-deststorepass", password, "-destkeypass", password
        keytool("-importkeystore", *source, "-destkeystore", keys, *target)
        target = "-keystore", trust, "-storetype", kind, "-storepass", password
        keytool("-importcert", "-file", authority.own, *target)
    changes: Settings = {"hbase.rpc.tls.ciphersuites": "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"}
    for prefix, path in ((KEYS, keys), (TRUST, trust)):
        changes |= {prefix + "location": path, prefix + "type": kind, prefix + "password": password}
    assert len(scene.cluster.sidekey("reader", changes).rows(BY_G)) == 2

    wrong = scene.cluster.sidekey("reader", changes | {KEYS + "password": "wrong"})
    assert f"key store {keys}: its password is wrong" in wrong.fails("sql", BY_G)
    keys.write_bytes(keys.read_bytes()[:30])
    assert f"key store {keys}: " in scene.cluster.sidekey("reader", changes).fails("sql", BY_G)


@pytest.mark.slow
def test_a_local_index_follows_grants_on_families_and_encryption(scene: Scene) -> None:
    scene.java("create", "near")
    scene.java("fill", "near", "100", "groups=50")
    scene.java("encrypt", "near")
    scene.java("grant", "near", "reader", "R", "d")
    scene.admin.sql(
        """CREATE TABLE near (k TEXT PRIMARY KEY, u TEXT FROM KEY slice(0, 9), n BIGINT, g TEXT);
           CREATE LOCAL INDEX nearby ON near (u, g)"""
    )
    assert scene.encryption("near") == 2 * scene.encryption("near")[:2]
    query = "SELECT n FROM near WHERE u = 'r00000005' AND g = 'g7'"
    reader, writer = scene.cluster.sidekey("reader"), scene.cluster.sidekey("writer")
    eventually(reader, "sql", query)
    assert reader.uses("nearby", query) and reader.rows(query) == [["57"]]

    scene.java("grant", "near", "writer", "R", "d")
    eventually(writer, "sql", "SELECT n FROM near WHERE k = 'r000000057'")
    assert "AccessDenied" in writer.fails("sql", query)
    scene.admin.ok("grants", "near")
    eventually(writer, "sql", query)
    assert writer.rows(query) == [["57"]]
