"""The loadable extension, in each of its hosts."""

import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import ROOT, Sidekey
from sqlite_host import EXTENSION, HOSTS, PYTHON, Host, environment, quoted

embedded = pytest.mark.embedded

BIG = "12345678901234567890.12"
# As text, the amounts sort 10.10, 100.00, 20.20, 9.00.
SALES = f"""
CREATE TABLE sales (id INT PRIMARY KEY, who TEXT, qty INT, amount DECIMAL(12,2), fee DECIMAL(38,2),
                    at TIMESTAMP, tag BLOB, initial TEXT AS (substr(who, 1, 1)));
CREATE INDEX by_amount ON sales (amount);
INSERT INTO sales VALUES (1, 'ann', 3, 10.10, 100, '2026-03-01 08:00:00', x'61'),
                         (2, 'ann', 20, 20.20, 0.1, '2026-03-01', x'62'),
                         (3, '张三', 9, 9, {BIG}, '2026-02-28 23:59:59.5', NULL),
                         (4, '张三', 1, 100, -5, '2026-03-02', NULL)"""
ROW = "INSERT INTO sales (id, amount) VALUES"


@pytest.fixture(scope="module", params=HOSTS)
def host(request: pytest.FixtureRequest) -> Iterator[Host]:
    started = Host(request.param)
    yield started
    started.close()


@pytest.fixture
def db(host: Host, store: str) -> Iterator[Host]:
    host.open(store)
    assert host.execute(SALES) == 4
    yield host
    host(".open")


def answer(sidekey: Sidekey, query: str) -> list[str]:
    return ["|".join(row) for row in sidekey.rows(query)]


def ids(db: Host) -> str:
    return " ".join(db("SELECT id FROM sales ORDER BY id"))


@embedded
def test_it_uses_only_the_hosts_sqlite() -> None:
    symbols = subprocess.check_output(["nm", "--dynamic", EXTENSION], text=True).split()
    ours = [name for name in symbols if name.startswith(("sqlite", "sidekey", "sk_"))]
    assert ours == ["sqlite3_sidekeysqlite_init"]


@embedded
def test_pages_come_from_the_index(host: Host, shop: Sidekey, store: str) -> None:
    host.open(store)
    page = "SELECT order_id, amount, _cursor FROM orders WHERE user_id = 'u1' AND _after = {}"
    page += " ORDER BY create_time DESC LIMIT 3"
    first = [row.rpartition("|") for row in host(page.format("''"))]
    second = [row.rpartition("|") for row in host(page.format(quoted(first[-1][2])))]
    rows = [row[0] for row in first + second]
    assert rows == ["o1011|15.75", "o1007|75.10", "o1004|42.50", "o1001|129.90"]
    [plan] = host(f"SELECT sidekey_explain({quoted(page.format('?'))}, '')")
    assert "index idx_user_order" in plan and "covered" in plan
    sorted_again = page.format("''").replace("create_time", "length(status)")
    assert "ORDER BY must name plain columns" in host.refusal(sorted_again)


EXACT_AS_WRITTEN = [
    "SELECT id, who, amount, fee, at, initial FROM sales ORDER BY amount DESC",
    "SELECT id FROM sales WHERE amount > 9.5 AND amount <> '20.2' ORDER BY id",
    f"SELECT id FROM sales WHERE fee = '{BIG}' OR amount IN (10.1, 100) ORDER BY id",
    "SELECT id FROM sales WHERE at >= '2026-03-01T16:00+08:00' OR qty * 2 = 18 ORDER BY at",
    "SELECT min(amount), max(amount), max(fee), sum(qty), count(DISTINCT amount) FROM sales",
    "SELECT who, max(amount) FROM sales GROUP BY 1 ORDER BY max(at) DESC",
    "SELECT id FROM sales WHERE amount = (SELECT max(amount) FROM sales)",
    "SELECT a.id, b.id FROM sales a JOIN sales b ON a.amount = b.fee",
    "SELECT who, sidekey_sum(amount), sidekey_avg(fee) FROM sales GROUP BY who ORDER BY 1",
    "SELECT sidekey_calc(amount, '*', 1.075), CAST(amount AS REAL) * 2 FROM sales WHERE id = 1",
    "SELECT id FROM sales WHERE tag = x'61' OR who LIKE '张%' ORDER BY id",
]
NEEDS_EDITS = [
    "SELECT sum(amount), avg(fee), total(fee) FROM sales",
    "SELECT amount * qty + 0.1, -fee, round(amount, 1) FROM sales ORDER BY id",
    f"SELECT id FROM sales WHERE fee >= {BIG}",
    "SELECT who FROM sales GROUP BY who HAVING max(amount) > 30",
    "SELECT who FROM sales GROUP BY who HAVING sidekey_sum(amount) > 100",
    "SELECT who, max(amount) FROM sales GROUP BY who ORDER BY 2",
    "SELECT who, max(amount) AS most FROM sales GROUP BY who ORDER BY most",
    "SELECT id FROM (SELECT id, coalesce(amount, 0) AS a FROM sales) WHERE a > 15 ORDER BY a",
    "SELECT count(*) FROM (SELECT DISTINCT iif(id = 1, '9.0', amount) FROM sales)",
    "SELECT who FROM sales GROUP BY who HAVING min(at) = '2026-03-01T08:00+08:00'",
    "SELECT id FROM sales WHERE amount > qty ORDER BY id",
    "SELECT sum(amount) OVER (ORDER BY id) FROM sales",
    "SELECT id FROM sales WHERE tag = 'a' OR qty + 0 = 9 ORDER BY id",
]


