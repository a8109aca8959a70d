"""Queries through PostgreSQL. Its own copy of a table says what the right answer is."""

from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import product

import pytest
from server import Database, Row

from daemons import Daemons
from java_client import JavaClient
from search_server import SearchServer, create_index

ALL_TYPES = """CREATE TABLE t (k INT PRIMARY KEY, s TEXT, b BLOB, flag BOOLEAN, small SMALLINT,
  big BIGINT, r REAL, d DOUBLE, price DECIMAL(12,2), n DECIMAL, day DATE, at TIMESTAMP);"""

# For each column, what it holds, and then other things to compare it with.
VALUES = {
    "s": (["''", "'a'", "'B'", "'a%b'", "'ab'", "'é'", "'张'"], ["'b'::varchar", "'ab'::name"]),
    "b": (["''", r"'\x00'", r"'\xff'"], [r"'\x0000'"]),
    "flag": (["true", "false"], []),
    "small": (["-32768", "2", "32767"], ["2.5", "100000", "-9000000000"]),
    "big": (["-1", "9007199254740993"], ["9007199254740992::float8", "1::int2"]),
    "r": (
        ["0.1::real", "'Infinity'", "'-Infinity'", "0", "3.4028235e38::real"],
        ["0.1::float8", "0.1::real::float8", "'NaN'", "1e300::float8", "-1e300::float8", "'-0'"],
    ),
    "d": (["0.1", "'Infinity'", "-1e300"], ["0.1::real", "'NaN'"]),
    "price": (
        ["12.5", "-9999999999.99"],
        ["12.500", "12.505", "'NaN'", "'Infinity'", "'-Infinity'", "1e-1000", "1e1000", "12"],
    ),
    "n": (["1.5", "9" * 38, "1e-38"], ["1.50", "1e38", "1e-39", "'NaN'"]),
    "day": (
        ["'2026-03-01'", "'0001-01-01 BC'", "'9999-12-31'"],
        ["'infinity'", "'-infinity'", "'5000000-01-01'", "timestamp '2026-03-01 00:00:00.000001'"]
        + ["timestamp '2026-03-01'", "timestamptz '2026-03-01'"],
    ),
    "at": (
        ["'2026-03-01'", "'2026-03-01 00:00:00.001'", "'1969-12-31 23:59:59.999Z'"],
        ["'2026-03-01 00:00:00.0005'", "'1969-12-31 23:59:59.9995Z'", "'infinity'", "'-infinity'"]
        + ["date '2026-03-01'", "timestamp '2026-03-01'"],
    ),
}


def agree(db: Database, query: str, *values: object) -> list[Row]:
    """Runs a query in which @ stands before each table, on Sidekey's and on the copies."""
    rows = db(query.replace("@", ""), *values)
    assert rows == db(query.replace("@", "own_"), *values), query
    return rows


def copy(db: Database, *tables: str) -> None:
    for table in tables:
        db(f"CREATE TABLE own_{table} AS TABLE {table}")


@pytest.fixture
def typed(db: Database) -> Database:
    db.define(ALL_TYPES + "".join(f"CREATE INDEX by_{name} ON t ({name});" for name in VALUES))
    db("SET timezone = 'Asia/Shanghai'; CREATE TABLE own_t (LIKE t)")
    for table, (column, (held, _)) in product(("t", "own_t"), VALUES.items()):
        first = 100 * list(VALUES).index(column)
        rows = ", ".join(f"({first + place}, {value})" for place, value in enumerate(held))
        db(f"INSERT INTO {table} (k, {column}) VALUES {rows}")
    return db


