"""Fixtures for the tests of the command. $SIDEKEY names the program (default: build/sidekey).

With SIDEKEY_TEST_STORE=hbase, each test's store is a namespace of its own on the cluster that
$SIDEKEY_TEST_HBASE and $SIDEKEY_TEST_CLUSTER name. A test without a marker runs on both stores.
Those marked `slow` run only with SIDEKEY_TEST_FULL=1.
"""

import os
import shutil
import signal
from collections.abc import Iterator
from pathlib import Path

import pytest

from daemons import Daemons
from harness import ON_HBASE, ROOT, Sidekey, installed
from java_client import Janitor, JavaClient
from nodes import Cluster
from search_server import SearchServer
from workload import GROUPS, Fill


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "embedded: needs a local store, or is alike on any store")
    config.addinivalue_line("markers", "hbase: needs a cluster")
    config.addinivalue_line("markers", "slow: runs only with SIDEKEY_TEST_FULL=1")
    # A background job inherits an ignored SIGINT, and would hand that on to the program.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    unwanted = {"embedded" if ON_HBASE else "hbase"}
    if os.environ.get("SIDEKEY_TEST_FULL") != "1":
        unwanted.add("slow")
    left_out = [item for item in items if any(map(item.get_closest_marker, unwanted))]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(autouse=True)
def environment(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    """Keeps the user's own store and history out of reach, and large files off the disk after."""
    for name in ("SIDEKEY_STORE", "SIDEKEY_HISTORY", "EDITRC"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TERM", "xterm")
    suppressions = Path(__file__).with_name("leaks.supp")
    monkeypatch.setenv("LSAN_OPTIONS", f"suppressions={suppressions}:print_suppressions=0")
    yield
    shutil.rmtree(tmp_path)


@pytest.fixture(scope="session")
def java() -> Iterator[JavaClient]:
    client = JavaClient()
    yield client
    client.close()


@pytest.fixture(scope="session")
def janitor() -> Iterator[Janitor]:
    janitor = Janitor()
    yield janitor
    janitor.close()


@pytest.fixture
def namespace(janitor: Janitor) -> Iterator[str]:
    """The name of a namespace that does not exist yet."""
    name = janitor.name()
    yield name
    janitor.drop(name)


@pytest.fixture
def store(tmp_path: Path, request: pytest.FixtureRequest) -> str:
    """An empty store, as --store takes it. Only tests marked `embedded` assume that it is a path."""
    if not ON_HBASE:
        return str(tmp_path / "store")
    settings = f"namespace={request.getfixturevalue('namespace')}&maintenance=client&lease_ms=200"
    return f"{os.environ['SIDEKEY_TEST_HBASE']}?{settings}"


@pytest.fixture
def sidekey(store: str) -> Iterator[Sidekey]:
    program = Sidekey(store)
    yield program
    program.close()


@pytest.fixture
def cluster(janitor: Janitor, sidekey: Sidekey) -> Iterator[Cluster]:
    """Is whole again before the test's namespace is dropped, for it is set up after `sidekey`."""
    janitor.wait()
    cluster = Cluster()
    yield cluster
    cluster.heal()


@pytest.fixture
def coprocessed(namespace: str) -> Iterator[Sidekey]:
    """The program, aimed at `namespace` with the coprocessor installed: its indexes' default."""
    program = installed(namespace)
    yield program
    program.close()


@pytest.fixture
def daemons(tmp_path: Path, namespace: str) -> Iterator[Daemons]:
    """Starts `sidekey serve`. Each must stop cleanly at the end, before `namespace` is dropped."""
    with Daemons(tmp_path) as started:
        yield started


@pytest.fixture(scope="session")
def search_server() -> Iterator[SearchServer]:
    server = SearchServer()
    try:
        server.start()
        yield server
    finally:
        server.close()


@pytest.fixture
def search(search_server: SearchServer) -> SearchServer:
    """OpenSearch, with none of Sidekey's indexes."""
    search_server.empty()
    return search_server


@pytest.fixture
def shop(sidekey: Sidekey) -> Sidekey:
    """The store of examples/."""
    sidekey.ok("sql", stdin=(ROOT / "examples" / "orders.sql").read_text())
    sidekey.ok("load", "orders", ROOT / "examples" / "orders.csv")
    return sidekey


@pytest.fixture
def fill(sidekey: Sidekey, java: JavaClient, namespace: str) -> Fill:
    """Has Java write table t, in four regions, and adopts it. Tool.java describes the rows."""

    def fill(rows: int) -> None:
        splits = ",".join(f"r{rows * part // 4:09}" for part in (1, 2, 3))
        java("create", f"{namespace}:t", f"splits={splits}")
        java("fill", f"{namespace}:t", str(rows), f"groups={GROUPS}")
        sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, g TEXT, pad TEXT)")

    return fill