@embedded
def test_an_answer_is_exact_or_refused_with_what_to_write(db: Host, sidekey: Sidekey) -> None:
    for query in EXACT_AS_WRITTEN:
        assert db(query) == answer(sidekey, query), query
        assert db(f"SELECT sidekey_exact({quoted(query)})") == [query]
    for query in NEEDS_EDITS:
        [exact] = db(f"SELECT sidekey_exact({quoted(query)})")
        assert f"would not compute this exactly. Write: {exact}" in db.refusal(query)
        assert db(exact) == answer(sidekey, query), query

    assert "sidekey_calc(amount" in db.refusal("UPDATE sales SET amount = amount + 0.1")
    assert f"'{BIG}'" in db.refusal(f"INSERT INTO sales (id, fee) VALUES (5, {BIG})")
    assert "sidekey_sum" in db.refusal("CREATE TABLE t AS SELECT sum(amount) FROM sales")
    assert "sidekey_exact(" in db.refusal(f"SELECT sum(fee), '{'x' * 500}' FROM sales")
    db("CREATE TEMP VIEW v AS SELECT amount FROM sales")
    assert "a view or a trigger cannot use" in db.refusal("SELECT sum(amount) FROM v")
    db("CREATE VIEW stored AS SELECT sidekey_exec('DROP TABLE sales')")
    assert "unsafe use" in db.refusal("SELECT * FROM stored")


@embedded
def test_the_hosts_own_tables_join_in(db: Host) -> None:
    db("CREATE TABLE bonus (id INTEGER PRIMARY KEY, extra, note TEXT)")
    db("INSERT INTO bonus VALUES (1, 5, '0.5'), (3, 7, '0.25')")
    assert db("SELECT sum(note), typeof(sum(note)) FROM bonus") == ["0.75|real"]
    joined = "SELECT amount, extra FROM bonus JOIN sales USING (id) ORDER BY amount"
    assert db(joined) == ["9.00|7", "10.10|5"]
    db("UPDATE sales AS s SET (qty, who) = (qty + extra, 'bo') FROM bonus b WHERE b.id = s.id")
    assert db("SELECT qty, initial FROM sales ORDER BY id") == ["8|b", "20|a", "16|b", "1|张"]


@embedded
def test_writes_keep_the_indexes(db: Host, sidekey: Sidekey) -> None:
    db(f"INSERT INTO sales (id, amount, fee) VALUES (5, 0.07, '{BIG}'), (6, 1, 1)")
    db("INSERT OR REPLACE INTO sales (id, amount) VALUES (1, 3)")
    db("INSERT OR IGNORE INTO sales (id, amount) VALUES (2, 4)")
    db("UPDATE sales SET amount = sidekey_calc(amount, '+', '0.01') WHERE amount > 15")
    db("UPDATE OR ABORT main.sales SET qty = 1 IS DISTINCT FROM 2, [id] = id + 10 WHERE id = 3")
    db("DELETE FROM sales WHERE amount = 1")
    assert db("SELECT sidekey_exec('UPDATE sales SET fee = fee * ? WHERE id = ?', 2, 5)") == ["1"]
    assert answer(sidekey, "SELECT id, qty, amount, fee FROM sales ORDER BY amount") == [
        "5||0.07|24691357802469135780.24",
        "1||3.00|",
        f"13|1|9.00|{BIG}",
        "2|20|20.21|0.10",
        "4|1|100.01|-5.00",
    ]
    sidekey.ok("verify", "sales")

    assert "already" in db.refusal(f"{ROW} (7, 1), (2, 1)")
    assert "column amount" in db.refusal(f"{ROW} (8, 1), (9, 'lots')")
    assert "is generated" in db.refusal("UPDATE sales SET initial = 'x'")
    assert ids(db) == "1 2 4 5 13"


