"""Clusters with one kind of security each: the demo in every mode, the levels, and the sink."""

import os
import re
import socket
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pytest

from daemons import Daemon, Daemons
from harness import PATIENCE, PROGRAM, ROOT, Sidekey, wait_until
from secured import (
    Authority,
    SecuredCluster,
    Settings,
    access_settings,
    await_access_control,
    denied,
    fails_for_protection,
    kerberos_settings,
    secured_cluster,
    tls_settings,
)
from shipping import Shipper, greeting

pytestmark = [pytest.mark.hbase, pytest.mark.slow]

MODES = ["client", "coprocessor", "async"]
TABLE = "CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, g TEXT, pad TEXT)"


def run_demo(cluster: SecuredCluster, mode: str, folder: Path) -> None:
    """Then changes a row, which in `async` mode reaches the index only through the sink."""
    sidekey = cluster.sidekey("hbase", namespace=mode, maintenance=mode)
    with Daemons(folder) as daemons:
        if mode == "coprocessor":
            cluster.install(sidekey)
        if mode == "async":
            daemons.start(cluster.sidekey("daemon", namespace=mode))
        command = [str(ROOT / "scripts" / "demo"), PROGRAM, str(sidekey.store)]
        environment = os.environ | {"ROWS": "3000"}
        text = subprocess.check_output(command, env=environment, text=True, timeout=PATIENCE)
        assert "orders is clean" in text and "index idx_user_order" in text
        assert sidekey.index("idx_user_order")["maintenance"] == mode
        sidekey.sql("INSERT INTO orders VALUES ('new', 'someone', 'NEW', '2026-04-01', 1)")
        query = "SELECT order_id FROM orders WHERE user_id = 'someone'"
        assert sidekey.sql(query, "--wait") == "order_id\nnew\n"


def relay(sidekey: Sidekey, daemon: Daemon, refusal: str) -> None:
    """Has a region server call on the daemon, which must refuse it."""
    sidekey.sql(TABLE + "; CREATE INDEX i ON t (g) WITH (maintenance = 'async')")
    daemon.expect(f"Refused a connection .*{refusal}")
    sidekey.sql("DROP TABLE t")


@pytest.fixture(scope="class")
def kerberised(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SecuredCluster]:
    def settings(cluster: SecuredCluster) -> Settings:
        return kerberos_settings(cluster.kdc, "privacy") | access_settings()

    with secured_cluster(tmp_path_factory.mktemp("kerberos"), settings, servers=2) as cluster:
        java = cluster.java("hbase")
        await_access_control(java)
        java("grant", "@", "sidekey", "RW")
        yield cluster


