"""MATCH, through real OpenSearch."""

import json
import random
from typing import Any

import pytest

from daemons import Daemons
from harness import Sidekey, wait_until
from java_client import JavaClient
from nodes import Cluster
from search_server import SearchServer, create_index, found, keys, quote
from sqlite_host import Host
from workload import GROUPS, Connection, Fill, key_of

NAMES = {
    "a": "张三",
    "b": "张伟",
    "c": "张伟",
    "d": "我们为数据库建立二级索引",
    "e": "引索",
    "f": "搜索。引用",
    "g": "The quick brown Fox",
    "h": "fox AND dog",
    "i": 'say "hi" \\ {"match_all": {}} it\'s *',
    "j": "HBase索引2026",
}


@pytest.mark.embedded
def test_an_embedded_store_has_no_search(sidekey: Sidekey) -> None:
    sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, name TEXT); INSERT INTO t VALUES ('a', 'x')")
    assert "only on HBase" in sidekey.fails("sql", create_index("http://127.0.0.1:1"))
    assert "use LIKE" in sidekey.fails("sql", "SELECT k FROM t WHERE name MATCH 'x'")
    message = sidekey.fails("sql", create_index("http://ann:hunter2@127.0.0.1:1"))
    assert "SIDEKEY_SEARCH_CONFIG" in message and "hunter2" not in message


def check_words(sidekey: Sidekey) -> None:
    ask = Connection(sidekey)
    for text, expected in {
        "索引": "dj",
        "引索": "e",
        "张": "abc",
        "张三": "a",
        "张伟": "bc",
        "数据库\u3000索引": "d",
        "搜索，引用": "f",
        "hbase索引": "j",
        "ＦＯＸ": "gh",
        "fox - quick": "g",
        "quick-brown": "g",
        "quick-fox": "",
        "fox AND dog": "h",
        "fox OR 张": "",
        "fo*": "",
        '"}}, {"match_all": {}}': "i",
        "it's \\": "i",
        "*": "",
        "": "",
    }.items():
        rows = ask(f"SELECT k FROM t WHERE name MATCH {quote(text)} ORDER BY k")
        assert "".join(row["k"] for row in rows) == expected, text


def check_places(sidekey: Sidekey) -> None:
    ask = Connection(sidekey)
    many = " AND ".join(f"age != {100 + i}" for i in range(40))
    for where, expected in {
        "name MATCH NULL": "",
        "name MATCH '张' AND age > 0": "bc",
        "name MATCH '张' AND name MATCH '伟' AND k != 'b'": "c",
        "name MATCH '张' AND (k = 'a' OR k > 'b')": "ac",
        "name MATCH '张' AND k IN ('a', 'c', 'd')": "ac",
        f"{many} AND name MATCH '张'": "abc",
        "name MATCH '三' OR name MATCH 'dog'": "ah",
        "k NOT IN (SELECT k FROM t WHERE name MATCH '张') AND age < 5": "de",
        "name MATCH (SELECT name FROM t WHERE k = 'b')": "bc",
    }.items():
        assert "".join(r["k"] for r in ask(f"SELECT k FROM t WHERE {where} ORDER BY k")) == expected
    join = 'SELECT t.k FROM t JOIN json_each(\'["三", "dog"]\') ON name MATCH value ORDER BY 1'
    assert ask(join) == [{"k": "a"}, {"k": "h"}]
    for where, cause in {
        "NOT name MATCH '张'": "joined to the others by AND",
        "name MATCH '张' OR age = 3": "joined to the others by AND",
        "lower(name) MATCH '张'": "joined to the others by AND",
        "age MATCH '3'": "needs a TEXT column",
        "note MATCH 'x'": "USING opensearch (note)",
        f"name MATCH '{'x' * 1001}'": "at most 64 words and 1000 bytes",
        "name MATCH x'ff'": "UTF-8",
    }.items():
        assert cause in sidekey.fails("sql", f"SELECT count(*) FROM t WHERE {where}"), where


