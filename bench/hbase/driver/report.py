"""Turns the rounds into figures, and those into a Markdown table."""

from dataclasses import dataclass
from statistics import median

from contest import JOBS
from measure import Entrant

HEADER = """\
| Workload | Threads | Contestant | Per second | Spread | Median ms | p99 ms | Server µs \
| To Phoenix | Notes |
| --- | ---: | --- | ---: | ---: | ---: | ---: | ---: | ---: | --- |"""


@dataclass
class Figure:
    shape: str
    rows: int
    workload: str
    threads: int
    contestant: str
    correct: bool
    unit: str
    rate: float  # this and the two latencies are the medians of the rounds
    median_ms: float
    p99_ms: float
    server_us: float  # likewise: the region servers' processor time for each unit
    spread: float  # the range of the rounds' rates, over their median
    rates: list[float]
    warm_rates: list[float]
    warm: bool | None  # whether the rate had stopped rising; None for build and verify
    ratio: float | None = None  # to the fastest Phoenix that is correct


def figure_of(entrant: Entrant) -> Figure:
    rates = [entrant.rate(sample) for sample in entrant.samples]
    return Figure(
        shape=entrant.table.data.shape.name,
        rows=entrant.table.data.rows,
        workload=entrant.workload.name,
        threads=entrant.workload.threads,
        contestant=entrant.contestant.name,
        correct=entrant.correct,
        unit=entrant.workload.unit,
        rate=median(rates),
        median_ms=median(sample.median_ns for sample in entrant.samples) / 1e6,
        p99_ms=median(sample.p99_ns for sample in entrant.samples) / 1e6,
        server_us=median(
            seconds * 1e6 / entrant.units(sample)
            for seconds, sample in zip(entrant.server_seconds, entrant.samples)
        ),
        spread=(max(rates) - min(rates)) / median(rates),
        rates=rates,
        warm_rates=entrant.warm_rates,
        warm=None if entrant.workload.operation in JOBS else entrant.is_warm,
    )


def figures_of(entrants: list[Entrant]) -> list[Figure]:
    figures = [figure_of(entrant) for entrant in entrants]
    rivals = [f.rate for f, e in zip(figures, entrants) if e.contestant.is_phoenix and e.correct]
    for figure in figures:
        if rivals and figure.correct:
            figure.ratio = figure.rate / max(rivals)
    return figures


def line_of(figure: Figure, title: str) -> str:
    notes = [] if figure.correct else ["WRONG ROWS"]
    if figure.warm is False:
        notes.append(f"warm-up cut at {len(figure.warm_rates)} s")
    cells = (
        title,
        str(figure.threads) if title and figure.warm is not None else "",
        figure.contestant,
        f"{figure.rate:,.0f} {figure.unit}",
        f"{figure.spread:.0%}",
        f"{figure.median_ms:,.2f}",
        f"{figure.p99_ms:,.2f}",
        f"{figure.server_us:,.1f}",
        f"{figure.ratio:.2f}" if figure.ratio else "",
        ", ".join(notes),
    )
    return f"| {' | '.join(cells)} |"