@embedded
def test_a_transaction_is_kept_whole_or_refused(db: Host, sidekey: Sidekey) -> None:
    db.execute("CREATE TABLE other (k INT PRIMARY KEY)")
    db("BEGIN")
    db(f"{ROW} (5, 1)")
    assert "cannot read table sales" in db.refusal("SELECT * FROM sales")
    assert "cannot read table sales" in db.refusal("UPDATE sales SET qty = 0")
    assert "only one of Sidekey's tables" in db.refusal("INSERT INTO other VALUES (1)")
    assert "commit it first" in db.refusal("SELECT sidekey_exec('DROP TABLE other')")
    assert "column amount" in db.refusal(f"{ROW} (6, 'lots')")
    db(f"{ROW} (7, 1)")
    assert sidekey.count("sales") == 4
    db("COMMIT")
    assert ids(db) == "1 2 3 4 5 7"

    for undo in ["ROLLBACK"], ["ROLLBACK TO s", f"{ROW} (8, 1)", "COMMIT"]:
        for statement in "BEGIN", "SAVEPOINT s", "DELETE FROM sales", *undo:
            db(statement)
    assert ids(db) == "1 2 3 4 5 7 8"

    db("BEGIN")
    db(f"{ROW} (9, 1)")
    assert "column amount" in db.refusal(f"{ROW} (10, 1), (11, 'lots')")
    assert "nothing was committed" in db.refusal("COMMIT")
    assert ids(db) == "1 2 3 4 5 7 8"


@embedded
def test_no_update_is_lost(db: Host, sidekey: Sidekey) -> None:
    update = "UPDATE sales SET qty = qty + 1 WHERE id = 4"
    with ThreadPoolExecutor() as pool:
        other = pool.submit(sidekey.sql, f"{update};" * 100)
        for _ in range(100):
            db(update)
        other.result()
    assert db("SELECT qty FROM sales WHERE id = 4") == ["201"]


@embedded
def test_tables_come_and_go(db: Host, sidekey: Sidekey, store: str) -> None:
    everything = "SELECT * FROM t"
    sidekey.sql("CREATE TABLE t (k INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    assert "no such table" in db.refusal(everything)
    db(f".load {EXTENSION}")
    assert db(f"SELECT sidekey_open({quoted(store)})") == ["2"]
    assert db(everything) == ["1"]
    db.execute("DROP TABLE t; CREATE TABLE t (a TEXT PRIMARY KEY, b INT)")
    db("INSERT INTO t VALUES ('x', 2)")
    assert db(everything) == ["x|2"]
    sidekey.sql("DROP TABLE t")
    assert "no such table" in db.refusal(everything)


@embedded
def test_misuse_is_named(host: Host, store: str, tmp_path: Path) -> None:
    host.connect()
    opening = f"SELECT sidekey_open({quoted(store)}"
    assert "no store is open" in host.refusal("SELECT sidekey_exec('DROP TABLE t')")
    assert "missing or NULL" in host.refusal("SELECT sidekey_open()")
    assert "no option" in host.refusal(f"{opening}, 'timeout=soon')")
    assert "there is no store" in host.refusal(f"{opening}, 'must-exist')")
    assert host(f"{opening}, 'wait', 'timeout=0.5')") == ["0"]
    assert "cannot change" in host.refusal(f"SELECT sidekey_open({quoted(tmp_path / 'b')})")
    assert "cannot return rows" in host.refusal("SELECT sidekey_exec('SELECT 1')")
    assert "more than one" in host.refusal("SELECT sidekey_exec('DROP TABLE a; DROP TABLE b', 1)")
    assert "without ANALYZE" in host.refusal("SELECT sidekey_explain('ANALYZE SELECT 1')")
    host(".open")
    host("PRAGMA encoding = 'UTF-16'")
    host(f".load {EXTENSION}")
    assert "UTF-8" in host.refusal(f"{opening})")


@embedded
def test_the_python_example(shop: Sidekey, store: str) -> None:
    """It writes while a query is between two rows, in the transactions that Python begins."""
    example = ROOT / "examples" / "sqlite" / "orders.py"
    shown = subprocess.check_output(
        [PYTHON, example, store, EXTENSION], env=environment("python"), text=True
    )
    assert shown == "o1011 is now PAID\no1009 is now PAID\nPAID: 3690.24\n"
    assert shop.value("SELECT count(*) FROM orders WHERE status = 'NEW'") == "0"


@pytest.mark.hbase
def test_on_hbase(sidekey: Sidekey, store: str) -> None:
    sidekey.sql(SALES)
    for number, kind in enumerate(HOSTS, 5):
        db = Host(kind)
        db.open(store, "allow-scan")
        db(f"{ROW} ({number}, 100), ({number + 10}, 1)")
        db(f"UPDATE sales SET qty = id, amount = '0.1' WHERE id = {number}")
        db("DELETE FROM sales WHERE amount = 1")
        joined = "SELECT a.id, b.amount FROM sales a CROSS JOIN sales b ON b.id = a.qty ORDER BY 1"
        assert db(joined) == answer(sidekey, joined)

        db("BEGIN")
        db("UPDATE sales SET qty = qty + 1 WHERE id = 2")
        sidekey.sql("UPDATE sales SET qty = qty + 100 WHERE id = 2")
        assert "another writer changed rows of sales" in db.refusal("COMMIT")
        assert db.execute("UPDATE sales SET qty = qty + 1 WHERE id = 2") == 1
        db.close()
    assert sidekey.rows("SELECT sum(amount), max(qty) FROM sales") == [["139.60", "323"]]
    sidekey.ok("verify", "sales")