@pytest.mark.embedded
def test_import_has_true_types(db: Database) -> None:
    long = "L" * 100
    odd = f'CREATE TABLE "It\'s ""Odd""" (Id TEXT PRIMARY KEY, xmin INT, "a b;" INT, {long} INT);'
    db.define(ALL_TYPES + odd)
    types = "SELECT format_type(atttypid, atttypmod) FROM pg_attribute"
    assert db.column(f"{types} WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum") == [
        *("integer", "text", "bytea", "boolean", "smallint", "bigint", "real", "double precision"),
        *("numeric(12,2)", "numeric", "date", "timestamp(3) with time zone"),
    ]
    row = (1, "张", b"\0\xff", True, -2, 2**63 - 1, 0.1, 0.1, Decimal("12.50"), Decimal("9" * 38))
    row += (date(1, 1, 1), datetime(2026, 3, 1, 8, 0, 0, 123000, UTC))
    db(f"INSERT INTO t VALUES ({', '.join(['%s'] * len(row))})", *row)
    assert db("TABLE t") == [row] and str(db.value("SELECT price FROM t")) == "12.50"
    assert db.sidekey.rows("SELECT r, price, at FROM t") == [
        ["0.1", "12.50", "2026-03-01 08:00:00.123"]
    ]
    db("""INSERT INTO "it's ""odd""\" VALUES ('x', 1, 2, 3)""")
    assert db(f'SELECT id, xmin_, "a b;", {long} FROM "it\'s ""odd"""') == [("x", 1, 2, 3)]

    db(f"IMPORT FOREIGN SCHEMA any_name LIMIT TO (T) FROM SERVER {db.name} INTO pg_temp")
    assert db.value("SELECT count(*) FROM pg_class WHERE relnamespace = pg_my_temp_schema()") == 1
    db("ALTER TABLE t RENAME price TO cost; ALTER TABLE t DROP s; ALTER TABLE t RENAME TO u")
    assert db.value("SELECT k FROM u WHERE cost = 12.5") == 1


@pytest.mark.embedded
def test_tables_that_no_longer_fit(db: Database) -> None:
    db.define(
        "CREATE TABLE t (k INT PRIMARY KEY, s TEXT); INSERT INTO t VALUES (7, 'a' || char(0));"
    )
    assert "declare it as bytea to read the row with key '7'" in db.fails("TABLE t")
    db("ALTER FOREIGN TABLE t ALTER s TYPE bytea; PREPARE q AS TABLE t")
    assert db("EXECUTE q") == [(7, b"a\0")]
    db.sidekey.sql("DROP TABLE t")
    assert db.fails("EXECUTE q").startswith("42704")
    db.sidekey.sql("CREATE TABLE t (k BIGINT PRIMARY KEY, s TEXT)")
    assert "has type integer, but holds Sidekey's BIGINT" in db.fails("EXECUTE q")


@pytest.mark.embedded
def test_conditions_mean_what_they_do_in_postgres(typed: Database) -> None:
    typed("SET plan_cache_mode = force_generic_plan")
    for column, (held, others) in VALUES.items():
        values = [*held, *others, "NULL"]
        tests = [f"{column} {op} {v}" for op in ("=", "<>", "<", "<=", ">", ">=") for v in values]
        tests += [f"{column} {op} ({held[0]}, {v})" for op in ("IN", "NOT IN") for v in values]
        tests += [f"{column} = {held[0]} OR {v} = {column}" for v in values]
        tests += [f"({column}, k) > ({v}, 0)" for v in values]
        tests += [f"{column} <> ALL ('{{}}')", f"{column} = ANY (NULL)", f"{column} IS NULL"]
        lists = ", ".join(f"ARRAY(SELECT k FROM @t WHERE {test} ORDER BY k)" for test in tests)
        agree(typed, f"SELECT {lists}")
        scan = typed.scan(f"SELECT k FROM t WHERE {column} > {held[0]}")
        assert f"by_{column}" in scan["Sidekey Plan"] and "Filter" not in scan
    for test in ("flag", "NOT flag", "flag IS TRUE", "flag IS FALSE", "flag IS NOT TRUE"):
        agree(typed, f"SELECT k FROM @t WHERE {test} ORDER BY k")
    for pattern in ("a%", "a\\%%", "_", "%b", "", "A%", "张%", "a"):
        agree(typed, "SELECT k FROM @t WHERE s LIKE %s ORDER BY k", pattern)
        agree(typed, "SELECT k FROM @t WHERE starts_with(s, %s) ORDER BY k", pattern)
    for test in ("s LIKE 'a%'", "s = 'a' OR s = 'B'", "(s, k) > ('é', 0)", "at > current_date"):
        assert ": index" in typed.scan(f"SELECT k FROM t WHERE {test}")["Sidekey Plan"]


