"""Builds that write HFiles and bulk-load them."""

import os
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from harness import Sidekey, finish
from java_client import JavaClient
from workload import GROUPS, key_of

pytestmark = pytest.mark.hbase

FIRST_ROUND = 65536
ROWS = 100_000  # two rounds
FEW_ROWS = 30_000  # one


class Site:
    """Table t, and the folder under which its index by_g is staged."""

    def __init__(self, sidekey: Sidekey, java: JavaClient, namespace: str) -> None:
        self.sidekey, self.java, self.namespace = sidekey, java, namespace
        self.folder = Path(os.environ["SIDEKEY_TEST_CLUSTER"], "coprocessor", namespace).resolve()
        self.rows: dict[str, tuple[int, str]] = {}
        sidekey.ok("install", "--to", self.folder.as_uri())

    def fill(self, rows: int) -> None:
        self.java("create", f"{self.namespace}:t", f"splits={key_of(rows // 2)}")
        self.java("fill", f"{self.namespace}:t", str(rows), f"groups={GROUPS}")
        self.sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, g TEXT, a INT, b INT)")
        self.rows = {key_of(n): (n, f"g{n % GROUPS}") for n in range(rows)}

    def create(self, mode: str, *options: str) -> subprocess.Popen[bytes]:
        settings = f"maintenance = '{mode}', buckets = 4"
        return self.sidekey.start(
            "sql", *options, f"CREATE INDEX by_g ON t (g) INCLUDE (n) WITH ({settings})"
        )

    def index_table(self) -> str:
        return self.java.index_table(self.namespace, "by_g")

    def puts(self) -> int:
        """Into the index. HBase also counts one for each file."""
        return int(self.java("requests", self.index_table())[0].split()[1])

    def staged(self) -> list[Path]:
        try:
            return list(self.folder.glob("staging-*/*"))
        except FileNotFoundError:
            return []

    def await_file(self, build: subprocess.Popen[bytes]) -> Path:
        """Spins, since a file is there for only a moment."""
        while not (files := self.staged()):
            assert build.poll() is None, finish(build)
        return files[0]

    def freeze(self, build: subprocess.Popen[bytes]) -> Path:
        """Stops the build in the midst of a load, and returns its staging folder."""
        folder = self.await_file(build).parent
        build.send_signal(signal.SIGSTOP)
        return folder

    def change_rows(self) -> None:
        """At the start of each region, and at the end."""
        count = len(self.rows)
        for n in (0, count // 2, count - 3):
            moved, changed, deleted = key_of(n), key_of(n + 1), key_of(n + 2)
            self.sidekey.sql(
                f"""UPDATE t SET g = 'g7' WHERE k = '{moved}';
                    UPDATE t SET n = -1 WHERE k = '{changed}';
                    DELETE FROM t WHERE k = '{deleted}'"""
            )
            self.rows[moved] = (n, "g7")
            self.rows[changed] = (-1, self.rows[changed][1])
            del self.rows[deleted]

    def check(self) -> None:
        assert not list(self.folder.glob("staging-*"))
        expected = sorted((g, k, str(n)) for k, (n, g) in self.rows.items())
        query = "SELECT g, k, n FROM t WHERE g >= 'g' ORDER BY g, k"
        assert self.sidekey.uses("by_g", query)
        assert list(map(tuple, self.sidekey.rows(query))) == expected
        found = self.sidekey.rows("SELECT k FROM t WHERE g = 'g7' ORDER BY k DESC")
        assert found == [[k] for g, k, _ in reversed(expected) if g == "g7"]
        assert self.sidekey.ok("verify", "t").err.startswith("t is clean: ")


@pytest.fixture
def site(sidekey: Sidekey, java: JavaClient, namespace: str) -> Site:
    return Site(sidekey, java, namespace)


def succeeds_by_files(build: subprocess.Popen[bytes]) -> bool:
    result = finish(build)
    assert result.status == 0, result.err
    return "is built with puts" not in result.err


def test_loaded_entries_lose_to_live_writes(site: Site) -> None:
    site.fill(ROWS)
    build = site.create("coprocessor")
    staging = site.freeze(build)
    assert stat.S_IMODE(staging.stat().st_mode) == 0o700
    site.change_rows()
    site.java("compact", site.index_table())  # which must keep their markers
    build.send_signal(signal.SIGCONT)
    assert succeeds_by_files(build)

    assert site.puts() < 100
    read = int(site.java("requests", f"{site.namespace}:t")[0].split()[0])
    assert ROWS - 3 <= read < 1.5 * ROWS, "the table is read once"
    site.check()
    site.java("compact", site.index_table())
    site.check()


def test_files_are_cut_again_after_a_split(site: Site) -> None:
    site.fill(FEW_ROWS)
    site.folder.chmod(0o775)
    build = site.create("client")
    staging = site.freeze(build)
    assert stat.S_IMODE(staging.stat().st_mode) == 0o770
    for bucket in range(4):
        site.java("split", site.index_table(), rf"\x0{bucket}\x01g3")
    build.send_signal(signal.SIGCONT)
    assert succeeds_by_files(build)
    assert site.puts() < 100
    site.check()


def test_a_build_resumes_after_the_last_round_that_was_loaded(site: Site) -> None:
    site.fill(ROWS)
    sidekey = site.sidekey
    build = site.create("coprocessor")
    staging = site.await_file(build).parent
    while staging.exists():
        assert build.poll() is None
    site.freeze(build)
    build.kill()
    build.wait()
    assert staging.exists()
    assert FIRST_ROUND <= int(sidekey.index("by_g")["detail"].split()[0]) < ROWS
    site.change_rows()

    build = sidekey.start("build", "by_g")
    assert succeeds_by_files(build)
    assert site.puts() < 100
    site.check()


def test_staged_files_go_with_a_cancelled_or_dropped_build(site: Site) -> None:
    site.fill(FEW_ROWS)
    build = site.create("client")
    staging = site.freeze(build)
    site.sidekey.ok("build", "--cancel", "by_g")
    build.send_signal(signal.SIGCONT)
    assert "cancelled" in finish(build).err and not staging.exists()
    assert site.sidekey.index("by_g")["detail"].startswith("0 rows read")

    build = site.sidekey.start("build", "by_g")
    site.freeze(build)
    build.kill()
    build.wait()
    assert staging.exists()
    site.sidekey.sql("DROP INDEX by_g")
    assert not staging.exists()


def test_a_build_puts_what_the_servers_cannot_load(site: Site) -> None:
    site.fill(ROWS)
    build = site.create("client")
    site.await_file(build)
    while files := site.staged() or list(site.folder.glob("staging-*")):
        for file in filter(Path.is_file, files):
            file.unlink(missing_ok=True)  # to the servers, as if the folder were not shared
    result = finish(build)
    assert result.status == 0 and result.err.count("is built with puts") == 1, result.err
    assert site.puts() >= ROWS
    site.check()


def test_a_build_with_a_rate_puts(site: Site) -> None:
    site.fill(FEW_ROWS)
    assert finish(site.create("client", "--rate=1000000")).status == 0
    assert site.puts() == FEW_ROWS
