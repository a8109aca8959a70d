"""HDFS that takes only Kerberos and HTTPS, under an HBase that takes only Kerberos."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from hadoop import ON_HDFS, running_hdfs
from oracle import GROUPS, Subject
from secured import SecuredCluster, kerberos_settings
from spark import submit

pytestmark = [pytest.mark.hbase, pytest.mark.slow]


class OnHdfs(SecuredCluster):
    def start_kdc(self) -> None:
        super().start_kdc()
        self.patch = self.cleanup.enter_context(pytest.MonkeyPatch.context())
        for name, value in (self.kdc.variables | {"KDC": str(self.kdc.folder)}).items():
            self.patch.setenv(name, value)
        self.hdfs = self.cleanup.enter_context(running_hdfs(self.folder / "hdfs", self.patch))
        self.hdfs.share_settings(self.folder)


def test_servers_take_private_files_by_the_builders_token(tmp_path: Path) -> None:
    with ExitStack() as cleanup:
        cluster = OnHdfs(tmp_path, cleanup)
        on_hdfs = dict(pair.split("=") for pair in ON_HDFS)
        cluster.start(kerberos_settings(cluster.kdc, "privacy") | on_hdfs, 0)
        alice, hdfs = cluster.sidekey("alice", namespace="own"), cluster.hdfs

        assert "SIDEKEY_HDFS_CA_FILE" in alice.fails("install", "--to", "hdfs:///sidekey")
        cluster.patch.setenv("SIDEKEY_HDFS_CA_FILE", str(hdfs.folder / "certificate.pem"))
        alice.ok("install", "--to", "hdfs:///sidekey")
        assert "Permission denied: user=mallory" in cluster.sidekey("mallory").fails(
            "install", "--to", "hdfs:///sidekey/more"
        )

        t = Subject(alice, cluster.java("alice"), "own")
        t.do(f"fill 30000 {GROUPS}")
        built = alice.ok("sql", "CREATE INDEX by_g ON t (g) INCLUDE (n)")
        assert "with puts" not in built.err, built.err
        built = submit(alice, tmp_path, "sql", "CREATE INDEX by_n ON t (n)")
        assert built.status == 0 and "with puts" not in built.err, built.err
        t.verify()

        files = hdfs.listing("/hbase/data/own")
        for index in ("by_g", "by_n"):
            assert "alice" in [owner for path, (_, owner) in files.items() if index in path]
        [jar] = hdfs.listing("/sidekey", "/hbase/staging")
        assert jar.endswith(".jar")