class TestKerberos:
    @pytest.mark.parametrize("mode", MODES)
    def test_demo(self, kerberised: SecuredCluster, mode: str, tmp_path: Path) -> None:
        run_demo(kerberised, mode, tmp_path)

    def test_the_coprocessor_needs_no_rights_of_the_writer(
        self, kerberised: SecuredCluster
    ) -> None:
        admin = kerberised.sidekey("hbase", namespace="own")
        java, writer = kerberised.java("hbase"), kerberised.java("writer")
        kerberised.install(admin)
        admin.sql(TABLE + "; CREATE INDEX i ON t (g) INCLUDE (n) WITH (buckets = 4, regions = 4)")
        java("grant", "own:t", "writer", "W")  # and none on the index or the catalog
        wait_until(lambda: not denied(writer, "put", "own:t", "first", "d:g=g1"))
        for _ in range(2):
            writer("fill", "own:t", "500", "groups=50")
            writer("delete", "own:t", "first")
            java("move", "own:t")
        assert admin.value("SELECT count(*) FROM t WHERE g = 'g1'") == "10"
        admin.ok("verify", "t")
        assert denied(writer, "scan", java.index_table("own", "i"))

    def test_the_sink_lets_in_only_region_servers(
        self, kerberised: SecuredCluster, tmp_path: Path
    ) -> None:
        admin = kerberised.sidekey("hbase", namespace="door")
        with Daemons(tmp_path) as daemons:
            daemon = daemons.start(kerberised.sidekey("daemon", namespace="door"))
            kerberos = b"HBas\x00\x51"
            for start, refusal in (
                (greeting(), "does not authenticate with Kerberos"),
                (kerberos + b"\0\0\0\3bad", "[Tt]oken"),
                (kerberos + b"\xff" * 70000, "token is too large"),
            ):
                with Shipper(daemon.address(), start):
                    daemon.expect(f"Refused a connection .*{refusal}")
            daemon.stop()
            # The servers' principal is not what this daemon takes it to be.
            others: Settings = {"hbase.regionserver.kerberos.principal": "hbase/localhost@OTHER"}
            daemon = daemons.start(kerberised.sidekey("daemon", others, namespace="door"))
            relay(admin, daemon, "hbase/localhost@TEST.LOCAL is not a region server")

    def test_the_sink_needs_a_keytab(
        self, kerberised: SecuredCluster, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        monkeypatch.setenv("KRB5CCNAME", kerberised.kdc.kinit(tmp_path / "tickets", "daemon"))
        assert "name a keytab that holds sidekey/_HOST" in kerberised.sidekey(None).fails("serve")


@pytest.mark.parametrize("level", ["authentication", "integrity"])
def test_a_lower_protection_is_used_only_if_named(level: str, tmp_path: Path) -> None:
    with secured_cluster(tmp_path, lambda c: kerberos_settings(c.kdc, level)) as secured:
        run_demo(secured, "async", tmp_path)
        strict = secured.sidekey("hbase", {"hbase.rpc.protection": "privacy"})
        assert "differs from ours, which is privacy" in fails_for_protection(strict)
        secured.sidekey("hbase", {"hbase.rpc.protection": f"privacy,{level}"}).ok("status")


def knock(daemon: Daemon, authority: Authority, keys: Path | None) -> object:
    """Returns the serial number of the daemon's certificate, once the daemon has hung up."""
    context = ssl.create_default_context(cafile=authority.own)
    if keys:
        context.load_cert_chain(keys)
    plain = socket.create_connection(daemon.address(), PATIENCE)
    with context.wrap_socket(plain, server_hostname="localhost") as connection:
        serial = (connection.getpeercert() or {})["serialNumber"]
        with suppress(OSError):
            connection.sendall(b"goodbye")
            while connection.recv(4096):
                pass
    return serial


@pytest.fixture(scope="class")
def with_tls(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SecuredCluster]:
    def settings(cluster: SecuredCluster) -> Settings:
        both: Settings = {"hbase.rpc.tls.enabledProtocols": "TLSv1.3,TLSv1.2"}
        return tls_settings(cluster.authority) | both

    with secured_cluster(tmp_path_factory.mktemp("tls"), settings) as cluster:
        yield cluster


class TestTls:
    @pytest.mark.parametrize("mode", MODES)
    def test_demo(self, with_tls: SecuredCluster, mode: str, tmp_path: Path) -> None:
        run_demo(with_tls, mode, tmp_path)

    def test_the_sink_checks_its_clients_and_reloads_its_key(
        self, with_tls: SecuredCluster, tmp_path: Path
    ) -> None:
        own = with_tls.authority.issue_for("localhost")
        changes: Settings = {
            "hbase.rpc.tls.keystore.location": own,
            "hbase.rpc.tls.certReload": "true",
        }
        with Daemons(tmp_path) as daemons:
            daemon = daemons.start(with_tls.sidekey(None, changes, namespace="door"))
            for keys, refusal in (
                (None, "did not return a certificate"),
                (Authority(tmp_path / "stranger").pem, "certificate is not trusted"),
                (with_tls.authority.issue_for("elsewhere"), "not for the host 127.0.0.1"),
            ):
                knock(daemon, with_tls.authority, keys)
                daemon.expect(f"Refused a connection .*{refusal}")
            with Shipper(daemon.address()):
                daemon.expect("Refused a connection .*does not speak TLS")
            before = knock(daemon, with_tls.authority, own)
            with_tls.authority.issue_for("localhost")
            assert knock(daemon, with_tls.authority, own) != before


def test_visibility_labels_are_refused(tmp_path: Path) -> None:
    labels = "org.apache.hadoop.hbase.security.visibility.VisibilityController"
    with secured_cluster(tmp_path, lambda _: access_settings(labels)) as secured:
        java, sidekey = secured.java("hbase"), secured.sidekey(None, maintenance="client")
        wait_until(lambda: "hbase:labels" in java("tables", "hbase"))
        await_access_control(java)
        java("label", "secret", "someone")
        sidekey.sql(TABLE)
        create = "CREATE INDEX i ON t (g)"
        assert re.search("has visibility labels.*alter 't'", sidekey.fails("sql", create))
        java("alter", "t", "table.sidekey.unlabelled=true")
        sidekey.sql(f"{create}; DROP INDEX i")
        java("put", "t", "row", "d:g=x", "label=secret")
        assert "has a visibility label" in sidekey.fails("sql", create)
        java("alter", "t", "table.hbase.security.access.early_out=false")
        assert "cell ACLs switched on" in sidekey.fails("sql", create)
