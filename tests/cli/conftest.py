"""Fixtures for the tests of the command. $SIDEKEY names the program (default: build/sidekey)."""

import shutil
import signal
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import ROOT, Sidekey


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "embedded: needs the store to be a local folder")
    # A background job inherits an ignored SIGINT, and would hand that on to the program.
    signal.signal(signal.SIGINT, signal.default_int_handler)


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


@pytest.fixture
def store(tmp_path: Path) -> str:
    """An empty store, as --store takes it. Only tests marked `embedded` assume that it is a path."""
    return str(tmp_path / "store")


@pytest.fixture
def sidekey(store: str) -> Iterator[Sidekey]:
    program = Sidekey(store)
    yield program
    program.close()


@pytest.fixture
def shop(sidekey: Sidekey) -> Sidekey:
    """The store of examples/."""
    sidekey.ok("sql", stdin=(ROOT / "examples" / "orders.sql").read_text())
    sidekey.ok("load", "orders", ROOT / "examples" / "orders.csv")
    return sidekey
