"""A table that Java writes, and the judge of queries through its indexes.

The judge copies a scan by the Java client into Python's SQLite, and runs the same queries there.
tests/cluster/tool/Script.java describes the table.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, Self

from harness import Sidekey, finish
from java_client import JavaClient
from workload import Connection, Rows, key_of

CELLS = {"g": "d:g", "n": "d:n", "c": "d:c", "s": "v:s", "a": "v:a", "e": "e:e", "pad": "x:pad"}
TYPES = {column: "BIGINT" if column in ("n", "c") else "TEXT" for column in CELLS}
GROUPS = "groups=5"  # as Script.java has

# Each index, with queries that it covers and then one that needs lookups. None has a condition on a
# column outside the index, which could hide a wrong entry.
INDEXES = {
    "by_g": (
        "(g) INCLUDE (n)",
        "SELECT k, g, n FROM t WHERE g >= '' ORDER BY g, k",
        "SELECT k, g, n FROM t WHERE g = 'g1' AND n IS NULL",
        "SELECT * FROM t WHERE g IN ('g0', 'g1', 'g2')",
    ),
    "by_s": (
        "(s, n DESC) WITH (buckets = 2, regions = 1)",
        "SELECT k, s, n FROM t WHERE s >= '' ORDER BY s, n DESC, k",
        "SELECT * FROM t WHERE s = 's1' AND n < 3",
    ),
    "partial": (
        "(n) WHERE g = 'g3'",
        "SELECT k, n FROM t WHERE g = 'g3' AND n > -9 ORDER BY n, k",
        "SELECT * FROM t WHERE g = 'g3' AND n IN (0, 1, 2)",
    ),
    "by_e": (
        "(e) INCLUDE (a) WITH (nulls = 'keep')",
        "SELECT k, e, a FROM t WHERE e IS NULL",
        "SELECT k, e, a FROM t WHERE e >= ''",
        "SELECT * FROM t WHERE e = 'e1'",
    ),
    "by_c": (
        "(c)",
        "SELECT k, c FROM t WHERE c > -1000000",
        "SELECT * FROM t WHERE c = 1",
    ),
    "by_a": (
        "(a)",
        "SELECT k, a FROM t WHERE a >= ''",
        "SELECT * FROM t WHERE a = 'a'",
    ),
}

Scan = dict[str, dict[str, tuple[str, str]]]  # by row and column: the timestamp and the value


def copy_of(scan: Scan, prefix: int = 0) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:")
    copy.row_factory = sqlite3.Row
    field = f", u AS (substr(k, 1, {prefix}))" if prefix else ""
    copy.execute(f"CREATE TABLE t (k TEXT, {', '.join(map(' '.join, TYPES.items()))}{field})")
    for key, cells in scan.items():
        values = [cells[cell][1] if cell in cells else None for cell in CELLS.values()]
        copy.execute(f"INSERT INTO t VALUES (?{', ?' * len(CELLS)})", [key, *values])
    return copy


class Subject:
    """Table t of a namespace, with a region for each split and one more. HBase seldom compacts it
    of its own accord, which would change what some rows hold."""

    definitions = INDEXES
    kind = "INDEX"
    prefix = 0  # if not 0, the field u holds so many bytes of the key, and regions keep to it

    def __init__(self, sidekey: Sidekey, java: JavaClient, namespace: str, *splits: int) -> None:
        self.sidekey, self.java, self.namespace = sidekey, java, namespace
        self.table = f"{namespace}:t"
        self.indexes: list[str] = []
        regions = [f"splits={','.join(map(self.boundary, splits))}"] if splits else []
        families = "families=d,v,e,x v/versions=3 e/ttl=3600"
        self.do(f"create {families} table.hbase.hstore.compaction.min=9", *regions)
        columns = ", ".join(f"{name} {TYPES[name]} FROM '{cell}'" for name, cell in CELLS.items())
        field = f", u TEXT FROM KEY slice(0, {self.prefix})" if self.prefix else ""
        sidekey.sql(f"CREATE TABLE t (k TEXT PRIMARY KEY, {columns}{field})")

    def boundary(self, row: int) -> str:
        return key_of(row)[: self.prefix or None]

    def do(self, line: str, *more: str) -> list[str]:
        """Runs a command of the Java client, which leaves out the table."""
        command, *words = line.split()
        return self.java(command, self.table, *words, *more)

    def create(self, *indexes: str) -> None:
        for index in indexes:
            self.sidekey.sql(f"CREATE {self.kind} {index} ON t {self.definitions[index][0]}")
            self.indexes.append(index)

    def drop(self, index: str) -> None:
        self.sidekey.sql(f"DROP INDEX {index}")
        self.indexes.remove(index)

    def index_table(self, index: str) -> str:
        return self.java.index_table(self.namespace, index)

    def everywhere(self, command: str) -> None:
        """Runs a command on the table and on those of its indexes."""
        for table in (self.table, *map(self.index_table, self.indexes)):
            self.java(command, table)

    def scan(self) -> Scan:
        rows: Scan = {}
        for line in self.do("scan as=string d:n=long d:c=long"):
            key, cell, time, value = line.split(" ")
            rows.setdefault(key, {})[cell] = time, value
        return rows

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        connection = Connection(self.sidekey)
        yield connection
        result = finish(connection.process)
        assert result.status == 0, result.err

    def ask(self, connection: Connection, indexed: bool) -> dict[str, Rows]:
        answers = {}
        for index in self.indexes:
            for query in self.definitions[index][1:]:
                if indexed:
                    plan = str(connection(f"EXPLAIN {query}"))
                    way = "with row lookups" if "*" in query else "covered"
                    assert f"index {index} " in plan and way in plan, f"{query}: {plan}"
                answers[query] = connection(query)
        return answers

    def check(
        self,
        among: Callable[[str], bool] = bool,
        *,
        indexed: bool = True,
        connection: Connection | None = None,
    ) -> Scan:
        """Checks every query on the rows `among` those that nobody is writing, and returns them.

        Unless `indexed`, a query may take any path. A row in which a cell expired while the queries
        ran is left out."""
        before = self.scan()
        if connection:
            answers = self.ask(connection, indexed)
        else:
            with self.connection() as fresh:
                answers = self.ask(fresh, indexed)
        after = self.scan()

        def counts(key: Any) -> bool:
            return among(key) and before.get(key) == after.get(key)

        with closing(copy_of(after, self.prefix)) as copy:
            for query, answer in answers.items():
                got = [row for row in answer if counts(row["k"])]
                wanted = [dict(row) for row in copy.execute(query) if counts(row["k"])]
                self.compare(query, got, wanted)
        return {key: cells for key, cells in after.items() if counts(key)}

    def versions(self, key: str) -> str:
        return "\n".join(self.do(f"scan raw from={key} to={key}\\x00"))

    def compare(self, query: str, got: Rows, wanted: Rows) -> None:
        if "ORDER BY" not in query:
            got, wanted = (sorted(rows, key=lambda row: row["k"]) for rows in (got, wanted))
        if got == wanted:
            return
        wrong = [row for row in got if row not in wanted]
        missing = [row for row in wanted if row not in got]
        cells = self.versions((wrong + missing + got)[0]["k"])
        raise AssertionError(f"{query}\nwrong: {wrong[:5]}\nmissing: {missing[:5]}\n{cells}")

    def verify(self, *options: str) -> None:
        result = self.sidekey.run("verify", "t", "--format=json", *options)
        assert result.status != 2, result.err
        faults = [f"{fault}\n{self.versions(fault['row_key'])}" for fault in json.loads(result.out)]
        assert result.status == 0 and "t is clean" in result.err, "\n".join([result.err, *faults])

    def states(self) -> set[str]:
        return {row["state"] for row in self.sidekey.records("status", "t") if row["index"]}


class Storm:
    """Random writes from the start of a `with` to its end. No write may fail, or be lost."""

    def __init__(self, subject: Subject, rows: int, *options: str) -> None:
        self.subject, self.words = subject, [str(rows), *options]
        self.counts: dict[str, int] = {}

    def ledger(self) -> int:
        return sum(cells.get("d:g", "  ")[1] == "ledger" for cells in self.subject.scan().values())

    def advance(self, writes: int = 10) -> None:
        self.subject.java("advance", str(writes))

    def __enter__(self) -> Self:
        self.earlier = self.ledger()
        self.subject.do("storm", *self.words)
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        lines = self.subject.java("calm")
        self.counts = {kind: int(count) for kind, count in map(str.split, lines)}
        assert failure or self.ledger() - self.earlier == self.counts.get("ledger", 0)
