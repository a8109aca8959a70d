"""Options, help, the choice of store, and how a run ends."""

import os
import re
from pathlib import Path

import pytest

from harness import ROOT, Sidekey

COMMANDS = ["sql", "load", "build", "verify", "why", "wait", "serve", "status", "inspect"]
COMMANDS += ["doctor", "grants"]
bare = Sidekey(None)


def test_version() -> None:
    assert re.fullmatch(r"sidekey \d+\.\d+\.\d+\n", bare.ok("--version").out)


def test_help_lists_every_command() -> None:
    text = bare.ok("--help").out
    assert text == bare.ok("help").out == bare.ok("-h").out
    assert all(f"\n  {command} " in text for command in COMMANDS)
    assert "hbase+zk://" in text and max(map(len, text.splitlines())) <= 90


@pytest.mark.parametrize("command", COMMANDS)
def test_help_of_a_command_has_an_example_and_matches_the_docs(command: str) -> None:
    text = bare.ok("help", command).out
    assert text == bare.ok(command, "--help").out
    assert re.search(rf"sidekey --store \S+ {command}", text.split("Examples:")[1])
    assert max(map(len, text.splitlines())) <= 90
    pages = "commands.md", "loading.md", "serve.md", "upkeep.md", "kafka.md"
    docs = "".join((ROOT / "docs" / page).read_text() for page in pages)
    assert [
        name for name in re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE) if name not in docs
    ] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "no command given"),
        (["frob"], "unknown command 'frob'"),
        (["help", "frob"], "unknown command 'frob'"),
        (["--frob", "sql"], "unknown option '--frob'"),
        (["sql", "--repair"], "unknown option '--repair'; see 'sidekey sql --help'"),
        (["sql", "-x"], "unknown option '-x'"),
        (["sql", "--format"], "--format needs a value"),
        (["sql", "--format", "xml", "SELECT 1"], "unknown format 'xml'"),
        (["sql", "SELECT", "1"], "too many arguments; usage: sidekey sql [SQL]"),
        (["load", "t"], "too few arguments; usage: sidekey load TABLE FILE"),
        (["sql", "SELECT 1"], "no store given: pass --store with a folder or an HBase address"),
        (["--timeout", "0", "status"], "--timeout takes a number of seconds above 0, not '0'"),
        (["status", "--timeout=5m"], "--timeout takes a number of seconds"),
        (["sql", "--rate", "1e3"], "--rate takes a whole number above 0, not '1e3'"),
        (["build", "i", "--rate=-5"], "--rate takes a whole number"),
        (["verify", "t", "--rate", "9" * 30], "--rate takes a whole number"),
        (["inspect", "t", "--rows", "2.5"], "--rows takes a whole number"),
        (["build", "i", "--cancel", "--detach"], "not both"),
        (["verify", "t", "--sample", "5"], "such as 0.01 or 1%, not '5'"),
        (["verify", "t", "--sample", "101%"], "--sample takes a share"),
        (["verify", "t", "--sample", "0"], "--sample takes a share"),
        (["verify", "t", "--sample", "nan"], "--sample takes a share"),
        (["verify", "t", "--since", "2"], "or an age such as 90s"),
        (["verify", "t", "--since", "2026-02-30"], "--since takes a time"),
        (["verify", "t", "--since", "9000-01-01"], "is in the future"),
        (["--store", "", "status"], "no store given"),
    ],
)
def test_wrong_usage(words: list[str], message: str) -> None:
    result = bare.run(*words)
    assert (result.status, result.out) == (2, "")
    assert message in result.err and result.err.count("\n") == 1


def test_store_is_named_before_or_after_the_command_or_by_the_environment(
    shop: Sidekey, store: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    query = "SELECT count(*) AS n FROM orders"
    monkeypatch.setenv("SIDEKEY_STORE", "/nonexistent/store")
    assert bare.ok(f"--store={store}", "sql", query).out == "n\n12\n"
    assert bare.ok("sql", query, "--store", store).out == "n\n12\n"
    monkeypatch.setenv("SIDEKEY_STORE", store)
    assert bare.ok("sql", query).out == "n\n12\n"


@pytest.mark.embedded
def test_operands_may_start_with_a_dash(sidekey: Sidekey) -> None:
    sidekey.sql("-- a comment\nCREATE TABLE t (k INT PRIMARY KEY, v INT)")
    sidekey.ok("sql", "--", "--comment\nINSERT INTO t VALUES (-5, 1)")
    assert "column,k,-5," in sidekey.ok("why", "t", "-5").out


@pytest.mark.embedded
@pytest.mark.parametrize("line", ["load t -", "build i", "verify t", "why t k", "status"])
def test_only_sql_creates_a_store(sidekey: Sidekey, store: str, line: str) -> None:
    assert store in sidekey.fails(*line.split())
    assert not Path(store).exists()


@pytest.mark.embedded
@pytest.mark.parametrize(
    "words", [["--help"], ["status"], ["verify", "orders"], ["why", "orders", "o1001"]]
)
def test_a_failed_write_to_stdout_is_a_failure(shop: Sidekey, words: list[str]) -> None:
    with open("/dev/full", "wb") as full:
        assert "cannot write to standard output" in shop.fails(*words, stdout=full)


@pytest.mark.embedded
@pytest.mark.parametrize("style", ["csv", "json", "table"])
def test_a_failed_write_stops_the_script(shop: Sidekey, style: str) -> None:
    reader, writer = os.pipe()
    os.close(reader)
    script = "SELECT * FROM orders; DELETE FROM orders"
    assert "Broken pipe" in shop.fails("sql", "--format", style, script, stdout=writer)
    os.close(writer)
    assert shop.count("orders") == 12


def test_output_never_lands_in_the_store_when_stdout_is_closed(shop: Sidekey) -> None:
    message = shop.fails("sql", "SELECT * FROM orders", preexec_fn=lambda: os.close(1))
    assert "cannot write to standard output" in message
    assert "is clean" in shop.ok("verify", "orders").err