@pytest.mark.embedded
def test_collations(typed: Database) -> None:
    typed("""CREATE COLLATION human (provider = icu, locale = 'und');
        CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)
        """)
    some = "SELECT s FROM @t WHERE s > 'a' COLLATE human"
    assert agree(typed, f"{some} ORDER BY s COLLATE human")[1:4] == [("ab",), ("B",), ("é",)]
    assert agree(typed, "SELECT s FROM @t WHERE s = 'b' COLLATE caseless") == [("B",)]
    assert "by_s" in typed.scan("SELECT k FROM t WHERE s = 'a' COLLATE human")["Sidekey Plan"]
    typed("ALTER FOREIGN TABLE t ALTER s TYPE text COLLATE human")
    assert typed.column("SELECT s FROM t WHERE s > 'ab' ORDER BY s LIMIT 1") == ["B"]


def test_order_limit_and_pages(orders: Database) -> None:
    orders("""INSERT INTO orders SELECT 'o' || i, 'u' || i % 2, 'NEW',
                CASE WHEN i % 25 > 0 THEN to_timestamp(i) END, i FROM generate_series(1, 600) i""")
    copy(orders, "orders")
    orders("SET plan_cache_mode = force_generic_plan")
    own = "FROM @orders WHERE user_id = 'u1'"
    for order in ("", "DESC", "NULLS FIRST", "DESC NULLS LAST"):
        query = f"SELECT create_time {own} ORDER BY create_time {order}"
        expected = agree(orders, query)
        agree(orders, f"{query} LIMIT %s OFFSET %s", 15, 5)
        scan = orders.scan(f"{query.replace('@', '')} LIMIT %s", 20)
        assert ", covered" in scan["Sidekey Plan"] and scan["Entries Read"] < 60, scan

        page = f"""SELECT create_time, order_id, _cursor FROM orders
                    WHERE user_id = 'u1' AND _after = %s ORDER BY create_time {order} LIMIT 7"""
        rows = orders(page, "")
        while more := orders(page, rows[-1][2]):
            rows += more
        assert [row[:1] for row in rows] == expected and len({row[1] for row in rows}) == 300
    agree(orders, f"SELECT order_id {own} ORDER BY create_time DESC, amount LIMIT 30")
    agree(orders, f"SELECT min(create_time), max(create_time) {own}")

    rest = f"user_id = 'u1' AND _after = '{rows[100][2]}' ORDER BY create_time DESC LIMIT 1"
    assert orders.sidekey.value(f"SELECT order_id FROM orders WHERE {rest}") == rows[101][1]
    assert "cursor" in orders.fails(page, "nonsense")
    for text, message in {
        "WHERE _after = '' ORDER BY -amount": "plain columns",
        "WHERE _after = '' ORDER BY status, amount": "NULLS FIRST",
        "WHERE _after = '' OR amount = 1": "works only as",
        ", generate_series(1, 2) WHERE _after = ''": "alone",
        "JOIN unnest('{a,b}'::text[]) token ON _after = token": "alone",
    }.items():
        assert message in orders.fails(f"SELECT order_id FROM orders {text}")

    orders("BEGIN; DECLARE walk SCROLL CURSOR FOR SELECT order_id FROM orders ORDER BY order_id")
    assert orders.column("FETCH 2 walk") == ["o1", "o10"]
    assert orders.value("SELECT count(*) FROM orders WHERE user_id = 'u0'") == 300
    assert orders.column("FETCH 1 walk") + orders.column("FETCH PRIOR walk") == ["o100", "o10"]


