"""Measures asynchronous indexes on real HBase. docs/serve.md has the method and the figures."""

import argparse
import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from scene import HERE, Scene, open_scene

BATCH, PROBE_EVERY, FLOOD_GROUPS = 50, 5, 1000  # as Writer.java has
PATIENCE = 600
CASES = ("lag", "idle", "backlog")


@dataclass
class Servers:
    settings: list[str]
    poll_seconds: float  # the pause between two queries for probes


SERIAL_WAIT = "hbase.serial.replication.waiting.ms=10000"  # HBase's default, unlike the tests'
SERVERS = {
    "stock": Servers([SERIAL_WAIT, "replication.source.sleepforretries=1000"], 0.05),
    "tuned": Servers([SERIAL_WAIT, "replication.source.sleepforretries=20"], 0.01),
}


@dataclass
class Batch:
    number: int
    probes: int
    start_ns: int  # by CLOCK_MONOTONIC, which Java and Python share
    end_ns: int


def percentile(nanoseconds: list[int], share: float) -> float:
    """In milliseconds, by nearest rank."""
    return sorted(nanoseconds)[math.ceil(share * len(nanoseconds)) - 1] / 1e6


def median_latency(batches: list[Batch]) -> float:
    return percentile([batch.end_ns - batch.start_ns for batch in batches], 0.5)


class Run:
    def __init__(self, scene: Scene, name: str, rate: int) -> None:
        self.scene, self.name, self.rate = scene, name, rate
        self.next_batch = 0

    def report(self, text: str) -> None:
        print(f"{self.name}: {text}", flush=True)

    def plan(self, seconds: float) -> range:
        """The numbers of the batches that fill that time."""
        first = self.next_batch
        self.next_batch += round(seconds * self.rate / BATCH)
        return range(first, self.next_batch)

    def write(self, table: str, numbers: range) -> list[Batch]:
        lines = self.scene.writer(f"pace {table} {self.rate} {len(numbers)} {numbers.start}")
        return [Batch(*map(int, line.split())) for line in lines]

    def watch(self, numbers: range) -> dict[int, int]:
        """When a query first returned each probe among those batches."""
        awaited = {number for number in numbers if number % PROBE_EVERY == 0}
        seen: dict[int, int] = {}
        deadline = time.monotonic() + len(numbers) * BATCH / self.rate + PATIENCE
        while awaited:
            if time.monotonic() > deadline:
                raise RuntimeError(f"{len(awaited)} probes were never indexed")
            time.sleep(SERVERS[self.name].poll_seconds)
            rows = self.scene.query(
                f"SELECT n FROM indexed WHERE g = 'probe' AND n >= {min(awaited)}"
            )
            found = awaited & {row["n"] for row in rows}
            seen |= dict.fromkeys(found, time.monotonic_ns())
            awaited -= found
        return seen

    def write_and_watch(self, seconds: float) -> tuple[list[Batch], list[int]]:
        """Returns the batches, and the lag of each probe."""
        numbers = self.plan(seconds)
        with ThreadPoolExecutor(1) as thread:
            writing = thread.submit(self.write, "indexed", numbers)
            seen = self.watch(numbers)
        batches = writing.result()
        return batches, [seen[batch.number] - batch.end_ns for batch in batches if batch.probes]

    def warm_up(self, seconds: float) -> None:
        self.write("plain", self.plan(2))
        self.write_and_watch(seconds)
        self.scene.wait()

    def lag(self, seconds: float) -> None:
        cpu = self.scene.daemon_cpu_seconds()
        batches, lags = self.write_and_watch(seconds)
        cpu = self.scene.daemon_cpu_seconds() - cpu
        took = (max(b.end_ns for b in batches) - min(b.start_ns for b in batches)) / 1e9
        p50, p99, most = (percentile(lags, share) for share in (0.5, 0.99, 1))
        self.report(
            f"lag at {len(batches) * BATCH / took:,.0f} rows/s: p50 {p50:,.0f} ms, "
            f"p99 {p99:,.0f} ms, most {most:,.0f} ms of {len(lags)} probes; "
            f"the daemon took {cpu / took:.0%} of a core"
        )

    def latency(self, seconds: float) -> None:
        """No queries run, and no indexing while the unindexed table is written."""
        self.scene.wait()
        before = self.write("plain", self.plan(seconds / 4))
        indexed = median_latency(self.write("indexed", self.plan(seconds / 2)))
        self.scene.wait()
        plain = median_latency(before + self.write("plain", self.plan(seconds / 4)))
        self.report(
            f"median latency of {BATCH} puts: {indexed:.2f} ms, "
            f"beside {plain:.2f} ms unindexed ({indexed / plain:.2f}x)"
        )

    def idle(self, seconds: float) -> None:
        self.scene.wait()
        time.sleep(seconds)
        _, lags = self.write_and_watch(0.4)
        self.report(f"lag after {seconds:,.0f} s idle: at most {percentile(lags, 1):,.0f} ms")

    def backlog(self, rows: int, rate: int) -> None:
        self.scene.stop_daemon()
        start = time.monotonic()
        self.scene.writer(f"flood indexed {rate} {rows}")
        written = time.monotonic()
        self.scene.start_daemon()
        self.scene.wait()
        drained = time.monotonic()
        found = self.scene.query("SELECT count(*) AS n FROM indexed WHERE g = 'f0'")[0]["n"]
        if found != math.ceil(rows / FLOOD_GROUPS):
            raise RuntimeError(f"the index finds {found} rows of the backlog's first group")
        self.report(
            f"backlog of {rows:,} edits: written at {rows / (written - start):,.0f} rows/s, "
            f"drained at {rows / (drained - written):,.0f} rows/s; the daemon took "
            f"{self.scene.daemon_cpu_seconds():.1f} s of CPU and at most "
            f"{self.scene.daemon_peak_bytes() / 2**20:.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        "bench/async", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--sidekey", type=Path, default=HERE.parents[1] / "build" / "sidekey", help="the program")
    add("--servers", nargs="+", choices=SERVERS, default=list(SERVERS), help="a cluster for each")
    add("--cases", nargs="+", choices=CASES, default=CASES, help="what to measure")
    add("--kafka", action="store_true", help="publish and consume through a broker")
    add("--rate", type=int, default=5000, help="rows a second")
    add("--warm-up", type=float, default=60, help="seconds of writing before any measuring")
    add("--seconds", type=float, default=30, help="of writing, for the lag and for the latency")
    add("--idle", type=float, default=60, help="seconds without writes")
    add("--rows", type=int, default=1_000_000, help="in the backlog")
    add("--backlog-rate", type=int, default=10_000_000, help="the most rows a second put into it")
    args = parser.parse_args()

    for name in args.servers:
        with open_scene(args.sidekey, SERVERS[name].settings, args.kafka) as scene:
            run = Run(scene, name, args.rate)
            run.warm_up(args.warm_up)
            if "lag" in args.cases:
                run.lag(args.seconds)
                run.latency(args.seconds)
            if "idle" in args.cases:
                run.idle(args.idle)
            if "backlog" in args.cases:
                run.backlog(args.rows, args.backlog_rate)


main()
