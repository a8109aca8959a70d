"""The demo's queries and the examples through pgJDBC and psycopg, and the property test."""

import csv
import io
import os
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from server import BUILD, SCRIPT, Database, Server

from harness import ON_HBASE, PATIENCE, ROOT

EXAMPLES = ROOT / "examples"
LATEST = """SELECT order_id, create_time, status, amount FROM orders
             WHERE user_id = %s ORDER BY create_time DESC LIMIT 20"""
PAID = "SELECT count(*), sum(amount) FROM orders WHERE status = %s AND create_time >= %s"


def output(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, timeout=PATIENCE)


def java(db: Database, source: Path, *arguments: str) -> list[str]:
    """Runs a program that takes a JDBC address, in a time zone that must make no difference."""
    at = urlsplit(db.address)
    url = f"jdbc:postgresql://{at.hostname}:{at.port}{at.path}"
    url += f"?user={at.username}&password={at.password}&currentSchema={db.name}"
    options = ["-XX:TieredStopAtLevel=1", "-Duser.timezone=Asia/Shanghai"]
    jar = output(SCRIPT, "jdbc").strip()
    return output("java", *options, "-cp", jar, source, url, *arguments).splitlines()


def copy_in(db: Database, text: str) -> None:
    with db.connection.cursor().copy("COPY orders FROM STDIN (FORMAT csv, HEADER)") as copy:
        copy.write(text)


def test_the_demo_and_the_examples(orders: Database) -> None:
    text = output(ROOT / "scripts" / "orders", 600)
    text += "o9999999,u00003,PAID,2026-03-31 23:59:59.007,9999999999.99\n"
    copy_in(orders, text)
    rows = [
        (key, datetime.fromisoformat(time).replace(tzinfo=UTC), status, Decimal(amount), user)
        for key, user, status, time, amount in list(csv.reader(io.StringIO(text)))[1:]
    ]
    own = [row[:4] for row in reversed(rows) if row[4] == "u00003"]
    since = datetime(2026, 3, 25, tzinfo=UTC)
    paid = [amount for _, time, status, amount, _ in rows if status == "PAID" and time >= since]

    for _ in range(12):  # until it is prepared, and has a generic plan
        assert orders(LATEST, "u00003") == own[:20]
        assert orders(PAID, "PAID", since) == [(len(paid), sum(paid))]
    assert "idx_user_order" in orders.scan(LATEST, "u00003")["Sidekey Plan"]
    assert "idx_status_order" in orders.scan(PAID, "PAID", since)["Sidekey Plan"]
    assert all(orders.column("SELECT generic_plans FROM pg_prepared_statements"))

    lines = [
        f"{key} {time.isoformat(timespec='milliseconds')[:23].removesuffix('.000')}Z {state} {cost}"
        for key, time, state, cost in own
    ]
    demo = java(orders, Path(__file__).with_name("Demo.java"), "u00003", "2026-03-25T00:00:00Z")
    assert demo == [*lines[:20], f"{len(paid)} {sum(paid)}"] * 12
    pages = java(orders, EXAMPLES / "postgres" / "Orders.java", "u00003", "3")
    assert [line for line in pages if not line.startswith("Page")] == lines
    assert pages[::4] == [f"Page {n + 1}" for n in range(len(lines) // 3 + 1)]

    assert orders.changes("DELETE FROM orders") == len(rows)
    copy_in(orders, (EXAMPLES / "orders.csv").read_text())
    assert output(sys.executable, EXAMPLES / "postgres" / "orders.py", orders.address) == (
        "o2001 2026-03-04 09:30:00+00:00 19.90\n"
        "o1011 2026-03-03 12:47:36+00:00 15.75\n"
        "o1007 2026-03-02 13:30:00+00:00 75.10\n"
        "3 paid orders, 998.90 in all\n"
    )
    orders.sidekey.ok("verify", "orders")


def run_properties(postgres: Server, **settings: str) -> None:
    settings |= {"SIDEKEY_TEST_POSTGRES": postgres.address, "TMPDIR": str(postgres.folder)}
    program = BUILD / "tests" / "property_test"
    subprocess.run([program], env=os.environ | settings, check=True, timeout=10 * PATIENCE)


def test_some_properties(postgres: Server) -> None:
    run_properties(postgres, SIDEKEY_SEEDS="1" if ON_HBASE else "6", SIDEKEY_STEPS="100")


@pytest.mark.slow
def test_all_properties(postgres: Server) -> None:
    run_properties(postgres)
