"""Sidekey beside Apache Phoenix and hand-kept indexes, on one HBase cluster.

Prints a table for each dataset, and exits with 1 if Sidekey returned a wrong row. $HEAP (6g),
$SERVERS (2) and $PORT (any) shape a cluster that it starts. Only the contestants that are also
finalists run on the datasets after the first.
"""

import argparse
import json
import math
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from chart import draw
from cluster import JAVA, ROOT, Cluster, open_cluster
from contest import CONTESTANTS, WORKLOADS, Contestant, Workload
from measure import Entrant, Timing, measure
from report import HEADER, Figure, figures_of, line_of
from shapes import SHAPES, Dataset
from tables import SidekeyTable, Table, tidy
from workers import Failure


def some_of(names: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for name in text.split(","):
            if name not in names:
                raise argparse.ArgumentTypeError(f"{name!r} is none of {', '.join(names)}")
        return text.split(",")

    return parse


def sizes(text: str) -> list[int]:
    counts = [int(word) for word in text.split(",")]
    if not all(map(Dataset.allows, counts)):
        raise argparse.ArgumentTypeError("use multiples of 5000, and from 200000 on of 20000")
    return counts


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    lists = ["workloads:"]
    lists += [f"  {w.name:18}{w.title}; threads: {w.threads}" for w in WORKLOADS]
    lists += ["", "contestants:", *(f"  {c.name:22}{c.title}" for c in CONTESTANTS)]
    parser = argparse.ArgumentParser(
        prog="bench-hbase",
        description=__doc__,
        epilog="\n".join(lists),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    for option, names in (
        ("--workloads", [w.name for w in WORKLOADS]),
        ("--contestants", [c.name for c in CONTESTANTS]),
        ("--finalists", [c.name for c in CONTESTANTS]),
    ):
        add(option, type=some_of(names), default=names, metavar="A,B", help="default: all")
    add("--shapes", type=some_of(SHAPES), default=list(SHAPES), help=f"of {','.join(SHAPES)}: all")
    add(
        "--sizes",
        type=sizes,
        default="300000,5000000",
        help="in rows, the later ones for the first shape alone: %(default)s",
    )
    add("--rounds", type=count, default=5, help="per contestant: %(default)s")
    add("--job-rounds", type=count, default=3, help="likewise, of build and verify: %(default)s")
    add("--milliseconds", type=count, default=2000, help="of a round: %(default)s")
    cap = "the most seconds of warm-up per workload, for %s: no cap"
    add("--phoenix-warm-cap", type=float, default=math.inf, help=cap % "all kinds of Phoenix")
    add("--warm-cap", type=float, default=math.inf, help=cap % "each other contestant")
    add("--cluster", type=Path, metavar="DIR", help="keep the cluster and its data here, running")
    add("--reload", action="store_true", help="load the tables again, undoing earlier writes")
    add("--build", type=Path, default=ROOT / "build" / "develop", help="CMake's folder")
    add("--json", type=Path, default=JAVA / "results.json", help="with a chart beside it")
    return parser.parse_args()


def prepare(tables: Iterable[Table], reload: bool) -> None:
    """Loads those that are not loaded, and tidies those that have been written to."""
    for table in {table.name: table for table in tables}.values():
        if reload:
            table.cluster.ledger.pop(table.name, None)
        if table.name not in table.cluster.ledger:
            start = time.monotonic()
            with table.changing():
                table.create()
                tidy([table])
            print(f"Loaded {table.name} in {time.monotonic() - start:.0f} s", file=sys.stderr)
        elif table.serials:
            tidy([table])


def datasets(o: argparse.Namespace) -> list[Dataset]:
    """Every shape at the first size, and the first shape at the others."""
    first, *others = o.sizes
    small = [Dataset(SHAPES[shape], first) for shape in o.shapes]
    return small + [Dataset(small[0].shape, rows) for rows in others]


def field_of(data: Dataset, o: argparse.Namespace) -> dict[Workload, list[Contestant]]:
    chosen = [c for c in CONTESTANTS if c.name in o.contestants]
    chosen = [c for c in chosen if data == datasets(o)[0] or c.name in o.finalists]
    return {
        workload: contestants
        for workload in WORKLOADS
        if workload.name in o.workloads
        and (contestants := [c for c in chosen if c.runs(workload, data.shape)])
    }


def compete(
    cluster: Cluster, data: Dataset, seasoned: set[frozenset[str]], o: argparse.Namespace
) -> Iterator[list[Figure]]:
    timing = Timing(o.rounds, o.job_rounds, o.milliseconds / 1000, o.warm_cap, o.phoenix_warm_cap)
    field = field_of(data, o)
    tables = {c: c.system(cluster, data, c.variant) for each in field.values() for c in each}
    prepare(tables.values(), o.reload)
    print(f"\n{data.shape.name}: {data.rows:,} rows, {data.range_rows:,} in a range\n\n{HEADER}")
    for workload, contestants in field.items():
        is_seasoned = workload.family in seasoned
        entrants = [Entrant(c, tables[c], workload, is_seasoned) for c in contestants]
        measure(workload, entrants, timing)
        seasoned.add(workload.family)
        figures = figures_of(entrants)
        for place, figure in enumerate(figures):
            print(line_of(figure, "" if place else workload.title), flush=True)
        yield figures


def main() -> int:
    options = parse_options()
    chosen = [c for c in CONTESTANTS if c.name in options.contestants]
    if not any(field_of(data, options) for data in datasets(options)):
        raise Failure("none of those contestants runs any of those workloads")
    subprocess.run([ROOT / "bench" / "hbase" / "compile"], check=True)
    options.json.write_text("[]\n")
    results: list[Figure] = []
    seasoned: set[frozenset[str]] = set()
    with open_cluster(options.cluster, options.build) as cluster:
        if any(c.variant == "coprocessor" for c in chosen):
            cluster.install()
        for data in datasets(options):
            for figures in compete(cluster, data, seasoned, options):
                results += figures
                options.json.write_text(json.dumps(list(map(asdict, results)), indent=1) + "\n")
                options.json.with_suffix(".svg").write_text(draw(results))
    ours = {c.name for c in chosen if c.system is SidekeyTable}
    return int(any(not figure.correct and figure.contestant in ours for figure in results))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except (Failure, OSError, subprocess.CalledProcessError, KeyboardInterrupt) as failure:
        print(f"bench-hbase: {str(failure) or 'interrupted'}", file=sys.stderr)
        sys.exit(2)