@pytest.mark.hbase
def test_match_finds_words_and_follows_writes(
    sidekey: Sidekey, search: SearchServer, daemons: Daemons, java: JavaClient, namespace: str
) -> None:
    sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, name TEXT, age INT, note TEXT)")
    rows = [f"('{k}', {quote(name)}, {age})" for age, (k, name) in enumerate(NAMES.items())]
    sidekey.sql(f"INSERT INTO t (k, name, age) VALUES {', '.join(rows)}")
    daemon = daemons.start(sidekey)
    sidekey.sql(create_index(search.url, "name, age"))
    check_words(sidekey)
    check_places(sidekey)
    plan = sidekey.sql("EXPLAIN SELECT k FROM t WHERE name MATCH 'x'")
    assert "t: async search index names (name MATCH ?), with row lookups" in plan
    assert "full scan" in sidekey.sql("EXPLAIN SELECT k FROM t WHERE name = '张三' ORDER BY name")
    assert sidekey.index("names")["rows"] == len(NAMES)
    extended = Host("shell")
    extended.open(sidekey.store, "wait")
    assert extended("SELECT k FROM t WHERE name MATCH '张伟' ORDER BY k") == ["b", "c"]
    extended.close()

    # Old text finds nothing at once, and the row is there for its unchanged text.
    daemon.stop()
    table = f"{namespace}:t"
    java("put", table, "a", "d:name=李四")
    java("put", table, "c", "d:age=int:77")
    java("delete", table, "b")
    java("compact", table)
    assert sidekey.rows("SELECT k, age FROM t WHERE name MATCH '张'") == [["c", "77"]]
    sidekey.fails("--timeout=1", "sql", "DELETE FROM t WHERE name MATCH '李四'")

    daemon.start()
    java("delete", table, "e", "d:name")
    waited = sidekey.sql("SELECT k FROM t WHERE name MATCH '李四'", "--wait")
    assert waited.split() == ["k", "a"]
    assert keys(sidekey, "name MATCH '张伟' AND age = 77") == ["c"]
    assert sidekey.index("names")["rows"] == len(NAMES) - 2
    sidekey.sql("INSERT INTO t (k, name) VALUES ('z', '李四'); DELETE FROM t WHERE name MATCH '李'")
    assert keys(sidekey, "name = '李四'") == []
    sidekey.ok("verify", "t")
    sidekey.sql("DROP INDEX names")
    assert search.indexes() == []


def pages(sidekey: Sidekey, where: str, order: str, size: int) -> list[dict[str, Any]]:
    ask, rows = Connection(sidekey), []
    query = f"SELECT k, _cursor FROM t WHERE {where} AND _after = '{{}}' {order} LIMIT {size}"
    while page := ask(query.format(rows[-1]["_cursor"] if rows else "")):
        rows += page
    return rows


@pytest.mark.hbase
def test_pages_go_past_ten_thousand_hits(
    sidekey: Sidekey, search: SearchServer, daemons: Daemons, java: JavaClient, namespace: str
) -> None:
    count = 10_500
    java("create", f"{namespace}:t", f"splits={key_of(count // 2)}")
    java("fill", f"{namespace}:t", str(count), "groups=15")
    sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, g TEXT, name TEXT AS ('all ' || g))")
    daemons.start(sidekey)
    sidekey.sql(create_index(search.url, options=", shards = 2"))
    everything = [key_of(n) for n in range(count)]
    assert found(sidekey, "all") == everything
    for where, order, size, expected in [
        ("name MATCH 'all'", "", 4000, everything),
        ("name MATCH 'g3'", "ORDER BY k DESC", 300, everything[3::15][::-1]),
        ("name MATCH 'g3' AND n > 5000", "ORDER BY n DESC", 150, everything[5013::15][::-1]),
        ("name MATCH 'g3' AND n > 10400", "ORDER BY k", 5, everything[10413::15]),
    ]:
        assert [row["k"] for row in pages(sidekey, where, order, size)] == expected, (where, order)


