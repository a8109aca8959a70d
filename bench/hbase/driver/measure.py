"""Measures one workload: warms each contestant, alternates their rounds, and checks their rows."""

import time
from dataclasses import dataclass, field
from statistics import median

from contest import INSERTS, JOBS, READS, WRITES, Contestant, Workload
from shapes import OWNER
from tables import SUFFIXES, PlainTable, SqlTable, Table, tidy
from workers import NO_END, Engine, Sample

SLICE_SECONDS = 1.0
TRIAL_SLICES = 2
PAUSE_SECONDS = 0.25  # for what a writer left to the background
READS_PER_ROUND = 1 << 32  # so each round asks everyone the same new questions


@dataclass(frozen=True)
class Timing:
    rounds: int
    job_rounds: int
    seconds: float
    warm_cap: float
    phoenix_warm_cap: float


@dataclass
class Entrant:
    contestant: Contestant
    table: Table
    workload: Workload
    is_seasoned: bool  # its JVMs have been through a workload of this family
    warm_rates: list[float] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    server_seconds: list[float] = field(default_factory=list)  # for each sample
    correct: bool = True

    def units(self, sample: Sample) -> int:
        return sample.operations if self.workload.unit == "pages" else sample.rows

    def rate(self, sample: Sample) -> float:
        return self.units(sample) * 1e9 / sample.elapsed_ns

    @property
    def is_warm(self) -> bool:
        """Whether the rate has stopped rising. In a cold JVM it rises slowly, and for long."""
        window = 2 if self.is_seasoned else 15 if self.contestant.is_phoenix else 4
        rates = self.warm_rates
        if len(rates) < 2 * window:
            return False
        return median(rates[-window:]) <= 1.02 * median(rates[-2 * window : -window])

    @property
    def engine(self) -> Engine:
        return self.table.engine(self.contestant.engine)

    @property
    def counter(self) -> str:
        """Which of the table's serial numbers its writes use up."""
        return "INSERT" if self.workload.operation in INSERTS else self.workload.operation

    def write(self, count: int, threads: int, seconds: float) -> Sample:
        first = self.table.serials.get(self.counter, 0)
        with self.table.changing():
            sample = self.engine.run(
                self.workload.operation, first, first + count, threads=threads, seconds=seconds
            )
        self.table.serials[self.counter] = first + sample.rows
        self.table.cluster.save()
        return sample

    def run(self, number: int, seconds: float) -> Sample:
        operation, threads = self.workload.operation, self.workload.threads
        if operation in WRITES:
            return self.write(NO_END, threads, seconds)
        return self.engine.run(
            operation, number * READS_PER_ROUND, threads=threads, seconds=seconds
        )

    def run_job(self) -> Sample:
        table = self.table
        assert isinstance(table, SqlTable)
        if self.workload.operation == "BUILD":
            with table.changing():
                table.drop_index(OWNER)
                start = time.monotonic_ns()
                table.create_index(OWNER)
        else:
            start = time.monotonic_ns()
            self.correct &= table.verify() >= 2 * table.rows
        elapsed = time.monotonic_ns() - start
        return Sample(1, table.rows, 0, elapsed, elapsed, elapsed)

    def take_round(self, number: int, seconds: float) -> None:
        operation, cluster = self.workload.operation, self.table.cluster
        before = cluster.server_seconds()
        self.samples.append(self.run_job() if operation in JOBS else self.run(number, seconds))
        if operation not in READS:
            time.sleep(PAUSE_SECONDS)
        self.server_seconds.append(cluster.server_seconds() - before)

    def agrees(self, reader: Engine, operation: str, first: int, end: int, purpose: str) -> bool:
        model = Engine(self.table.cluster.java, "model", "none", self.table.data)
        got, right = (each.run(operation, first, end, purpose=purpose) for each in (reader, model))
        return (got.rows, got.hash) == (right.rows, right.hash)

    def check(self) -> None:
        """Compares with the model what it reads, or what its writes leave behind the index."""
        operation = self.workload.operation
        if operation in WRITES:
            count = 2 if operation == "UPDATE_HOT" else 10
            self.write(count, 1, 600)  # on one thread, so that their order is known
            end = self.table.serials[self.counter]
            reader = self.table.engine()
            self.correct &= self.agrees(reader, self.counter, end - count, end, "PROBING")
        elif operation != "VERIFY":
            read = operation if operation in READS else "RANGE"
            self.correct &= self.agrees(
                self.engine, read, 0, 50 if "PAGE" in read else 3, "HASHING"
            )


def warm(entrants: list[Entrant], cap: float) -> None:
    """Shares `cap` seconds among them. After a trial, those far behind get what is left."""
    while cap > 0 and (cold := [e for e in entrants if not e.is_warm]):
        best = max(max(e.warm_rates, default=0) for e in cold)
        due = [e for e in cold if len(e.warm_rates) < TRIAL_SLICES or max(e.warm_rates) > best / 3]
        entrant = min(due or cold, key=lambda e: len(e.warm_rates))
        sample = entrant.run(1000 + len(entrant.warm_rates), SLICE_SECONDS)
        entrant.warm_rates.append(entrant.rate(sample))
        cap -= sample.elapsed_ns / 1e9


def measure(workload: Workload, entrants: list[Entrant], timing: Timing) -> None:
    is_job = workload.operation in JOBS
    if workload.operation == "VERIFY":
        # IndexTool's first run loads Hadoop and creates its own tables.
        for entrant in entrants:
            if not entrant.is_seasoned:
                entrant.run_job()
    elif not is_job:
        warm([e for e in entrants if e.contestant.is_phoenix], timing.phoenix_warm_cap)
        for entrant in entrants:
            if not entrant.contestant.is_phoenix:
                warm([entrant], timing.warm_cap)
    for number in range(timing.job_rounds if is_job else timing.rounds):
        first = number % len(entrants)
        for entrant in entrants[first:] + entrants[:first]:
            entrant.take_round(number, timing.seconds)
    for entrant in entrants:
        if not isinstance(entrant.table, PlainTable):  # it has no index to check
            entrant.check()
    if workload.operation == "BUILD":
        tidy([entrant.table for entrant in entrants], SUFFIXES[OWNER])
