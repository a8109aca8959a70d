"""Joins give SQLite's own answers, and on HBase look their rows up in batches."""

import random
import sqlite3

import pytest

from harness import Sidekey
from workload import Fill

USERS, ORDERS = 700, 2500
SCHEMA = """
    CREATE TABLE users (id INT PRIMARY KEY, city TEXT, friend INT);
    CREATE TABLE orders (k TEXT PRIMARY KEY, buyer INT, n INT, city TEXT);
    CREATE INDEX by_buyer ON orders (buyer);"""

QUERIES = [
    "SELECT k, u.city FROM orders o CROSS JOIN users u ON u.id = o.buyer",
    "SELECT k, u.city FROM orders o LEFT JOIN users u ON u.id = o.buyer AND u.city > 'c2'",
    "SELECT id, k, n FROM users u LEFT JOIN orders o ON o.buyer = u.id",
    "SELECT id, k FROM users u CROSS JOIN orders o ON o.buyer = u.id AND o.n > u.friend",
    "SELECT id, k FROM users u CROSS JOIN orders o ON o.buyer = u.id AND o.city = u.city",
    "SELECT k, id FROM orders o CROSS JOIN users u ON u.id = o.buyer WHERE n % 40 = 0",
    "SELECT a.id, b.id FROM users a CROSS JOIN users b ON b.id = a.friend + 1 WHERE a.id < 50",
    "SELECT a.id, b.id FROM users a CROSS JOIN users b ON b.city = a.city WHERE a.id < 30",
    """SELECT k, a.city, b.city FROM orders o CROSS JOIN users a ON a.id = o.buyer
         CROSS JOIN users b ON b.id = a.friend WHERE k < 'o0400'""",
    """SELECT k, a.city, b.city FROM orders o LEFT JOIN users a ON a.id = o.buyer
         LEFT JOIN users b ON b.id = o.n""",
    "SELECT id FROM users u WHERE NOT EXISTS (SELECT 1 FROM orders WHERE buyer = u.id)",
    "SELECT id, (SELECT sum(n) FROM orders WHERE buyer = u.id) FROM users u",
]


@pytest.fixture
def native(sidekey: Sidekey) -> sqlite3.Connection:
    """Fills the store, and returns SQLite with the same rows."""
    rng = random.Random(1)

    def user() -> int | None:
        return rng.randrange(USERS + 50) if rng.random() < 0.9 else None

    tables = {
        "users": [(i, f"c{rng.randrange(5)}", user()) for i in range(USERS)],
        "orders": [(f"o{i:04}", user(), user(), f"c{rng.randrange(5)}") for i in range(ORDERS)],
    }
    native = sqlite3.connect(":memory:")
    native.executescript(SCHEMA)
    sidekey.sql(SCHEMA)
    for table, rows in tables.items():
        values = ", ".join(map(str, rows)).replace("None", "NULL")
        native.execute(f"INSERT INTO {table} VALUES {values}")
        sidekey.ok("sql", stdin=f"INSERT INTO {table} VALUES {values}")
    return native


def test_joins(sidekey: Sidekey, native: sqlite3.Connection) -> None:
    for query in QUERIES:
        right = [["" if v is None else str(v) for v in row] for row in native.execute(query)]
        assert sorted(sidekey.rows(query)) == sorted(right), query

    for query in QUERIES[:3]:
        steps = sidekey.records("sql", f"EXPLAIN ANALYZE {query}")
        assert max(step["loops"] or 0 for step in steps) >= USERS
        assert sum(step.get("requests") or 0 for step in steps) < USERS / 5, query


@pytest.mark.hbase
def test_partners_too_large_to_hold_are_read_one_run_at_a_time(sidekey: Sidekey) -> None:
    sidekey.sql(
        """CREATE TABLE t (k INT PRIMARY KEY, body BLOB);
           WITH RECURSIVE r(k) AS (SELECT 1 UNION SELECT k + 1 FROM r WHERE k < 12)
           INSERT INTO t SELECT k, zeroblob(1500000 + k) FROM r"""
    )
    query = "SELECT length(b.body) FROM t a CROSS JOIN t b ON b.k = a.k ORDER BY 1"
    assert sidekey.rows(query) == [[str(1500000 + k)] for k in range(1, 13)]


@pytest.mark.hbase
def test_long_lookups_reach_every_region(sidekey: Sidekey, fill: Fill) -> None:
    fill(6000)
    sidekey.sql("CREATE INDEX by_g ON t (g, n DESC)")
    query = "SELECT * FROM t WHERE g > 'g' ORDER BY {}, n DESC"
    assert sidekey.uses("by_g", query.format("g"))
    assert sidekey.rows(query.format("g")) == sidekey.rows(
        query.format("+g").replace("g >", "+g >")
    )
