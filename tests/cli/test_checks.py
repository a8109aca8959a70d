"""sidekey verify, why, status and build."""

import csv
import json
from pathlib import Path

import pytest

from harness import ON_HBASE, Sidekey


def test_verify_a_clean_table(shop: Sidekey) -> None:
    result = shop.ok("verify", "orders")
    assert result.out == "verdict,subject,row_key,detail,since\n"
    assert result.err == "orders is clean: checked 12 rows and 24 entries in 2 indexes.\n"
    assert shop.ok("verify", "orders", "--format=table").out == ""


def test_why_shows_the_row_and_its_entries(shop: Sidekey) -> None:
    result = shop.ok("why", "orders", "o1007")
    rows = list(csv.reader(result.out.splitlines()))
    assert ["column", "amount", "75.10", "", ""] in rows
    entries = {name: (value, verdict) for part, name, value, verdict, _ in rows if part == "index"}
    assert entries.keys() == {"idx_user_order", "idx_status_order"}
    assert all("PAID" in value and verdict == "sound" for value, verdict in entries.values())
    assert result.err == "Row o1007 and its index entries agree.\n"
    assert "orders has no row o9" in shop.ok("why", "orders", "o9").err


def test_status(shop: Sidekey) -> None:
    shop.sql("CREATE TABLE empty (k INT PRIMARY KEY)")
    none, twelve = (None, None) if ON_HBASE else (0, 12)
    rows = json.loads(shop.ok("status", "--format=json").out)
    assert {(r["table"], r["index"], r["state"], r["rows"]) for r in rows} == {
        ("empty", None, None, none),
        ("orders", None, None, twelve),
        ("orders", "idx_user_order", "ready", twelve),
        ("orders", "idx_status_order", "ready", twelve),
    }
    assert all(row["detail"] is None for row in rows)
    if not ON_HBASE:  # whose servers report sizes late
        assert all(row["bytes"] > 0 for row in rows if row["table"] == "orders")
    header, only = shop.ok("status", "empty").out.splitlines()
    assert header.startswith("table,index,state,rows,bytes,buckets,maintenance,journaled,lag_ms,")
    assert only.startswith("empty,,,")


def test_an_unknown_name(shop: Sidekey) -> None:
    for line in (
        "verify",
        "why absent",
        "wait",
        "status",
        "build",
        "build --detach",
        "build --cancel",
    ):
        result = shop.run(*line.split(), "absent")
        assert (result.status, result.out) == (2, "") and "absent" in result.err, line


def test_a_table_without_asynchronous_indexes_needs_no_wait(shop: Sidekey) -> None:
    result = shop.ok("wait", "orders")
    assert (result.out, result.err) == ("", "")


def test_a_sample_is_never_called_clean(shop: Sidekey) -> None:
    for share in ("0.25", "25%"):
        verdict = shop.ok("verify", "orders", "--sample", share).err
        assert verdict.startswith("orders has no faults in a sample of 25%: checked ")
        assert verdict.endswith(" The rest was not checked.\n")
    assert "is clean: checked 12 rows" in shop.ok("verify", "orders", "--sample=100%").err


@pytest.mark.embedded
def test_what_is_meant_for_hbase_on_an_embedded_store(shop: Sidekey, tmp_path: Path) -> None:
    options = ["--detach", "--rate=1", "--timeout=1"]
    assert shop.ok("sql", *options, "--allow-scan", "CREATE INDEX i ON orders (amount)").err == ""
    assert "index i " in shop.sql(".allow-scan on\nEXPLAIN SELECT * FROM orders WHERE amount = 1")
    assert shop.ok("build", *options, "i").err == "Index i is ready.\n"
    assert not (tmp_path / ".sidekey_builds.log").exists()
    assert "is not being built" in shop.fails("build", "--cancel", "i")
    assert "inspect needs HBase" in shop.fails("inspect", "orders")
    verdict = shop.ok("verify", "orders", "--since=1s").err
    assert "--since is ignored" in verdict and "is clean: checked 12 rows" in verdict


def tamper(store: str, old: bytes, new: bytes) -> None:
    """Changes cells behind the indexes' back. Numbers are text in the rows, but not in entries."""
    path = Path(store) / "data.mdb"
    data = path.read_bytes()
    assert old in data and len(old) == len(new)
    path.write_bytes(data.replace(old, new))


@pytest.fixture
def numbers(sidekey: Sidekey) -> Sidekey:
    rows = ", ".join(f"('many{i}', 55555555, 1)" for i in range(30))
    sidekey.sql(
        f"""CREATE TABLE t (k TEXT PRIMARY KEY, n INT, m INT) WITH (encoding = 'text');
            CREATE INDEX by_n ON t (n) INCLUDE (m);
            INSERT INTO t VALUES ('a', 11111111, 1), ('b', 2, 22222222), ('c', 3, 3), {rows}"""
    )
    return sidekey


def findings(text: str) -> list[list[str]]:
    return sorted(row[:3] for row in csv.reader(text.splitlines()[1:]))


@pytest.mark.embedded
def test_faults_are_found_explained_and_repaired(numbers: Sidekey, store: str) -> None:
    tamper(store, b"11111111", b"11111112")
    tamper(store, b"22222222", b"22222223")
    result = numbers.run("verify", "t")
    assert result.status == 1
    assert findings(result.out) == [
        ["missing", "by_n", "a"],
        ["orphan", "by_n", "a"],
        ["stale", "by_n", "b"],
    ]
    assert (
        "t has 3 faults (1 missing, 1 orphan, 1 stale)" in result.err and "--repair" in result.err
    )

    why = numbers.run("why", "t", "a")
    assert why.status == 1 and ",missing,\n" in why.out and ",orphan,\n" in why.out
    assert "disagree" in why.err
    numbers.ok("why", "t", "c")

    assert "Repaired 3 faults." in numbers.ok("verify", "t", "--repair").err
    assert "is clean" in numbers.ok("verify", "t").err
    assert numbers.value("SELECT k FROM t WHERE n = 11111112") == "a"


@pytest.mark.embedded
def test_the_listing_is_capped(numbers: Sidekey, store: str) -> None:
    tamper(store, b"55555555", b"55555556")
    capped = numbers.run("verify", "t")
    assert (
        len(findings(capped.out)) == 40 and "20 more findings are listed with --all" in capped.err
    )
    assert len(findings(numbers.run("verify", "t", "--all").out)) == 60


@pytest.mark.embedded
def test_a_bad_value_is_reported_but_is_no_fault(numbers: Sidekey, store: str) -> None:
    tamper(store, b"11111111", b"1111x111")
    built = numbers.ok("build", "by_n")
    assert built.out == "" and built.err.startswith("Note: ")
    assert built.err.endswith("Index by_n is ready.\n")
    result = numbers.ok("verify", "t")
    assert [finding[1:] for finding in findings(result.out)] == [["n", "a"]]
    assert "is clean" in result.err and "1 bad value reads as NULL." in result.err
    assert "cell,n," in numbers.ok("why", "t", "a").out
