"""Sidekey's own writes to a table that runs the coprocessor, beside those of a Java client."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import Sidekey, finish, installed, send
from java_client import Janitor, JavaClient

pytestmark = pytest.mark.hbase

ROUNDS = 25


@pytest.fixture(scope="module")
def space(janitor: Janitor) -> Iterator[str]:
    name = janitor.name()
    yield name
    janitor.drop(name)


@pytest.fixture(scope="module")
def shared(space: str, java: JavaClient) -> Iterator[Sidekey]:
    """Table t has only the coprocessor's index. Table m also has one in `client` mode, on c.
    Each test keeps to keys of its own."""
    sidekey = installed(space)
    for table in "tm":
        java("create", f"{space}:{table}")
        sidekey.sql(
            f"CREATE TABLE {table} (k TEXT PRIMARY KEY, n BIGINT, g TEXT, c TEXT);"
            f"CREATE INDEX {table}g ON {table} (g) INCLUDE (n)"
        )
    sidekey.sql("CREATE INDEX mc ON m (c) WITH (maintenance = 'client')")
    yield sidekey
    sidekey.close()


def in_group(sidekey: Sidekey, table: str, group: str) -> list[list[str]]:
    query = f"SELECT k, n FROM {table} WHERE g = '{group}'"
    assert sidekey.uses(f"{table}g", query)
    return sorted(sidekey.rows(query))


def test_only_a_row_without_cells_has_a_stamp(
    shared: Sidekey, java: JavaClient, space: str
) -> None:
    def columns() -> list[str]:
        return [line.split(" ")[1] for line in java("get", f"{space}:t", "plain")]

    shared.sql("INSERT INTO t (k, n, g) VALUES ('plain', 1, 'plain')")
    assert columns() == ["d:g", "d:n"]
    shared.sql("UPDATE t SET c = NULL WHERE k = 'plain'; UPDATE t SET n = NULL WHERE k = 'plain'")
    assert columns() == ["d:g"]
    shared.sql("UPDATE t SET g = NULL WHERE k = 'plain'")
    assert columns() == ["d:_sk"]
    assert shared.rows("SELECT * FROM t WHERE k = 'plain'") == [["plain", "", "", ""]]
    shared.sql("DELETE FROM t WHERE k = 'plain'")
    assert columns() == []


@pytest.mark.parametrize("table", "tm")
def test_a_marker_hides_no_later_write(
    shared: Sidekey, java: JavaClient, space: str, table: str
) -> None:
    read = f"SELECT n FROM {table} WHERE k = 'quick';"
    script = "".join(
        f"DELETE FROM {table} WHERE k = 'quick';"
        f"INSERT INTO {table} (k, n, g) VALUES ('quick', {i}, 'quick'); {read}"
        f"UPDATE {table} SET n = NULL WHERE k = 'quick';"
        f"UPDATE {table} SET n = {i} WHERE k = 'quick'; {read}\n"
        for i in range(ROUNDS)
    )
    numbers = [int(word) for word in shared.ok("sql", stdin=script).out.split() if word != "n"]
    assert numbers == [i for i in range(ROUNDS) for _ in range(2)]
    assert in_group(shared, table, "quick") == [["quick", str(ROUNDS - 1)]]

    java("delete", f"{space}:{table}", "ahead", "time=4000000000000")
    shared.sql(f"INSERT INTO {table} (k, n, g, c) VALUES ('ahead', 1, 'ahead', 'ahead')")
    assert in_group(shared, table, "ahead") == [["ahead", "1"]]
    shared.ok("verify", table)


@pytest.mark.parametrize("table", "tm")
def test_no_increment_is_lost(shared: Sidekey, java: JavaClient, space: str, table: str) -> None:
    shared.sql(f"INSERT INTO {table} (k, n, g) VALUES ('sum', 0, 'sum0')")
    writers = [shared.start("sql") for _ in range(2)]
    for i in range(1, ROUNDS + 1):
        for writer in writers:
            send(writer, f"UPDATE {table} SET n = n + 1 WHERE k = 'sum';\n")
        java("increment", f"{space}:{table}", "sum", "d:n=1")
        java("put", f"{space}:{table}", "sum", f"d:g=sum{i}")
    for result in map(finish, writers):
        assert result.status == 0, result.err
    assert in_group(shared, table, f"sum{ROUNDS}") == [["sum", str(3 * ROUNDS)]]
    shared.ok("verify", table)


def test_no_put_ends_beneath_an_older_sum(shared: Sidekey, java: JavaClient, space: str) -> None:
    shared.sql("INSERT INTO t (k, n) VALUES ('race', 0)")
    writer = shared.start("sql")
    for floor in range(1000, 1000 * ROUNDS, 1000):
        send(writer, "UPDATE t SET n = n + 1 WHERE k = 'race';\n" * 2)
        java("put", f"{space}:t", "race", f"d:n=long:{floor}")
        assert int(shared.value("SELECT n FROM t WHERE k = 'race'")) >= floor
    assert finish(writer).status == 0


def test_a_taken_key_is_refused(shared: Sidekey, java: JavaClient, space: str) -> None:
    java("put", f"{space}:t", "taken", "d:g=taken", "d:n=long:1")
    for rows in ("('taken', 2, 'taken', NULL)", "('free', 2, 'taken', ''), ('taken', 2, '', '')"):
        assert "already exists" in shared.fails("sql", f"INSERT INTO t VALUES {rows}")
    assert in_group(shared, "t", "taken") == [["taken", "1"]]
    shared.sql("INSERT OR IGNORE INTO t (k, n, g) VALUES ('taken', 3, ''), ('free', 3, 'taken')")
    assert in_group(shared, "t", "taken") == [["free", "3"], ["taken", "1"]]


def test_a_load_can_be_repeated(
    shared: Sidekey, java: JavaClient, space: str, tmp_path: Path
) -> None:
    rows = [[f"load{i:04}", str(i)] for i in range(2000)]
    file = tmp_path / "rows.csv"
    file.write_text("k,n,g\n" + "".join(f"{k},{n},load\n" for k, n in rows))
    for _ in range(2):
        shared.ok("load", "t", file)
        assert in_group(shared, "t", "load") == rows
    cells = java.cells("scan", f"{space}:t", "from=load", "to=loae")
    assert {column for row in cells.values() for column in row} == {"d:g", "d:n"}


@pytest.mark.parametrize(("table", "indexes"), [("t", ["tg"]), ("m", ["mg", "mc"])])
def test_repair_restores_entries(
    shared: Sidekey, java: JavaClient, space: str, table: str, indexes: list[str]
) -> None:
    shared.sql(f"INSERT INTO {table} VALUES ('mend', 7, 'mend', 'mend')")
    shared.ok("verify", table, "--repair")
    before = java("get", f"{space}:{table}", "mend")
    for index in indexes:
        [name] = [name for name in java("tables", space) if f":sidekey_{table}_{index}_" in name]
        [key] = [key for key in java.cells("scan", name, "key=hex") if b"mend".hex() in key]
        java("delete", name, f"hex:{key}")
    assert in_group(shared, table, "mend") == []
    assert shared.run("verify", table).status == 1

    shared.run("verify", table, "--repair")
    shared.ok("verify", table)
    assert in_group(shared, table, "mend") == [["mend", "7"]]
    assert shared.rows(f"SELECT k FROM {table} WHERE c = 'mend'") == [["mend"]]
    if table == "t":
        assert java("get", f"{space}:t", "mend") == before


def test_writes_go_on_while_the_coprocessor_leaves(
    shared: Sidekey, java: JavaClient, space: str
) -> None:
    java("create", f"{space}:brief")
    shared.sql(
        "CREATE TABLE brief (k TEXT PRIMARY KEY, n BIGINT); CREATE INDEX bn ON brief (n);"
        "INSERT INTO brief VALUES ('a', 0)"
    )
    drop, count = shared.start("sql", "DROP INDEX bn"), 0
    while drop.poll() is None:
        shared.sql("UPDATE brief SET n = n + 1")
        count += 1
    assert finish(drop).status == 0
    assert not any("sidekey" in line for line in java("describe", f"{space}:brief"))
    assert shared.value("SELECT n FROM brief") == str(count)


def test_both_modes_follow_one_write(shared: Sidekey, java: JavaClient, space: str) -> None:
    by_c = "SELECT k FROM m WHERE c = 'both'"
    assert shared.uses("mc", by_c)
    shared.sql("INSERT INTO m VALUES ('b1', 1, 'x', 'x'), ('b2', 2, 'x', 'x'), ('b3', 3, 'x', 'x')")
    java("put", f"{space}:m", "b3", "d:undeclared=1")
    shared.sql("UPDATE m SET g = 'both', c = 'both' WHERE c = 'x'")
    assert shared.rows(by_c) == [["b1"], ["b2"], ["b3"]]
    shared.sql("DELETE FROM m WHERE k IN ('b2', 'b3')")
    assert shared.rows(by_c) == [["b1"]]
    assert in_group(shared, "m", "both") == [["b1", "1"]]
    assert shared.rows("SELECT k FROM m WHERE k IN ('b2', 'b3')") == []
    shared.ok("verify", "m")
