"""The worker for psycopg. Of the commands that driver/workers.py describes, it obeys `run` for reads,
with PostgreSQL's address as the engine. It asks what java/Shape.java does."""

import itertools
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import cache

import psycopg

KEY, OWNER, STATE, TIME, AMOUNT = range(5)
PAGE_ROWS, FIRST_SECOND, MASK = 20, 1_700_000_000, 2**64 - 1


def mix(n: int) -> int:
    for _ in range(3):
        n = (n + 1) * 0x9E3779B97F4A7C15 & MASK
        n ^= n >> 31
    return n


class Reads:
    """One operation on one table."""

    def __init__(self, table: str, operation: str, fields: list[str]) -> None:
        self.rows, self.owners, self.states, self.block = map(int, fields[:4])
        names, self.types, self.widths = fields[7::3], fields[8::3], fields[9::3]
        self.keyed_by_owner = fields[5] == "1"
        self.covered, self.paged = "LOOKUP" not in operation, "PAGE" in operation
        owner, state, when = names[OWNER], names[STATE], names[TIME]
        columns = [name for name in names if name != when]
        where = f"{state} = %s AND {when} >= %s AND {when} < %s"
        if self.keyed_by_owner:
            where = f"{owner} = %s AND {where}"
        if self.covered:
            columns = [names[KEY], state, names[AMOUNT]]
            where = f"{owner} = %s" if self.paged else f"{owner} >= %s AND {owner} < %s"
        page = f" ORDER BY {when} DESC NULLS LAST LIMIT {PAGE_ROWS}" if self.paged else ""
        self.text = f"SELECT {', '.join(columns)} FROM {table} WHERE {where}{page}".encode()

    def value(self, column: int, number: int) -> object:
        if self.types[column] == "TIMESTAMP":
            return datetime.fromtimestamp(FIRST_SECOND + number, UTC)
        return f"{number:0{self.widths[column]}x}" if self.types[column] == "TEXT" else number

    def parameters(self, serial: int) -> list[object]:
        noise = mix(serial)
        other, block = mix(noise), self.block
        if self.covered:
            first = noise % (self.owners // block // 2) * 2 * block
            ends = [first + other % block] if self.paged else [first, first + block]
            return [self.value(OWNER, end) for end in ends]
        state = self.value(STATE, other % self.states)
        if self.keyed_by_owner:
            row = noise % self.owners
            owner = self.value(OWNER, (row << 32) // self.owners)
            return [owner, state, self.value(TIME, row), self.value(TIME, self.rows // 2)]
        span = (PAGE_ROWS * 5 if self.paged else block * (self.rows // self.owners)) * self.states
        start = noise % (self.rows // 2 - span + 1)
        return [state, self.value(TIME, start), self.value(TIME, start + span)]

    def digest(self, so_far: int, rows: Iterable[tuple[object, ...]]) -> int:
        for row in rows:
            own = 0
            for letter in "".join(f"{'' if value is None else value}," for value in row).encode():
                own = (own ^ letter) * 0x100000001B3 & MASK
            so_far = so_far * (31 if self.paged else 1) + own & MASK
        return so_far


@cache
def connection(address: str, _thread: int) -> psycopg.Connection[tuple[object, ...]]:
    return psycopg.connect(address, autocommit=True)


def run(fields: list[str]) -> str:
    _, address, table, operation, purpose = fields[:5]
    threads, milliseconds, first, end = map(int, fields[5:9])
    reads = Reads(table, operation, fields[9:])
    cursors = [connection(address, thread).cursor() for thread in range(threads)]
    serials: Iterator[int] = itertools.count(first)
    start = time.monotonic_ns()

    def work(cursor: psycopg.Cursor[tuple[object, ...]]) -> tuple[int, int, list[int]]:
        count, digest, latencies, before = 0, 0, [], time.monotonic_ns()
        while before < start + milliseconds * 1_000_000 and (serial := next(serials)) < end:
            rows = cursor.execute(reads.text, reads.parameters(serial)).fetchall()
            count += len(rows)
            digest = reads.digest(digest, rows) if purpose == "HASHING" else 0
            now = time.monotonic_ns()
            latencies.append(now - before)
            before = now
        return count, digest, latencies

    with ThreadPoolExecutor(threads) as pool:
        counts, digests, lists = zip(*pool.map(work, cursors))
    elapsed = time.monotonic_ns() - start
    times = sorted(itertools.chain(*lists))
    median, p99 = times[len(times) // 2], times[len(times) * 99 // 100]
    return f"{len(times)} {sum(counts)} {sum(digests) & MASK} {elapsed} {median} {p99}"


for line in sys.stdin:
    print(run(line.rstrip("\n").split("\t")), flush=True)
