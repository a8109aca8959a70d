"""Sidekey through drivers that applications already have. Each starts when it is first asked for."""

import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from shapes import Dataset
from workers import Engine, Worker

INTERFACES = ("pgjdbc", "pgjdbc-nulls", "psycopg", "sqlite")


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


class Interfaces:
    def __init__(
        self,
        root: Path,
        build: Path,
        store: str,
        java: Sequence[str | Path],
        env: Mapping[str, str],
    ) -> None:
        self.root, self.build, self.store, self.java, self.env = root, build, store, java, env
        self.scripts = root / "tests" / "cluster"
        self.stack = ExitStack()
        self.imported: set[str] = set()

    def worker(self, name: str, command: Sequence[str | Path], env: Mapping[str, str]) -> Worker:
        worker = Worker(name, command, env)
        self.stack.callback(worker.close)
        return worker

    def java_worker(self, name: str, jars: str) -> Worker:
        return self.worker(
            name, self.java, {**self.env, "CLASSPATH": f"{self.env['CLASSPATH']}:{jars}"}
        )

    @cached_property
    def pgjdbc(self) -> Worker:
        return self.java_worker("pgJDBC", output(self.scripts / "postgres", "jdbc"))

    @cached_property
    def sqlite(self) -> Worker:
        return self.java_worker("sqlite-jdbc", output(self.scripts / "sqlite-jdbc"))

    @cached_property
    def psycopg(self) -> Worker:
        python = self.root / "build" / "tools" / "bin" / "python"
        return self.worker("psycopg", [python, self.root / "bench" / "hbase" / "python"], self.env)

    @cached_property
    def postgres(self) -> str:
        """The address of a server with PostgreSQL's default settings."""
        folder = self.stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
        start = (self.scripts / "postgres", "start", folder, self.build / "postgres")
        address = output("env", "-u", "PORT", *start)  # which is the cluster's
        self.stack.callback(output, self.scripts / "postgres", "stop", folder)
        server = f"SERVER bench FOREIGN DATA WRAPPER sidekey_fdw OPTIONS (store '{self.store}')"
        output("psql", "-Xc", f"CREATE EXTENSION sidekey_fdw; CREATE {server}", address)
        return address

    def engine(self, name: str, table: str, data: Dataset) -> Engine:
        """A worker takes the engine's name and its addresses as one field, with spaces between."""
        if name == "sqlite":
            extension = self.build / "sidekey_sqlite.so"
            return Engine(self.sqlite, f"{name} {self.store} {extension}", table, data)
        if table not in self.imported:
            statement = f"IMPORT FOREIGN SCHEMA s LIMIT TO ({table}) FROM SERVER bench INTO public"
            output("psql", "-Xc", statement, self.postgres)
            self.imported.add(table)
        if name == "psycopg":
            return Engine(self.psycopg, self.postgres, table, data)
        at = urlsplit(self.postgres)
        url = f"jdbc:postgresql://{at.hostname}:{at.port}{at.path}"
        return Engine(
            self.pgjdbc, f"{name} {url}?user={at.username}&password={at.password}", table, data
        )

    def close(self) -> None:
        self.stack.close()
