"""Writes through PostgreSQL: what they return, when they apply, and how they meet other writers."""

import pytest
from server import Database, Session

from harness import ON_HBASE

ROLLED_BACK = "rolling back does not undo writes to Sidekey tables"


@pytest.fixture
def t(db: Database) -> Database:
    db.define("CREATE TABLE t (k INT PRIMARY KEY, n INT); CREATE INDEX by_n ON t (n)")
    db("INSERT INTO t VALUES (1, 10), (2, 20), (3, 30)")
    return db


def contents(db: Database) -> dict[int, int]:
    return dict(db("SELECT k, n FROM t WHERE n IS NOT NULL"))


@pytest.mark.embedded
def test_statements(t: Database) -> None:
    assert t.changes("INSERT INTO t SELECT k + 10, n FROM t") == 3
    assert t.changes("INSERT INTO t VALUES (1, 0), (4, 40), (4, 0) ON CONFLICT DO NOTHING") == 1
    once = "INSERT INTO t VALUES (5, 50) ON CONFLICT DO NOTHING RETURNING n"
    assert (t(once), t(once)) == ([(50,)], [])
    assert t.changes("UPDATE t SET n = n + 1 FROM generate_series(1, 6) i WHERE k = i / 2") == 3
    assert t("UPDATE t SET k = 6 WHERE k = 5 RETURNING *") == [(6, 50)]
    assert sorted(t("DELETE FROM t WHERE k > 10 RETURNING n")) == [(10,), (20,), (30,)]
    t("WITH gone AS (DELETE FROM t WHERE k = 4 RETURNING n) INSERT INTO t SELECT 7, n FROM gone")
    expected = {1: 11, 2: 21, 3: 31, 6: 50, 7: 40}
    assert contents(t) == expected

    for text, error in {
        "INSERT INTO t VALUES (8, 0), (1, 0)": "23505",
        "INSERT INTO t VALUES (8, 0), (NULL, 0)": "22000 column k",
        "UPDATE t SET n = 1 / (7 - k)": "22012",
        "UPDATE t SET k = 1 WHERE k = 2": "23505",
        "INSERT INTO t VALUES (1), (8) ON CONFLICT DO NOTHING RETURNING k": "0A000",
    }.items():
        assert t.fails(text).startswith(error), text
    with (
        pytest.raises(Exception, match="line 2"),
        t.connection.cursor().copy("COPY t FROM STDIN") as c,
    ):
        c.write("8\t0\nnine\t0\n")
    t("EXPLAIN DELETE FROM t")
    assert contents(t) == expected and t.notices == []
    t.sidekey.ok("verify", "t")


@pytest.mark.embedded
def test_key_fields_generated_columns_and_triggers(db: Database) -> None:
    db.define("""CREATE TABLE t (k TEXT PRIMARY KEY, a TEXT FROM KEY split('_', 0),
        b INT FROM KEY split('_', 1) ENCODING text, s TEXT NOT NULL, loud TEXT AS (upper(s)))""")
    assert db("INSERT INTO t (a, b, s) VALUES ('x', 1, 'hi') RETURNING k, loud") == [("x_1", "HI")]
    assert db("UPDATE t SET b = 2, s = 'ho' RETURNING k, loud") == [("x_2", "HO")]
    assert db.changes("UPDATE t SET k = k, a = a, b = b, s = 'hu', loud = loud") == 1
    assert "generated" in db.fails("UPDATE t SET loud = 'no'")
    assert "NOT NULL" in db.fails("UPDATE t SET s = NULL")
    db("""CREATE FUNCTION mark() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN NEW.s = NEW.s || '!'; RETURN NEW; END $$;
          CREATE TRIGGER mark BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION mark()""")
    db("UPDATE t SET k = 'y_3'")
    assert db("TABLE t") == [("y_3", "y", 3, "hu!", "HU!")]


@pytest.mark.embedded
def test_values_that_cannot_be_stored(db: Database) -> None:
    db.define("CREATE TABLE t (k INT PRIMARY KEY, d DOUBLE, n DECIMAL, at TIMESTAMP)")
    for column, value in (("d", "NaN"), ("n", "NaN"), ("n", "1e38"), ("at", "infinity")):
        assert f"column {column}:" in db.fails(f"INSERT INTO t (k, {column}) VALUES (1, '{value}')")
    insert = "INSERT INTO t (k, at) VALUES (1, '2026-03-01 08:00:00.0016') RETURNING at::text"
    assert db.value(insert) == "2026-03-01 08:00:00.002+00"
    db("ALTER FOREIGN TABLE t ALTER at TYPE timestamp")
    assert "finer than the millisecond" in db.fails(insert)


