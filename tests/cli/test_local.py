"""Local indexes, as the same SQL sees them on either store."""

import csv
import io
from pathlib import Path

import pytest

from harness import ON_HBASE, Sidekey

CONTACTS = """CREATE TABLE contacts (
    k BLOB PRIMARY KEY,
    user_id BIGINT FROM KEY slice(0, 20) reverse ENCODING padded(20),
    phone TEXT FROM KEY slice(20),
    name TEXT, age INT, city TEXT)"""
NAMES = ["张伟", "Ann", "王芳", "Bob", "张伟民"]
ROWS = [
    (user, f"138{n:08}", NAMES[(user + n) % 5], 20 + n % 7, f"c{n}")
    for user in (1, 2, 10, 12345)
    for n in range(30)
]


@pytest.fixture
def db(request: pytest.FixtureRequest) -> Sidekey:
    program: Sidekey = request.getfixturevalue("coprocessed" if ON_HBASE else "sidekey")
    return program


def test_one_users_contacts_by_name(db: Sidekey, tmp_path: Path) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([("user_id", "phone", "name", "age", "city"), *ROWS])
    (tmp_path / "contacts.csv").write_text(text.getvalue())
    db.sql(CONTACTS)
    db.ok("load", "contacts", tmp_path / "contacts.csv")
    db.sql("CREATE LOCAL INDEX by_name ON contacts (user_id, name) INCLUDE (age)")

    named = "SELECT phone, city FROM contacts WHERE user_id = 10 AND name = '张伟' ORDER BY phone"
    wanted = [[row[1], row[4]] for row in ROWS if row[0] == 10 and row[2] == "张伟"]
    assert db.rows(named) == wanted
    plan = db.sql(f"EXPLAIN {named}")
    assert "local index by_name (user_id = ? AND name = ?), with row lookups" in plan
    assert "covered" in db.sql(f"EXPLAIN {named.replace('city', 'age')}")
    assert not db.uses("by_name", "SELECT * FROM contacts WHERE name = 'Ann'")
    assert not db.uses("by_name", "SELECT * FROM contacts WHERE user_id > 2 AND name = 'Ann'")

    # User 10 comes first by the bytes of its keys, and no key can hold user -1.
    seen, cursor = [], ""
    paged = """SELECT user_id, name, city, _cursor FROM contacts WHERE user_id IN (-1, 2, 10)
               AND _after = '{}' ORDER BY user_id DESC, name DESC LIMIT 25"""
    assert db.uses("by_name", paged.format(""))
    while page := db.rows(paged.format(cursor)):
        seen += [(int(user), name, city) for user, name, city, _ in page]
        cursor = page[-1][-1]
    ordered = sorted((row for row in ROWS if row[0] in (2, 10)), key=lambda r: (r[0], r[2], r[1]))
    assert seen == [(row[0], row[2], row[4]) for row in reversed(ordered)]

    db.sql(
        f"""UPDATE contacts SET name = 'Zoe' WHERE user_id = 10 AND phone = '{wanted[0][0]}';
            DELETE FROM contacts WHERE user_id = 10 AND phone = '{wanted[1][0]}';
            INSERT INTO contacts (user_id, phone, name, city) VALUES (10, '2', '张伟', 'new')"""
    )
    assert db.rows(named) == [*wanted[2:], ["2", "new"]]
    assert db.count("contacts") == len(ROWS)
    assert "contacts is clean" in db.ok("verify", "contacts").err
    why = db.ok("why", "contacts", f"{10:020}"[::-1] + "2")
    assert "sound" in why.out and "name = '张伟'" in why.out


@pytest.mark.embedded
def test_skipping_nulls_is_of_the_column_after_the_prefix(sidekey: Sidekey) -> None:
    sidekey.sql(
        f"""{CONTACTS};
            CREATE LOCAL INDEX by_name ON contacts (user_id, name) WITH (nulls = 'skip');
            INSERT INTO contacts (user_id, phone, name) VALUES (1, 'a', 'Ann'), (1, 'b', NULL);
            INSERT INTO contacts (k, name) VALUES (CAST('short' AS BLOB), 'Ann')"""
    )
    assert sidekey.index("by_name")["rows"] == 1
    every = "SELECT phone FROM contacts WHERE user_id = 1 {} ORDER BY name"
    assert sidekey.rows(every.format("")) == [["b"], ["a"]]
    assert sidekey.uses("by_name", every.format("AND name IS NOT NULL"))


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("field", "index", "reason"),
    [
        ("", "(v)", "declares no such field: give it a column FROM KEY"),
        ("", "(k, v)", "declares no such field"),
        ("FROM KEY slice(2, 4)", "(u, v)", "declares no such field"),
        ("FROM KEY split('_', 1)", "(u, v)", "declares no such field"),
        ("FROM KEY slice(0)", "(u, v)", "declares no such field"),
        ("FROM KEY reverse slice(0, 4)", "(u, v)", "declares no such field"),
        ("FROM KEY slice(0, 4)", "(v)", "and v is not that: put u first"),
        ("FROM KEY slice(0, 257)", "(u, v)", "at most 256 bytes, and u has 257"),
        ("FROM KEY split(x'ff', 0)", "(u, v)", "a separator that is UTF-8 text"),
        ("FROM KEY slice(0, 4)", "(u, v) WITH (buckets = 4)", "takes no buckets"),
        ("FROM KEY slice(0, 4)", "(u, v) WITH (regions = 4)", "takes no regions"),
        ("FROM KEY slice(0, 4)", "(u, v) WITH (on_failure = 'journal')", "takes no on_failure"),
        ("FROM KEY slice(0, 4)", "(u, v) WITH (maintenance = 'async')", "only the coprocessor"),
        ("FROM KEY slice(0, 4)", "(u) INCLUDE (v) WITH (cover = 'hot')", "takes no cover"),
        ("FROM KEY slice(0, 4)", "USING opensearch (v)", "leave out LOCAL"),
    ],
)
def test_what_does_not_qualify_is_told_why(
    sidekey: Sidekey, field: str, index: str, reason: str
) -> None:
    table = f"CREATE TABLE t (k BLOB PRIMARY KEY, u TEXT {field}, v TEXT)"
    assert reason in sidekey.fails("sql", f"{table}; CREATE LOCAL INDEX i ON t {index}")
    assert not sidekey.index("i")