@pytest.mark.hbase
@pytest.mark.slow
def test_every_type_and_any_key(sidekey: Sidekey, search: SearchServer, daemons: Daemons) -> None:
    columns = {
        "b": ("BOOLEAN", "boolean", ["FALSE", "TRUE"]),
        "s": ("SMALLINT", "short", ["-32768", "5", "32767"]),
        "i": ("BIGINT", "long", ["-9223372036854775807", "9007199254740993", str(2**63 - 1)]),
        "r": ("REAL", "double", ["-1.5", "0.1", "3e38"]),
        "f": ("DOUBLE", "double", ["-9e999", "1e-300", "9e999"]),
        "m": ("DECIMAL(38,2)", "double", ["'-0.01'", f"'{'9' * 35}.01'", f"'{'9' * 35}.02'"]),
        "d": ("DATE", "date", ["'0000-01-01'", "'1969-12-31'", "'9999-12-31'"]),
        "w": ("TIMESTAMP", "date", ["'0001-01-01'", "'2026-03-01 08:00:00.001'", "'9999-12-31'"]),
        "x": ("BLOB", "keyword", ["x''", "x'00ff'", "zeroblob(40000)"]),
    }
    declared = ", ".join(f"{name} {spec[0]}" for name, spec in columns.items())
    sidekey.sql(f'CREATE TABLE t (k BLOB PRIMARY KEY, name TEXT, "_a.b" TEXT, {declared})')
    daemons.start(sidekey)
    sidekey.sql(create_index(search.url, f'name, "_a.b", {", ".join(columns)}'))
    row_keys = sorted(
        [b"\0", b"\0\0", b"\xff", "键".encode()]
        + [b"k" * size + end for size in (255, 256, 16382, 16383, 31999) for end in (b"a", b"b")]
    )
    for number, key in enumerate(row_keys):
        values = ", ".join(
            [*spec[2], "NULL"][number % (len(spec[2]) + 1)] for spec in columns.values()
        )
        insert = f"INSERT INTO t VALUES (x'{key.hex()}', 'all' || char(0), 'dot', {values})"
        sidekey.ok("sql", stdin=insert)
    sidekey.ok("wait", "t")
    sidekey.ok("verify", "t")
    [mapping] = search("GET", "/sidekey*/_mapping").values()
    properties = mapping["mappings"]["properties"]
    assert all(properties[name]["type"] == spec[1] for name, spec in columns.items())

    ask = Connection(sidekey)
    everything = [row["k"] for row in ask("SELECT k FROM t ORDER BY k")]
    assert len(everything) == len(row_keys)
    match = "name MATCH 'all' AND \"_a.b\" MATCH 'dot'"
    assert [row["k"] for row in pages(sidekey, match, "ORDER BY k", 1)] == everything
    assert [row["k"] for row in pages(sidekey, match, "ORDER BY k DESC", 3)] == everything[::-1]
    constants = {name: spec[2] for name, spec in columns.items()}
    constants["k"] = [f"x'{key.hex()}'" for key in row_keys[2::3]]
    constants["s"] = [*constants["s"], "4.5", "1e9", "-1e9"]
    for name, values in constants.items():
        for test in ["IS NULL", *(f"{op} {v}" for v in values for op in ("=", "<", ">=", "!="))]:
            query = f"SELECT hex(substr(k, -1)), length(k) FROM t WHERE {name} {test}"
            assert ask(f"{query} AND {match} ORDER BY k") == ask(f"{query} ORDER BY k"), test[:50]


@pytest.mark.hbase
@pytest.mark.slow
def test_partial_indexes_analyzers_and_states(
    sidekey: Sidekey, search: SearchServer, daemons: Daemons
) -> None:
    sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, name TEXT, open BOOLEAN)")
    sidekey.sql("INSERT INTO t VALUES ('a', 'the dogs', TRUE), ('b', 'a dog', FALSE)")
    daemons.start(sidekey)
    assert "nosuch" in sidekey.fails("sql", create_index(search.url, options=", analyzer = nosuch"))
    assert not sidekey.index("names")
    sidekey.sql(create_index(search.url, options=", analyzer = 'english'") + " WHERE open")
    assert "add its WHERE" in sidekey.fails("sql", "SELECT k FROM t WHERE name MATCH 'dog'")
    assert keys(sidekey, "name MATCH 'the dog' AND open = TRUE") == ["a"]
    sidekey.sql("UPDATE t SET open = NOT open")
    sidekey.ok("wait", "t")
    query = "SELECT k FROM t WHERE name MATCH 'dog' AND open = TRUE"
    assert sidekey.value(query) == "b"

    assert "search server" in sidekey.fails("sql", "ALTER INDEX names SET (compression = GZ)")
    sidekey.sql("ALTER INDEX names DISABLE")
    assert "it is offline" in sidekey.fails("sql", query)
    sidekey.sql("ALTER INDEX names REBUILD")
    assert sidekey.value(query) == "b"
    assert len(search.indexes()) == 1
    sidekey.sql("DROP TABLE t")
    assert search.indexes() == []


@pytest.mark.hbase
@pytest.mark.slow
def test_the_planner_keeps_a_query_exact_where_it_can(
    sidekey: Sidekey, search: SearchServer, daemons: Daemons
) -> None:
    sidekey.sql(f"""
        CREATE TABLE t (k TEXT PRIMARY KEY, name TEXT, a INT, b INT, n INT);
        CREATE INDEX late_a ON t (a) WITH (maintenance = 'async');
        CREATE INDEX late_b ON t (b) WITH (maintenance = 'async');
        CREATE INDEX exact_a ON t (a);
        {create_index(search.url, "name, a")};
        INSERT INTO t VALUES ('x', 'ann', 1, 2, 0), ('y', 'bob', 1, 3, 0)""")
    for where, plan in {
        "a = 1": "t: index exact_a (a = ?), with row lookups",
        "a = 1 AND b = 2": "t: index exact_a (a = ?), with row lookups",
        "b = 2": "t: async index late_b (b = ?), with row lookups",
        "a = 1 AND name MATCH 'ann'": "t: async search index names (name MATCH ?), with row lookups",
    }.items():
        assert sidekey.value(f"EXPLAIN SELECT * FROM t WHERE {where}") == plan

    # With no daemon, only what reads an async index has to wait.
    assert sidekey.sql("SELECT count(*) AS n FROM t WHERE a = 1", "--wait").split() == ["n", "2"]
    assert keys(sidekey, "b = 2") == []
    update = "UPDATE t SET n = n + 1 WHERE b = 2"
    assert "did not catch up" in sidekey.fails("--timeout=5", "sql", update)
    daemons.start(sidekey)
    sidekey.ok("--timeout=300", "sql", update)
    assert sidekey.rows("SELECT k, n FROM t WHERE name MATCH 'ann'") == [["x", "1"]]
    sidekey.ok("verify", "t")