@pytest.mark.embedded
def test_a_partition(t: Database) -> None:
    t("""CREATE TABLE whole (k int, n int) PARTITION BY RANGE (k);
         CREATE TABLE rest PARTITION OF whole FOR VALUES FROM (100) TO (200);
         ALTER TABLE whole ATTACH PARTITION t FOR VALUES FROM (0) TO (100);
         INSERT INTO whole VALUES (4, 40), (104, 40)""")
    assert t.changes("UPDATE whole SET n = i FROM generate_series(39, 41) i WHERE n = i - 1") == 2
    assert t.column("SELECT k FROM whole WHERE n = 41 ORDER BY k") == [4, 104]


@pytest.mark.embedded
def test_rolling_back_undoes_nothing_and_says_so(t: Database) -> None:
    t("BEGIN; INSERT INTO t VALUES (4, 40); SAVEPOINT a; SELECT * FROM t; ROLLBACK TO a")
    assert contents(t)[4] == 40 and t.another().value("SELECT n FROM t WHERE k = 4") == 40
    assert t.notices == []
    t("DELETE FROM t WHERE k = 1; ROLLBACK TO a")
    assert t.notices == [ROLLED_BACK]
    t("ROLLBACK; BEGIN; SELECT * FROM t; ROLLBACK")
    assert t.notices == [ROLLED_BACK] * 2 and contents(t) == {2: 20, 3: 30, 4: 40}
    assert t.fails("BEGIN READ ONLY; DELETE FROM t").startswith("25006")


def test_rows_that_change_under_a_statement(t: Database) -> None:
    def raced(statement: str, meanwhile: str) -> object:
        """The statement reads rows 1 to 3, and then waits."""
        work = Session.fails if "RETURNING" in statement else Session.changes
        result = t.held(lambda other: work(other, statement))
        t(meanwhile)
        t.release()
        return result.result()

    wait = "k <= 3 AND CASE WHEN k = 3 THEN gate() = 0 ELSE true END"
    add = f"UPDATE t SET n = n + i FROM generate_series(1, 3) i WHERE i = k AND {wait}"
    assert raced(add, "UPDATE t SET n = 100 WHERE k = 2") == 3
    assert contents(t) == {1: 11, 2: 102, 3: 33}
    assert raced(f"UPDATE t SET n = 0 WHERE n < 200 AND {wait}", "UPDATE t SET n = n * 2") == 2
    assert contents(t) == {1: 0, 2: 204, 3: 0}
    error = str(
        raced(f"UPDATE t SET n = 5 WHERE {wait} RETURNING n", "UPDATE t SET n = 1 WHERE k = 1")
    )
    assert error.startswith("40003 stopped after changing 2 rows" if ON_HBASE else "40001")
    assert contents(t) == ({1: 1, 2: 5, 3: 5} if ON_HBASE else {1: 1, 2: 204, 3: 0})
    assert raced(f"DELETE FROM t WHERE {wait}", "DELETE FROM t WHERE k = 1") == 2

    t("INSERT INTO t VALUES (1, 0), (2, 0)")
    counted = t.together(
        lambda own: [
            own.value("UPDATE t SET n = n + 1 WHERE k = 1 RETURNING n") for _ in range(15)
        ],
        4,
    )
    assert sorted(n for each in counted for n in each) == list(range(1, 61))
    assert (
        sum(t.together(lambda own: own.changes("UPDATE t SET n = 1 WHERE k = 2 AND n = 0"), 4)) == 1
    )
    t.sidekey.ok("verify", "t")


@pytest.mark.embedded
def test_the_write_lock_never_outlives_a_statement(t: Database) -> None:
    t("""CREATE FUNCTION move() RETURNS void LANGUAGE plpgsql
           AS $$ BEGIN UPDATE t SET k = k + 10, n = 1 / (3 - k); END $$;
         CREATE FUNCTION add(k int) RETURNS int LANGUAGE sql
           AS 'INSERT INTO t SELECT k + 100 WHERE k = 2; SELECT 0'""")
    assert t.fails("UPDATE t SET k = k + 10, n = add(k)").startswith("55006")
    assert t.fails("BEGIN; SELECT move()").startswith("22012")
    assert t.another().changes("UPDATE t SET n = 0") == 3