def test_joins_fetch_in_batches(db: Database) -> None:
    db.define("""CREATE TABLE users (id BIGINT PRIMARY KEY, name TEXT);
                 CREATE TABLE posts (id INT PRIMARY KEY, author INT, body TEXT);
                 CREATE INDEX by_author ON posts (author)""")
    db("""INSERT INTO users SELECT i, 'n' || i FROM generate_series(1, 400) i;
          INSERT INTO posts SELECT i, nullif(i % 450, 7), 'b' || i FROM generate_series(1, 900) i;
          CREATE TABLE wanted AS SELECT nullif(i % 500, 3) AS id FROM generate_series(1, 1500) i""")
    copy(db, "users", "posts")
    for query in (
        "w.id, name FROM wanted w JOIN @users u USING (id)",
        "w.id, name FROM wanted w LEFT JOIN @users u ON u.id = w.id * 2 AND name < 'n3'",
        "w.id, body FROM wanted w JOIN @posts p ON author = w.id",
        "name, body FROM wanted w JOIN @posts p USING (id) JOIN @users u ON u.id = author",
        "id, 0 FROM wanted w WHERE NOT EXISTS (SELECT FROM @posts WHERE author = w.id)",
        "id, name FROM @users WHERE id IN (SELECT id FROM wanted)",
        "body, name FROM @posts p JOIN @users u ON u.id = author WHERE p.id BETWEEN 5 AND 800",
    ):
        assert len(agree(db, f"SELECT {query} ORDER BY 1, 2")) > 100
        nodes = db.plan(f"SELECT {query.replace('@', '')}")
        inner = [node for node in nodes if "Sidekey Plan" in node and node["Actual Loops"] > 100]
        assert inner and all(node["Sidekey Queries"] <= 5 for node in inner), nodes
    agree(
        db,
        """SELECT (SELECT sum(p.id) FROM wanted w JOIN @posts p ON author = w.id AND p.id > i * 99
                    WHERE w.id < i * 20) FROM generate_series(0, 5) i""",
    )
    agree(db, "SELECT count(*) FROM wanted w JOIN @posts p ON author = w.id AND p.id > w.id")


@pytest.mark.embedded
def test_partners_too_large_to_hold(db: Database) -> None:
    db.define("CREATE TABLE t (k INT PRIMARY KEY, pad TEXT)")
    db("INSERT INTO t SELECT i, repeat('x', 1000000 + i) FROM generate_series(1, 12) i")
    lengths = db.column("SELECT length(pad) FROM generate_series(12, 1, -1) k JOIN t USING (k)")
    assert lengths == list(range(1000012, 1000000, -1))


@pytest.mark.hbase
def test_rows_that_other_clients_wrote(db: Database, java: JavaClient, namespace: str) -> None:
    java("create", f"{namespace}:t")
    db.sidekey.sql("""CREATE TABLE t (k TEXT PRIMARY KEY ENCODING text, n TEXT);
        INSERT INTO t VALUES ('007', 'one'), ('007x', '2'), ('008', '3'), ('009', '4');
        DROP TABLE t""")
    db.define("CREATE TABLE t (k INT PRIMARY KEY ENCODING padded(3), n INT ENCODING text)")
    assert db("SELECT * FROM t ORDER BY k") == [(7, None), (8, 3), (9, 4), (None, 2)]
    assert db.changes("UPDATE t SET n = coalesce(n, 0) + 10") == 4
    assert db.changes("DELETE FROM t WHERE n IN (10, 12)") == 2
    assert db("SELECT * FROM t ORDER BY k") == [(8, 13), (9, 14)]

    db(f"ALTER SERVER {db.name} OPTIONS (ADD scan_limit '1')")
    assert "SET sidekey.allow_scan" in db.fails("TABLE t")
    db("SET sidekey.allow_scan = on")
    assert len(db("TABLE t")) == 2


@pytest.mark.embedded
def test_match_reaches_the_planner(db: Database) -> None:
    db.define("CREATE TABLE t (k INT PRIMARY KEY, s TEXT); INSERT INTO t VALUES (1, 'a')")
    assert "An embedded store has none" in db.fails("SELECT FROM t WHERE sidekey_match(s, 'a')")
    assert "joined to the others by AND" in db.fails("SELECT sidekey_match(s, 'a') FROM t")


@pytest.mark.hbase
@pytest.mark.slow
def test_match_and_waiting(db: Database, daemons: Daemons, search: SearchServer) -> None:
    db.define("CREATE TABLE t (k TEXT PRIMARY KEY, name TEXT)")
    daemons.start(db.sidekey)
    db.sidekey.sql(create_index(search.url))
    db("INSERT INTO t VALUES ('a', '张三'), ('b', '李四'); SET sidekey.wait = on")
    assert db.column("SELECT k FROM t WHERE sidekey_match(name, %s)", "张") == ["a"]