@pytest.mark.hbase
@pytest.mark.slow
def test_expiry_and_the_coprocessor(
    coprocessed: Sidekey, search: SearchServer, daemons: Daemons, java: JavaClient, namespace: str
) -> None:
    table = f"{namespace}:t"
    java("create", table, "ttl=3600")
    coprocessed.sql(
        "CREATE TABLE t (k TEXT PRIMARY KEY, name TEXT); CREATE INDEX exact ON t (name)"
    )
    daemons.start(coprocessed)
    coprocessed.sql(create_index(search.url))
    java("put", table, "stays", "d:name=ann")
    java("put", table, "goes", "d:name=ann", "ttl=5000")
    coprocessed.ok("wait", "t")
    wait_until(lambda: not java("get", table, "goes"))
    assert found(coprocessed, "ann") == keys(coprocessed, "name = 'ann'") == ["stays"]
    coprocessed.ok("verify", "t")
    coprocessed.ok("verify", "t", "--repair")
    assert coprocessed.index("names")["rows"] == 1


@pytest.mark.hbase
@pytest.mark.slow
def test_rows_written_a_column_at_a_time(
    sidekey: Sidekey, search: SearchServer, daemons: Daemons, java: JavaClient, namespace: str
) -> None:
    sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, name TEXT, city TEXT)")
    daemons.start(sidekey)
    sidekey.sql(create_index(search.url, "name, city"))
    everything = [key_of(n) for n in range(10_000)]
    for start in range(0, len(everything), 100):
        for cell in ("d:name=张伟", "d:city=北京"):
            puts = [f"| put {key} {cell}" for key in everything[start : start + 100]]
            java("batch", f"{namespace}:t", *puts)
    sidekey.ok("wait", "t")
    assert keys(sidekey, "name MATCH '张' AND city MATCH '北京' ORDER BY k") == everything


@pytest.mark.hbase
@pytest.mark.parametrize("rounds", [1, pytest.param(4, marks=pytest.mark.slow)])
def test_match_equals_a_scan_after_upheavals(
    sidekey: Sidekey,
    search: SearchServer,
    daemons: Daemons,
    java: JavaClient,
    namespace: str,
    fill: Fill,
    rounds: int,
) -> None:
    table, rng = f"{namespace}:t", random.Random(rounds)
    fill(1200)  # the storm leaves the last 200 alone
    daemon = daemons.start(sidekey)
    java("storm", table, "1000", "threads=2", "overwrites")
    cluster = Cluster()

    def check_answers() -> None:
        """Every group's name is one word, so a row that matches has just that."""
        java("advance", "20")
        group = f"g{rng.randrange(5)}"
        rows = sidekey.rows(f"SELECT k, g FROM t WHERE g MATCH '{group}'")
        assert rows and {g for _, g in rows} == {group} and len(dict(rows)) == len(rows)

    try:
        sidekey.sql(create_index(search.url, "g, n"))
        for number in range(rounds):
            java("move", table)
            check_answers()
            daemon.kill()
            check_answers()
            daemon.start()
            search.kill()
            java("advance", "20")
            java("delete", table, key_of(500 + number))
            assert "search server" in sidekey.fails("sql", "SELECT k FROM t WHERE g MATCH 'g1'")
            search.start()
            check_answers()
            if number == 1:
                java("split", table, key_of(600))
                cluster.kill("rs1")
                cluster.heal()
                sidekey.ok("--timeout=300", "verify", "t")
    finally:
        java("calm")
        cluster.heal()

    sidekey.ok("--timeout=300", "wait", "t")
    ask = Connection(sidekey)
    for group in range(GROUPS):
        query = f"SELECT k, n FROM t WHERE g {{}} 'g{group}' ORDER BY k"
        assert ask(query.format("MATCH")) == ask(query.format("=")), group
    assert json.loads(sidekey.ok("verify", "t", "--format=json").out or "[]") == []
