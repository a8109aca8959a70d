"""The processes that do the work. They live for the whole run, so that their JVMs stay warm.

A worker reads one command a line, with tabs between the fields, and answers each with one line.
If anything fails, it says why on stderr and ends.

    run ENGINE TABLE OPERATION PURPOSE THREADS MILLISECONDS FIRST END DATASET...
        Performs the operations with the serial numbers from FIRST on, until END or until the time
        is up. A batch takes one number per row. The PURPOSE is TIMING; or HASHING, of the rows
        read; or PROBING, which reads and hashes what those writes would have left. The answer is
        the fields of a Sample.
    sql STATEMENT
    verify TABLE            answers how many entries are right in its two indexes
    create TABLE SPLIT...   Java only: see Tables.java
    tidy PATTERN            likewise
"""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from shapes import Dataset

NO_END = 1 << 62
NO_DEADLINE = 86_400.0


class Failure(Exception):
    """Ends the run, with its message."""


@dataclass(frozen=True)
class Sample:
    operations: int
    rows: int
    hash: int
    elapsed_ns: int
    median_ns: int
    p99_ns: int


class Worker:
    """Starts when it is first asked."""

    def __init__(
        self, name: str, command: Sequence[str | Path], env: Mapping[str, str] | None = None
    ) -> None:
        self.name, self.command, self.env = name, command, env
        self.process: subprocess.Popen[str] | None = None

    def ask(self, *fields: object) -> str:
        if not self.process:
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(
                self.command, stdin=pipe, stdout=pipe, text=True, env=self.env
            )
        assert self.process.stdin and self.process.stdout
        print(*fields, sep="\t", file=self.process.stdin, flush=True)
        answer: str = self.process.stdout.readline()
        if not answer:
            raise Failure(f"the {self.name} worker ended at: {' '.join(map(str, fields[:5]))}")
        return answer.strip()

    def close(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()


@dataclass(frozen=True)
class Engine:
    """One of a worker's ways to read or write a table."""

    worker: Worker
    name: str
    table: str
    data: Dataset

    def run(
        self,
        operation: str,
        first: int,
        end: int = NO_END,
        *,
        purpose: str = "TIMING",
        threads: int = 1,
        seconds: float = NO_DEADLINE,
    ) -> Sample:
        plan = (operation, purpose, threads, round(seconds * 1000), first, end)
        answer = self.worker.ask("run", self.name, self.table, *plan, *self.data.fields())
        return Sample(*map(int, answer.split()))
