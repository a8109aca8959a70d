"""Adds an order, and prints its user's latest orders and the takings since a day.

    python orders.py postgresql://HOST/DATABASE

The database has examples/orders.sql imported: see docs/postgres.md.
"""

import sys
from datetime import UTC, datetime
from decimal import Decimal

import psycopg

# Sidekey applies each statement for good, so that is what the connection should promise.
with psycopg.connect(sys.argv[1], autocommit=True) as db:
    db.execute(
        "INSERT INTO orders VALUES (%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING",
        (
            "o2001",
            "u1",
            "PAID",
            datetime(2026, 3, 4, 9, 30, tzinfo=UTC),
            Decimal("19.90"),
        ),
    )

    latest = db.execute(
        """SELECT order_id, create_time, amount FROM orders
            WHERE user_id = %s ORDER BY create_time DESC LIMIT 3""",
        ("u1",),
    )
    for order_id, created, amount in latest:
        print(order_id, created.astimezone(UTC), amount)

    [(orders, total)] = db.execute(
        "SELECT count(*), sum(amount) FROM orders WHERE status = %s AND create_time >= %s",
        ("PAID", datetime(2026, 3, 3, tzinfo=UTC)),
    )
    print(f"{orders} paid orders, {total} in all")
