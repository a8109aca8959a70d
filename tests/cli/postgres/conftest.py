"""Fixtures for the tests of the foreign data wrapper, which lies beside $SIDEKEY in postgres/."""

import secrets
from collections.abc import Iterator

import pytest
from server import Database, Server

from harness import ON_HBASE, ROOT, Sidekey


@pytest.fixture(scope="session")
def postgres() -> Iterator[Server]:
    server = Server()
    yield server
    server.close()


@pytest.fixture
def store(store: str, postgres: Server) -> str:
    return store if ON_HBASE else str(postgres.folder / f"store_{secrets.token_hex(4)}")


@pytest.fixture
def db(postgres: Server, sidekey: Sidekey) -> Iterator[Database]:
    database = Database(postgres, sidekey, f"test_{secrets.token_hex(4)}")
    yield database
    database.close()


@pytest.fixture
def orders(db: Database) -> Database:
    """With the empty table of examples/, and its indexes."""
    db.define((ROOT / "examples" / "orders.sql").read_text(), "OPTIONS (cursors 'true')")
    return db
