"""A PostgreSQL server with the foreign data wrapper, and a database on it for one store."""

import subprocess
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psycopg
import pytest
from psycopg import sql

from harness import ON_HBASE, PATIENCE, PROGRAM, ROOT, Sidekey, wait_until

SCRIPT = ROOT / "tests" / "cluster" / "postgres"
BUILD = Path(PROGRAM).parent

Row = tuple[Any, ...]


class Server:
    """It may run as another user, so its stores lie in a folder of its own."""

    def __init__(self) -> None:
        self.scratch = tempfile.TemporaryDirectory(dir="/tmp")
        self.folder = Path(self.scratch.name)
        start = [SCRIPT, "start", self.folder, BUILD / "postgres", "jit=off"]
        self.address = subprocess.check_output(start, text=True, timeout=PATIENCE).strip()
        with psycopg.connect(self.address, autocommit=True) as db:
            db.execute("CREATE EXTENSION sidekey_fdw")

    def close(self) -> None:
        with self.scratch:
            subprocess.run([SCRIPT, "stop", self.folder], check=True, timeout=PATIENCE)


class Session:
    """A connection that commits each statement."""

    def __init__(self, address: str) -> None:
        self.connection = psycopg.connect(address, autocommit=True)
        self.notices: list[str | None] = []
        self.connection.add_notice_handler(lambda note: self.notices.append(note.message_primary))

    def __call__(self, text: Any, *values: object) -> list[Row]:
        cursor = self.connection.execute(text, values or None)
        return cursor.fetchall() if cursor.description is not None else []

    def column(self, text: str, *values: object) -> list[Any]:
        return [row[0] for row in self(text, *values)]

    def value(self, text: str, *values: object) -> Any:
        [[value]] = self(text, *values)
        return value

    def changes(self, text: str, *values: object) -> int:
        return self.connection.execute(text, values or None).rowcount

    def fails(self, text: str, *values: object) -> str:
        """The error's code and message, and any hint."""
        with pytest.raises(psycopg.Error) as raised:
            self(text, *values)
        return f"{raised.value.sqlstate} {raised.value}"

    def plan(self, text: str, *values: object) -> list[dict[str, Any]]:
        """The nodes of EXPLAIN ANALYZE, from the top down."""
        nodes = [self.value(f"EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON) {text}", *values)[0]["Plan"]]
        for node in nodes:
            nodes += node.get("Plans", [])
        return nodes

    def scan(self, text: str, *values: object) -> dict[str, Any]:
        """The one scan of a query that PostgreSQL does not sort."""
        nodes = self.plan(text, *values)
        assert "Sort" not in [node["Node Type"] for node in nodes], nodes
        [scan] = [node for node in nodes if "Sidekey Plan" in node]
        return scan


class Database(Session):
    """A schema and a foreign server of one name, for one store."""

    def __init__(self, server: Server, sidekey: Sidekey, name: str) -> None:
        self.address = f"{server.address}?options=-csearch_path%3D{name},public"
        super().__init__(self.address)
        self.sidekey, self.name = sidekey, name
        self.others: list[Session] = []
        self.threads = ThreadPoolExecutor(8)
        self(f"CREATE SCHEMA {name}")
        create = f"CREATE SERVER {name} FOREIGN DATA WRAPPER sidekey_fdw OPTIONS (store {{}})"
        self(sql.SQL(create).format(sidekey.store))

    def define(self, statements: str, options: str = "") -> None:
        """Runs Sidekey's own SQL, and imports the tables."""
        self.sidekey.ok("sql", stdin=statements)
        if not ON_HBASE:
            store = Path(str(self.sidekey.store))
            for path in (store, *store.iterdir()):
                path.chmod(0o777)
        self(f"IMPORT FOREIGN SCHEMA sidekey FROM SERVER {self.name} INTO {self.name} {options}")

    def another(self) -> Session:
        self.others.append(Session(self.address))
        return self.others[-1]

    def together(self, work: Callable[[Session], Any], count: int) -> Sequence[Any]:
        return list(self.threads.map(work, [self.another() for _ in range(count)]))

    def held(self, work: Callable[[Session], Any]) -> Future[Any]:
        """Starts work that calls gate(), and returns once it waits there, until release()."""
        self("""CREATE OR REPLACE FUNCTION gate() RETURNS int LANGUAGE sql
                AS 'SELECT pg_advisory_xact_lock_shared(1); SELECT 0'; SELECT pg_advisory_lock(1)""")
        result = self.threads.submit(work, self.another())
        wait_until(lambda: result.done() or self("SELECT FROM pg_locks WHERE NOT granted") == [()])
        return result

    def release(self) -> None:
        self("SELECT pg_advisory_unlock(1)")

    def close(self) -> None:
        for session in (self, *self.others):
            session.connection.close()
        self.threads.shutdown()
