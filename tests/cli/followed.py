"""A table with an asynchronous index, and a Java writer and a reader to keep it busy."""

import math
import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self

from harness import Sidekey, finish, wait_until
from java_client import JavaClient
from workload import PAUSE, Answer, Connection, Version, key_of, possible

ROWS = 300
GROUPS = 5
EVERYTHING = "SELECT k, g, n FROM t WHERE g >= ''"


class Followed:
    """Table t of a namespace, in three regions, with the index by_g."""

    def __init__(self, sidekey: Sidekey, java: JavaClient, namespace: str) -> None:
        self.sidekey, self.java, self.namespace = sidekey, java, namespace
        self.table = f"{namespace}:t"
        self.do(f"create splits={key_of(ROWS // 3)},{key_of(2 * ROWS // 3)}")
        sidekey.sql(
            """CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, g TEXT, pad TEXT);
               CREATE INDEX by_g ON t (g) INCLUDE (n) WITH (maintenance = 'async', regions = 1)"""
        )
        assert sidekey.uses("by_g", EVERYTHING)

    def do(self, line: str) -> list[str]:
        """Runs a command of the Java client, which leaves out the table."""
        command, *words = line.split()
        return self.java(command, self.table, *words)

    def index_table(self) -> str:
        [name] = [
            name
            for name in self.java("tables", self.namespace)
            if ":sidekey_t_by_g_" in name and "trail" not in name
        ]
        return name

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Meanwhile every put into the index fails."""
        self.java("sabotage", self.index_table(), "refuse")
        try:
            yield
        finally:
            self.java("sabotage", self.index_table(), "none")

    def keys(self, group: str) -> list[str]:
        """What the index finds now, without waiting."""
        return [k for [k] in self.sidekey.rows(f"SELECT k FROM t WHERE g = '{group}' ORDER BY k")]

    def wait(self) -> None:
        self.sidekey.ok("wait", "t", "--timeout=240")

    def check(self) -> int:
        """After `wait`, the index finds what a scan by Java does. Returns how many rows."""
        self.wait()
        found = sorted(self.sidekey.rows(EVERYTHING))
        scan = self.java.cells("scan", self.table, "as=string", "d:n=long")
        assert found == [[k, row["d:g"], row.get("d:n", "")] for k, row in scan.items()]
        return len(found)


class Churn:
    """Writes and queries from the start of a `with` to its end. Each row that a query returned must
    have been as it was returned at some time during that query."""

    def __init__(self, t: Followed) -> None:
        self.t = t
        self.random = random.Random(1)
        absent = Version(None, -math.inf, -math.inf)
        self.histories = {key_of(n): [absent] for n in range(ROWS)}
        self.answers: list[Answer] = []
        self.writes = 0
        self.stopping = threading.Event()

    def write(self) -> None:
        """Each batch has a timestamp of its own, so that no delete hides a later put."""
        self.writes += 1
        words, versions = [], []
        for key in self.random.sample(list(self.histories), 10):
            n, g = self.writes, f"g{self.random.randrange(GROUPS)}"
            deletes = self.random.random() < 0.2
            write = f"delete {key}" if deletes else f"put {key} d:g={g} d:n=long:{n}"
            words.append(f"| {write} time={self.writes}")
            versions.append(Version(None if deletes else (n, g), time.monotonic()))
            self.histories[key].append(versions[-1])
        self.writer("batch", self.t.table, *words)
        for version in versions:
            version.acknowledged = time.monotonic()

    def query(self) -> None:
        group, begun = f"g{len(self.answers) % GROUPS}", time.monotonic()
        rows = self.reader(f"SELECT k, n FROM t WHERE g = '{group}'")
        self.answers.append(Answer(group, begun, time.monotonic(), rows))

    def repeat(self, step: Callable[[], None]) -> None:
        while not self.stopping.wait(PAUSE):
            step()

    def advance(self) -> None:
        """Returns once there have been some more writes and queries."""
        writes, answers = self.writes + 10, len(self.answers) + 5

        def has_advanced() -> bool:
            for task in self.tasks:
                assert not task.done(), task.result()
            return self.writes >= writes and len(self.answers) >= answers

        wait_until(has_advanced)

    def __enter__(self) -> Self:
        self.writer, self.reader = JavaClient(), Connection(self.t.sidekey)
        self.threads = ThreadPoolExecutor(2)
        self.tasks = [self.threads.submit(self.repeat, step) for step in (self.write, self.query)]
        self.advance()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.stopping.set()
        self.threads.shutdown()
        self.writer.close()
        finish(self.reader.process)
        if failure:
            return
        for task in self.tasks:
            task.result()
        assert any(answer.rows for answer in self.answers)
        for answer in self.answers:
            for row in answer.rows:
                assert (row["n"], answer.group) in possible(self.histories[row["k"]], answer), row
