"""Marks the new orders of ../orders.sql as paid, through Python's own sqlite3.

Usage: python3 orders.py STORE [EXTENSION]
"""

import sqlite3
import sys
from decimal import Decimal

db = sqlite3.connect(":memory:")
db.enable_load_extension(True)
db.load_extension(sys.argv[2] if len(sys.argv) > 2 else "sidekey_sqlite")
db.execute("SELECT sidekey_open(?)", [sys.argv[1]])

new = "SELECT order_id FROM orders WHERE status = 'NEW' ORDER BY create_time DESC"
for (order,) in db.execute(new):
    with db:  # commits
        db.execute("UPDATE orders SET status = 'PAID' WHERE order_id = ?", [order])
    print(order, "is now PAID")

[(total,)] = db.execute(
    "SELECT sidekey_sum(amount) FROM orders WHERE status = ?", ["PAID"]
)
print("PAID:", Decimal(total))
db.close()
