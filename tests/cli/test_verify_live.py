"""sidekey verify on HBase, beside writers that go through Sidekey and writers that do not."""

import json
import time
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

import pytest

from harness import Sidekey, finish
from java_client import JavaClient
from workload import Fill, Workload, key_of

pytestmark = pytest.mark.hbase

ROWS = 2000


@pytest.fixture(autouse=True)
def table(sidekey: Sidekey, fill: Fill) -> None:
    fill(ROWS)
    sidekey.sql("CREATE INDEX by_g ON t (g) INCLUDE (n)")


def faults(sidekey: Sidekey, *options: str) -> list[dict[str, Any]]:
    result = sidekey.run("verify", "t", "--all", "--format=json", *options)
    found: list[dict[str, Any]] = json.loads(result.out)
    assert result.status == (1 if found else 0), result.err
    return found


def verdicts(found: list[dict[str, Any]]) -> list[tuple[str, str]]:
    return sorted((fault["row_key"], fault["verdict"]) for fault in found)


def test_why_never_blames_a_row_for_changing(sidekey: Sidekey) -> None:
    change = f"UPDATE t SET g = 'hot' || random() WHERE k = '{key_of(1)}';\n"
    writer = sidekey.start("sql", change * 1000)
    looks = 0
    while writer.poll() is None:
        looks += 1
        why = sidekey.run("why", "t", key_of(1))
        assert why.status == 0 or "keeps changing" in why.err, why.out
    assert finish(writer).status == 0 and looks


def test_live_writes_raise_no_false_alarm(sidekey: Sidekey) -> None:
    with Workload(sidekey, ROWS, writers=4) as workload:
        for options in 2 * [[], ["--since=1h"], ["--sample=50%"]]:
            workload.advance()
            assert faults(sidekey, *options) == []
        start = time.monotonic()
        assert faults(sidekey, "--rate=2000") == []  # so slow that many rows change meanwhile
        assert time.monotonic() - start > ROWS / 2000
        assert "is clean" in sidekey.ok("verify", "t", "--repair").err
    assert faults(sidekey) == []


def test_the_workload_notices_a_missing_row(
    sidekey: Sidekey, java: JavaClient, namespace: str
) -> None:
    """Other tests rely on its judgement."""
    with (
        pytest.raises(AssertionError, match="missing or doubled"),
        Workload(sidekey, ROWS, writers=0) as workload,
    ):
        [entry] = [
            key
            for key in java.cells("scan", java.index_table(namespace, "by_g"), "key=hex")
            if min(workload.histories).encode().hex() in key
        ]
        java("delete", java.index_table(namespace, "by_g"), f"hex:{entry}")


def test_what_java_wrote_is_found_dated_and_repaired(
    sidekey: Sidekey, java: JavaClient, namespace: str
) -> None:
    table, moved, changed, deleted = f"{namespace}:t", key_of(1), key_of(2), key_of(3)
    start = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=1)
    time.sleep((start - datetime.now(UTC)).total_seconds() + 0.01)
    java("put", table, "old", "d:g=g7", f"time={int(start.timestamp() - 7200) * 1000}")
    java("put", table, "new", "d:g=g7")
    java("put", table, moved, "d:g=g7")
    java("put", table, changed, "d:n=long:-1")
    java("delete", table, deleted)
    recent = [("new", "missing"), (moved, "missing"), (changed, "stale")]

    found = faults(sidekey)
    hidden = [("old", "missing"), (moved, "orphan"), (deleted, "orphan")]
    assert verdicts(found) == sorted(recent + hidden)
    since = {(fault["row_key"], fault["verdict"]): fault["since"] for fault in found}
    times = {key: datetime.fromisoformat(text + "Z") for key, text in since.items() if text}
    assert all(start <= times[key] <= datetime.now(UTC) for key in recent)
    assert times["old", "missing"] == start - timedelta(hours=2)
    why = sidekey.run("why", "t", "new")
    assert why.status == 1 and f",missing,{since['new', 'missing']}\n" in why.out

    in_shanghai = start.astimezone(timezone(timedelta(hours=8))).isoformat()
    assert verdicts(faults(sidekey, "--since", in_shanghai)) == recent
    assert ("old", "missing") not in verdicts(faults(sidekey, "--since=119m"))
    assert ("old", "missing") in verdicts(faults(sidekey, "--since=2.1h"))

    verdict = sidekey.ok("verify", "t", "--since", in_shanghai, "--repair").err
    assert f"in what was written since {start:%F %T} UTC: checked 3 rows " in verdict
    assert "The rest was not checked. Repaired 3 faults." in verdict
    assert verdicts(faults(sidekey)) == sorted(hidden)
    sidekey.ok("verify", "t", "--repair")
    assert faults(sidekey) == []
    query = "SELECT k, n FROM t WHERE {} IN ('g1', 'g2', 'g3', 'g7') ORDER BY k"
    assert sidekey.uses("by_g", query.format("g"))
    assert sidekey.rows(query.format("g")) == sidekey.rows(query.format("g || ''"))


def test_a_sample_finds_its_share(sidekey: Sidekey, java: JavaClient, namespace: str) -> None:
    java("fill", f"{namespace}:t", "1000", f"first={ROWS}")
    found = faults(sidekey, "--sample=20%")
    assert 100 < len(found) < 300  # eight standard deviations
    assert all(
        fault["verdict"] == "missing" and fault["row_key"] >= key_of(ROWS) for fault in found
    )
