"""Who may name a store, cancelling, and what failures leave behind."""

import fcntl
from pathlib import Path

import pytest
from server import Database

from harness import wait_until
from nodes import Cluster

ONE_ROW = "CREATE TABLE t (k INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 1)"


@pytest.mark.embedded
def test_only_a_superuser_names_a_store(db: Database) -> None:
    db.define(ONE_ROW)
    create = "CREATE SERVER other FOREIGN DATA WRAPPER sidekey_fdw"
    for options, message in {
        "": 'needs the option "store"',
        "OPTIONS (store 'shop')": "absolute path",
        "OPTIONS (store '/shop', timeout_ms 'soon')": "whole number",
        "OPTIONS (stor '/shop')": "store, timeout_ms, scan_limit",
    }.items():
        assert message in db.fails(f"{create} {options}")
    missing = f"{db.sidekey.store}/missing"
    import_it = "IMPORT FOREIGN SCHEMA s FROM SERVER other INTO public"
    assert missing in db.fails(f"{create} OPTIONS (store '{missing}'); {import_it}")
    assert not Path(missing).exists()

    name = db.name
    db(f"""CREATE ROLE {name}; GRANT USAGE ON FOREIGN DATA WRAPPER sidekey_fdw TO {name};
           GRANT ALL ON SCHEMA {name} TO {name}; GRANT SELECT ON t TO {name}; SET ROLE {name}""")
    assert db("TABLE t") == [(1, 1)]
    for text in (
        "DELETE FROM t",
        f"{create} OPTIONS (store '{missing}')",
        f"CREATE FOREIGN TABLE u (k int) SERVER {name} OPTIONS (table_name 't')",
    ):
        assert db.fails(text).startswith("42501"), text
    db(f"RESET ROLE; ALTER SERVER {name} OWNER TO {name}; SET ROLE {name}")
    assert "superuser" in db.fails(f"ALTER SERVER {name} OPTIONS (SET store '{missing}')")
    db("RESET ROLE")
    assert "invalid option" in db.fails(f"ALTER FOREIGN TABLE t OPTIONS (ADD store '{missing}')")


@pytest.mark.embedded
def test_cancelling_a_wait_for_the_write_lock(db: Database) -> None:
    db.define(ONE_ROW)
    writer = db.another()
    with Path(str(db.sidekey.store), "data.mdb").open() as data:
        fcntl.flock(data, fcntl.LOCK_EX)
        assert "statement timeout" in db.fails("SET statement_timeout = 200; UPDATE t SET n = 2")
        failure = db.threads.submit(writer.fails, "DELETE FROM t")
        wait_until(lambda: writer.connection.cancel() or failure.done())
        assert failure.result().startswith("57014")
    assert db("UPDATE t SET n = n + 5 RETURNING n") == [(6,)]


@pytest.mark.embedded
def test_a_cancel_that_comes_too_late_is_forgotten(db: Database) -> None:
    db.define(ONE_ROW)
    db("BEGIN; DECLARE walk CURSOR FOR TABLE t")
    db.connection.cancel()
    assert db("FETCH walk") == [(1, 1)]


@pytest.mark.hbase
def test_cancelling_a_wait_for_silent_servers(db: Database, cluster: Cluster) -> None:
    db.define(ONE_ROW)
    db(f"ALTER SERVER {db.name} OPTIONS (ADD timeout_ms '36000000')")  # only a cancel ends it
    assert db("TABLE t") == [(1, 1)]
    soon = "SET statement_timeout = 300;"  # the failure takes that back
    cluster.pause("rs1")
    cluster.pause("rs2")
    read, write = db.fails(f"{soon} TABLE t"), db.fails(f"{soon} INSERT INTO t VALUES (2, 2)")
    cluster.heal()
    assert "statement timeout" in read and write.startswith(("57014", "40003"))
    assert db("SELECT * FROM t WHERE k = 1") == [(1, 1)]


@pytest.mark.embedded
def test_failures_leave_nothing_behind(db: Database) -> None:
    """Each session that was not ended would keep one of the store's places for readers."""
    db.define(ONE_ROW)
    db("""DO $$ DECLARE statement text; BEGIN FOR i IN 1..1400 LOOP
            FOREACH statement IN ARRAY ARRAY['SELECT 1 / (n - 1) FROM t ORDER BY k',
                'UPDATE t SET k = 2 RETURNING 1 / (n - 1)', 'INSERT INTO t VALUES (1)'] LOOP
              BEGIN EXECUTE statement; RAISE 'it did not fail';
              EXCEPTION WHEN division_by_zero OR unique_violation THEN END;
            END LOOP; END LOOP; END $$""")
    assert db("TABLE t") == [(1, 1)]
