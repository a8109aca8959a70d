"""Answers as the sqlite3 shell does, through Python's sqlite3. See ../sqlite_host.py."""

import sqlite3
import sys

db = sqlite3.connect(":memory:")
for line in sys.stdin:
    command, _, argument = line.rstrip("\n").partition(" ")
    try:
        if command == ".open":
            db.close()
            db = sqlite3.connect(":memory:", isolation_level=None)
            db.enable_load_extension(True)
        elif command == ".load":
            db.load_extension(argument)
        elif command == ".print":
            print(argument, flush=True)
        else:
            for row in db.execute(line):
                print(*("" if value is None else value for value in row), sep="|")
    except sqlite3.Error as error:
        print("Runtime error:", error)
