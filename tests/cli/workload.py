"""Processes that write and query a table at once, and the judge of what the queries returned.

The table is the `fill` fixture's. Each row that changes has one writer, which notes when each write
began and when it was acknowledged. That tells which versions of the row a query may have met.
"""

import bisect
import json
import math
import operator
import random
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

from harness import Sidekey, finish, send, wait_until

GROUPS = 50
CHANGING_ROWS = 120
PAUSE = 0.02  # between the statements of one process, to leave the cluster some of the machine

Fill = Callable[[int], None]
Rows = list[dict[str, Any]]
Values = tuple[int, str]  # n and g


def key_of(number: int) -> str:
    return f"r{number:09}"


class Killed(Exception):
    pass


class OutcomeUnknown(Exception):
    """A write got no answer, and too many others have followed it to tell whether it landed."""


class Connection:
    """A `sidekey sql` that runs one statement at a time."""

    def __init__(self, sidekey: Sidekey) -> None:
        self.process = sidekey.start("sql", "--format=json")
        self.busy = False

    def __call__(self, statement: str) -> Rows:
        """Returns once the statement is acknowledged. Any other failure fails the test."""
        assert self.process.stdout
        text, self.busy = b"", True
        try:
            send(self.process, f"{statement}; SELECT 1 AS done;")
            for line in self.process.stdout:
                if line == b'[{"done":1}]\n':
                    self.busy = False
                    rows: Rows = json.loads(text or "[]")
                    return rows
                text += line
        except BrokenPipeError:
            pass
        result = finish(self.process)
        if "may or may not have been written" in result.err:
            raise OutcomeUnknown(f"{statement}: {result.err}")
        assert result.status == -signal.SIGKILL, f"{statement}: {result.err}"
        raise Killed


@dataclass
class Version:
    values: Values | None  # None for no row
    begun: float
    acknowledged: float = math.inf


@dataclass
class Answer:
    group: str
    begun: float
    ended: float
    rows: Rows


def possible(history: list[Version], answer: Answer) -> list[Values | None]:
    """The last version acknowledged before the query began, and all begun before it ended."""
    end = bisect.bisect(history, answer.ended, key=lambda version: version.begun)
    start = end - 1
    while history[start].acknowledged > answer.begun:
        start -= 1
    return [version.values for version in history[start:end]]


class Workload:
    """Runs from the start of a `with` to its end, where it judges every answer."""

    def __init__(self, sidekey: Sidekey, rows: int, writers: int = 2) -> None:
        self.sidekey = sidekey
        self.histories: dict[str, list[Version]] = {}
        self.still: dict[str, dict[str, int]] = {f"g{group}": {} for group in range(GROUPS)}
        changing = set(random.Random(rows).sample(range(rows), CHANGING_ROWS))
        for n in range(rows):
            if n in changing:
                first = Version((n, f"g{n % GROUPS}"), -math.inf, -math.inf)
                self.histories[key_of(n)] = [first]
            else:
                self.still[f"g{n % GROUPS}"][key_of(n)] = n
        self.writers = [Connection(sidekey) for _ in range(writers)]
        self.answers: list[Answer] = []
        self.stopping = threading.Event()
        self.threads = ThreadPoolExecutor(16)
        self.tasks: list[Future[None]] = []
        self.steps: list[int] = []

    def repeat(self, step: Callable[[], object]) -> None:
        """Has a thread take the step again and again, to the end."""

        def loop(task: int) -> None:
            while not self.stopping.wait(PAUSE):
                step()
                self.steps[task] += 1

        self.steps.append(0)
        self.tasks.append(self.threads.submit(loop, len(self.tasks)))

    def advance(self, steps: int = 5) -> None:
        """Waits until every thread has taken some more steps."""
        goals = [taken + steps for taken in self.steps]

        def reached() -> bool:
            self.check()
            return all(map(operator.ge, self.steps, goals))

        wait_until(reached)

    def check(self) -> None:
        """Raises the failure of any thread that has ended."""
        for task in self.tasks:
            if task.done():
                task.result()

    def start_writer(self, number: int) -> None:
        rng = random.Random(number)
        keys = sorted(self.histories)[number :: len(self.writers)]

        def write() -> None:
            key = rng.choice(keys)
            history = self.histories[key]
            statement, values = choose_write(rng, key, history[-1])
            history.append(Version(values, time.monotonic()))
            try:
                self.writers[number](statement)
                history[-1].acknowledged = time.monotonic()
            except Killed:
                self.writers[number] = Connection(self.sidekey)

        self.repeat(write)

    def kill_writers(self) -> None:
        """Kills each in the middle of a write, as near as can be. Others take their places."""
        for writer in list(self.writers):
            while not writer.busy:
                self.check()
                time.sleep(0.001)
            writer.process.kill()
        self.advance(2)

    def start_reader(self, columns: str) -> None:
        rng, connection = random.Random(columns), Connection(self.sidekey)
        self.repeat(lambda: self.ask(connection, columns, f"g{rng.randrange(GROUPS)}"))

    def ask(self, connection: Connection, columns: str, group: str) -> None:
        begun = time.monotonic()
        rows = connection(f"SELECT {columns} FROM t WHERE g = '{group}'")
        self.answers.append(Answer(group, begun, time.monotonic(), rows))

    def judge(self, answer: Answer) -> None:
        still = [(row["k"], row["n"]) for row in answer.rows if row["k"] not in self.histories]
        assert sorted(still) == list(self.still[answer.group].items()), answer.group
        assert all(row["g"] == answer.group for row in answer.rows), answer
        for key, history in self.histories.items():
            versions = possible(history, answer)
            seen = [(row["n"], row["g"]) for row in answer.rows if row["k"] == key]
            story = f"{key} in {answer.group}: got {seen}, while it was {versions}"
            assert all(values in versions for values in seen), f"wrong row {story}"
            if all(values and values[1] == answer.group for values in versions):
                assert len(seen) == 1, f"missing or doubled row {story}"

    def __enter__(self) -> Self:
        for number in range(len(self.writers)):
            self.start_writer(number)
        self.start_reader("k, n, g")  # an index on g may cover these, ...
        self.start_reader("*")  # ... but not these
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.stopping.set()
        self.threads.shutdown()
        self.check()
        if failure:
            return
        connection = Connection(self.sidekey)
        for group in self.still:
            self.ask(connection, "k, n, g", group)
        for answer in self.answers:
            self.judge(answer)


def choose_write(rng: random.Random, key: str, last: Version) -> tuple[str, Values | None]:
    """A statement whose outcome is known even if that of the last write is not."""
    n, g = rng.randrange(10**6, 10**12), f"g{rng.randrange(GROUPS)}"
    if not last.values or last.acknowledged == math.inf:
        return f"INSERT OR REPLACE INTO t (k, n, g) VALUES ('{key}', {n}, '{g}')", (n, g)
    choices: list[tuple[str, Values | None]] = [
        (f"UPDATE t SET n = {n}, g = '{g}' WHERE k = '{key}'", (n, g)),
        (f"UPDATE t SET g = '{g}' WHERE k = '{key}'", (last.values[0], g)),
        (f"UPDATE t SET n = {n} WHERE k = '{key}'", (n, last.values[1])),
        (f"DELETE FROM t WHERE k = '{key}'", None),
    ]
    return rng.choice(choices)
