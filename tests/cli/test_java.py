"""Tables that Sidekey shares with HBase's Java client: its rows, and what it does to them."""

import csv
import io
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

from harness import Sidekey
from java_client import JavaClient

pytestmark = pytest.mark.hbase


def found(sidekey: Sidekey, index: str, query: str) -> list[list[str]]:
    """The rows of a query that the index must serve."""
    assert f"index {index} " in sidekey.sql(f"EXPLAIN {query}")
    return sidekey.rows(query)


def records(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text)))


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def sleep_until(ms: int) -> None:
    time.sleep(max(0, ms - now_ms()) / 1000)


# ---- Every type in every encoding ----------------------------------------------------------------

# As Sidekey prints them. Row i of a table holds the i-th value of each of its types.
VALUES = {
    "TEXT": ["plain", "张伟 é", "😀", "a,b"],
    "BLOB": ["\\x00", "\\xff00fe", "\\x80", "\\x0102"],
    "BOOLEAN": ["1", "0", "0", "1"],
    "SMALLINT": ["0", "-1", "-32768", "32767"],
    "INT": ["0", "-1", "-2147483648", "2147483647"],
    "BIGINT": ["0", "-1", "-9223372036854775808", "9223372036854775807"],
    "REAL": ["0.0", "-1.5", "0.15625", "65536.5"],
    "DOUBLE": ["0.0", "-0.1", "1.5e+20", "3.141592653589793"],
    "DECIMAL(12,2)": ["0.00", "-12.50", "1.28", "9999999999.99"],
    "DECIMAL": ["0", "-0.000001", "12300", "1234567890123456789012345678.9012345678"],
    "DATE": ["1970-01-01", "1969-12-31", "2024-02-29", "9999-12-30"],
    "TIMESTAMP": [
        "1970-01-01 00:00:00",
        "1969-12-31 23:59:58.500",
        "2026-07-01 08:00:00.123",
        "9999-12-30 23:59:59.999",
    ],
}
SECONDS = [
    "1970-01-01 00:00:00",
    "1969-12-31 23:59:59",
    "2026-07-01 08:00:01",
    "2106-02-08 00:00:00",
]
UNSIGNED = ["0", "7", "1000", "32767"]
UNSIGNED_TIMES = [*SECONDS[:1], "2001-09-09 01:46:39.999", *SECONDS[2:]]


@dataclass
class Column:
    type: str
    encoding: str
    java: str  # the type in the tool's terms; `seconds` is a long that counts them
    own_values: list[str] | None = None

    def value(self, row: int) -> str:
        return (self.own_values or VALUES[self.type])[row]

    def literal(self, row: int) -> str:
        value = self.value(row)
        if self.type == "BLOB":
            return f"x'{value[2:]}'"
        return f"'{value}'" if self.type in ("TEXT", "DATE", "TIMESTAMP") else value

    def java_type(self) -> str:
        return "long" if self.java == "seconds" else self.java.replace(" ", "\\x20")

    def java_value(self, row: int) -> str:
        value = self.value(row)
        if self.type == "BLOB":
            value = value[2:]
        elif self.type == "BOOLEAN":
            value = "true" if value == "1" else "false"
        elif self.type in ("DATE", "TIMESTAMP") and self.encoding != "text":
            unit = timedelta(seconds=1) if self.java == "seconds" else timedelta(milliseconds=1)
            moment = datetime.fromisoformat(value).replace(tzinfo=UTC)
            value = str((moment - datetime.fromtimestamp(0, UTC)) // unit)
        return self.java_type() + ":" + value.replace(" ", "\\x20")


def every_type(encoding: str, java_types: str) -> list[Column]:
    """The Java types are in the order of VALUES."""
    return [Column(t, encoding, java) for t, java in zip(VALUES, java_types.split(), strict=True)]


def dated(type: str, pattern: str, zone: str, values: list[str] | None = None) -> Column:
    quoted = pattern.replace("'", "''")
    return Column(type, f"date('{quoted}', '{zone}')", f"date({pattern},{zone})", values)


ENCODINGS = {
    "binary": every_type(
        "binary", "string hex boolean short int long float double decimal decimal long long"
    ),
    "text": every_type(
        "text",
        "string hex text(boolean) text(short) text(int) text(long) text(float) text(double)"
        " text(decimal) text(decimal) text(date) text(timestamp)",
    ),
    "phoenix": every_type(
        "phoenix",
        "phoenix(VARCHAR) phoenix(VARBINARY) phoenix(BOOLEAN) phoenix(SMALLINT) phoenix(INTEGER)"
        " phoenix(BIGINT) phoenix(FLOAT) phoenix(DOUBLE) phoenix(DECIMAL) phoenix(DECIMAL)"
        " phoenix(DATE) phoenix(TIMESTAMP)",
    ),
    "epoch_seconds, padded and date": [
        Column("DATE", "epoch_seconds", "seconds"),
        Column("TIMESTAMP", "epoch_seconds", "seconds", SECONDS),
        Column("SMALLINT", "padded(5)", "padded(5)", UNSIGNED),
        Column("INT", "padded(10)", "padded(10)", UNSIGNED),
        Column("BIGINT", "padded(20)", "padded(20)", [*UNSIGNED[:3], "9223372036854775807"]),
        Column("TIMESTAMP", "padded(13)", "padded(13)", UNSIGNED_TIMES),
        dated("DATE", "yyyyMMdd", "UTC"),
        dated("DATE", "yyyy年M月d日", "UTC"),
        dated("TIMESTAMP", "yyyyMMddHHmmss", "Asia/Shanghai", SECONDS),
        dated("TIMESTAMP", "yyyy-MM-dd HH:mm:ss.SSS", "America/New_York"),
        dated("TIMESTAMP", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "Asia/Kolkata"),
        dated("TIMESTAMP", "d/M/yyyy H:m:s Z", "GMT+8", SECONDS),
    ],
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_reads_what_the_other_wrote(
    sidekey: Sidekey, java: JavaClient, namespace: str, encoding: str
) -> None:
    table = f"{namespace}:t"
    columns = {f"c{i}": column for i, column in enumerate(ENCODINGS[encoding])}
    names, rows = ", ".join(columns), range(4)
    java("create", table)
    for row in rows:
        java("put", table, f"j{row}", *(f"d:{n}={c.java_value(row)}" for n, c in columns.items()))

    declared = ", ".join(f"{n} {c.type} ENCODING {c.encoding}" for n, c in columns.items())
    sidekey.sql(f"CREATE TABLE t (k TEXT PRIMARY KEY, {declared}); CREATE INDEX i ON t ({names})")
    for row in rows:
        literals = ", ".join(column.literal(row) for column in columns.values())
        sidekey.sql(f"INSERT INTO t VALUES ('s{row}', {literals})")
        condition = " AND ".join(f"{n} = {c.literal(row)}" for n, c in columns.items())
        values = [column.value(row) for column in columns.values()]
        assert sorted(found(sidekey, "i", f"SELECT * FROM t WHERE {condition}")) == [
            [f"j{row}", *values],
            [f"s{row}", *values],
        ]
    assert records(sidekey.ok("verify", "t").out) == []

    read = java.cells("scan", table, *(f"d:{n}={c.java_type()}" for n, c in columns.items()))
    raw = java.cells("scan", table)
    for row in rows:
        for name in columns:
            assert read[f"s{row}"][f"d:{name}"] == read[f"j{row}"][f"d:{name}"], (row, name)
            if encoding != "text":  # where one value has several spellings
                assert raw[f"s{row}"][f"d:{name}"] == raw[f"j{row}"][f"d:{name}"], (row, name)


def test_key_fields(sidekey: Sidekey, java: JavaClient, namespace: str) -> None:
    def key(user: int, shop: int, day_ms: int, phone: str) -> str:
        [digits] = java("encode", f"padded(6):{user}")
        parts = [f"int:{shop}", f"phoenix(BIGINT):{-shop}", f"date(yyyyMMdd,UTC):{day_ms}", phone]
        return bytes.fromhex(digits)[::-1].hex() + "".join(java("encode", p)[0] for p in parts)

    table = f"{namespace}:visits"
    java("create", table, "splits=3")
    java("put", table, "hex:" + key(12, 7, 1772323200000, "13800138000"), "d:note=first")
    java("put", table, "hex:" + key(345, -7, 1772409600000, "13900139000"), "d:note=second")
    sidekey.sql(
        """CREATE TABLE visits (
             k     BLOB PRIMARY KEY,
             user  BIGINT FROM KEY slice(0, 6) reverse ENCODING padded(6),
             shop  INT    FROM KEY slice(6, 4),
             rank  BIGINT FROM KEY slice(10, 8) ENCODING phoenix,
             day   DATE   FROM KEY slice(18, 8) ENCODING date('yyyyMMdd', 'UTC'),
             phone TEXT   FROM KEY slice(26),
             note  TEXT);
           CREATE INDEX by_phone ON visits (phone);
           INSERT INTO visits (user, shop, rank, day, phone, note)
           VALUES (6, 9, -9, '2026-03-01', '13900139000', 'third')"""
    )
    query = "SELECT user, shop, rank, day, note FROM visits WHERE phone = '13900139000'"
    assert sorted(found(sidekey, "by_phone", query)) == [
        ["345", "-7", "7", "2026-03-02", "second"],
        ["6", "9", "-9", "2026-03-01", "third"],
    ]
    assert sidekey.rows("SELECT note FROM visits WHERE user = 12 AND shop = 7") == [["first"]]
    third = key(6, 9, 1772323200000, "13900139000")
    assert (
        java.cells("get", table, f"hex:{third}", "key=hex", "d:note=string")[third]["d:note"]
        == "third"
    )


# ---- Adopted tables ------------------------------------------------------------------------------


def test_a_table_of_several_families_stays_its_owners(
    sidekey: Sidekey, java: JavaClient, namespace: str
) -> None:
    table = f"{namespace}:accounts"
    java("create", table, "families=info,pay,log", "versions=3")
    for key, city in (("a", "Oslo"), ("b", "Lima")):
        cells = f"info:city={city} info:secret=s pay:bal=decimal:10.00 log:last=long:5"
        java("put", table, key, cells, "time=1000")
    settings, before = java("describe", table), java("scan", table)

    sidekey.sql(
        f"""CREATE TABLE t (k TEXT PRIMARY KEY, city TEXT, balance DECIMAL(12,2) FROM 'pay:bal')
              WITH (table = '{table}', family = 'info');
            CREATE INDEX by_city ON t (city) INCLUDE (balance)"""
    )
    assert java("scan", table) == before

    sidekey.sql("UPDATE t SET city = 'Rome', balance = balance + 2.5 WHERE k = 'a'")
    query = "SELECT k, city, balance FROM t WHERE city IN ('Lima', 'Oslo', 'Rome') ORDER BY city"
    assert found(sidekey, "by_city", query) == [["b", "Lima", "10.00"], ["a", "Rome", "12.50"]]
    after = java("scan", table)
    changed = [line.split()[:2] for line in before if line not in after]
    assert changed == [["a", "info:city"], ["a", "pay:bal"]]
    row = java.cells("get", table, "a", "info:city=string", "pay:bal=decimal")["a"]
    assert (row["info:city"], row["pay:bal"]) == ("Rome", "12.50")

    sidekey.sql("DROP TABLE t")
    assert java("scan", table) == after
    assert java("describe", table) == settings
    assert java("tables", namespace) == [table, f"{namespace}:sidekey_catalog"]


def test_cells_with_nanosecond_timestamps(
    sidekey: Sidekey, java: JavaClient, namespace: str
) -> None:
    table = f"{namespace}:t"
    java("create", table)
    for key in "abc":
        java("put", table, key, "d:v=old", f"time={time.time_ns()}")
    sidekey.sql(
        """CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT);
           CREATE INDEX i ON t (v);
           UPDATE t SET v = 'new' WHERE k = 'a';
           DELETE FROM t WHERE k = 'b'"""
    )
    query = "SELECT v, k FROM t WHERE v IN ('new', 'old') ORDER BY v"
    assert found(sidekey, "i", query) == [["new", "a"], ["old", "c"]]
    seen = java.cells("scan", table, "d:v=string")
    assert {k: row["d:v"] for k, row in seen.items() if "d:v" in row} == {"a": "new", "c": "old"}

    sidekey.sql("UPDATE t SET v = 'old' WHERE k = 'a'; INSERT INTO t VALUES ('b', 'new')")
    assert found(sidekey, "i", query) == [["new", "b"], ["old", "a"], ["old", "c"]]
    sidekey.ok("verify", "t")


def test_a_bad_value_blocks_nothing(sidekey: Sidekey, java: JavaClient, namespace: str) -> None:
    table = f"{namespace}:t"
    java("create", table)
    java("put", table, "good", "d:age=int:30", "d:name=Ann")
    java("put", table, "wide", "d:age=long:30", "d:name=Bob")
    sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, age INT, name TEXT)")
    assert "wide" in sidekey.ok("sql", "CREATE INDEX by_age ON t (age)").err

    sidekey.sql("UPDATE t SET name = 'Rob' WHERE k = 'wide'")
    assert found(sidekey, "by_age", "SELECT k FROM t WHERE age = 30") == [["good"]]
    assert found(sidekey, "by_age", "SELECT * FROM t WHERE age IS NULL") == [["wide", "", "Rob"]]
    [finding] = records(sidekey.ok("verify", "t").out)
    assert (finding["verdict"], finding["row_key"]) == ("bad value", "wide")
    assert java.cells("get", table, "wide", "d:age=long")["wide"]["d:age"] == "30"


# ---- Cells that expire ---------------------------------------------------------------------------

HOUR_MS = 3_600_000


def test_a_rebuild_does_not_prolong_a_row(
    sidekey: Sidekey, java: JavaClient, namespace: str
) -> None:
    table = f"{namespace}:t"
    java("create", table, "ttl=10")
    sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT, w TEXT)")
    sidekey.sql("CREATE INDEX i ON t (v) INCLUDE (w)")
    java("put", table, "lasting", "d:v=y", "d:w=3", f"time={now_ms() + HOUR_MS}")
    java("put", table, "theirs", "d:v=x", "d:w=1")
    sidekey.sql("INSERT INTO t VALUES ('ours', 'x', '2')")
    start = now_ms()

    sleep_until(start + 6000)
    sidekey.ok("build", "i")
    sleep_until(start + 12000)
    assert found(sidekey, "i", "SELECT k, w FROM t WHERE v = 'x'") == []
    assert found(sidekey, "i", "SELECT k, w FROM t WHERE v = 'y'") == [["lasting", "3"]]
    assert sidekey.rows("SELECT k FROM t") == [["lasting"]]
    sidekey.ok("verify", "t")


def test_columns_that_expire_at_different_times(
    sidekey: Sidekey, java: JavaClient, namespace: str
) -> None:
    table = f"{namespace}:t"
    java("create", table, "families=brief,kept")
    java("alter", table, "families=brief", "ttl=3600")
    sidekey.sql(
        """CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT, w TEXT, name TEXT FROM 'kept:name')
             WITH (family = 'brief')"""
    )
    expiry = now_ms() + 10000
    old = f"time={expiry - HOUR_MS}"
    java("put", table, "loses_both", "brief:v=x", "brief:w=1", "kept:name=Ann", old)
    java("put", table, "loses_v", "brief:v=x", old)
    java("put", table, "loses_v", "brief:w=2")
    java("put", table, "loses_w", "brief:v=x", "brief:w=3", "kept:name=Bob", old)
    java("put", table, "loses_all", "brief:v=x", "brief:w=4", old)
    sidekey.sql("CREATE INDEX i ON t (v) INCLUDE (w, name)")
    sidekey.sql("INSERT INTO t (k, v) VALUES ('fresh', 'z')")
    sidekey.sql("UPDATE t SET v = 'y' WHERE k = 'loses_w'")

    sleep_until(expiry + 100)
    scanned = sidekey.rows("SELECT * FROM t ORDER BY k")
    assert scanned == [
        ["fresh", "z", "", ""],
        ["loses_both", "", "", "Ann"],
        ["loses_v", "", "2", ""],
        ["loses_w", "y", "", "Bob"],
    ]
    assert found(sidekey, "i", "SELECT * FROM t WHERE v = 'x'") == []
    assert found(sidekey, "i", "SELECT * FROM t WHERE v = 'y'") == scanned[3:]
    assert sorted(found(sidekey, "i", "SELECT * FROM t WHERE v IS NULL")) == scanned[1:3]
    sidekey.ok("verify", "t")


# ---- Behind Sidekey's back -----------------------------------------------------------------------

# What the operator does, the rows that are left, and the command that brings the index back.
UPHEAVALS = {
    "truncate": (["truncate {}"], [], ["build", "i"]),
    "truncate, keeping splits": (["truncate {} splits=keep"], [], ["verify", "t", "--repair"]),
    "restore": (["restore {} before"], [["old"]], ["verify", "t", "--repair"]),
    "recreate": (["drop {}", "create {}", "put {} other d:v=x"], [["other"]], ["build", "i"]),
    "ttl": (["alter {} ttl=3600"], [["new"]], ["build", "i"]),
}


@pytest.mark.parametrize("upheaval", UPHEAVALS)
def test_an_index_of_a_table_that_changed_does_not_answer(
    sidekey: Sidekey, java: JavaClient, namespace: str, upheaval: str
) -> None:
    def state() -> str:
        [index] = [row for row in records(sidekey.ok("status", "t").out) if row["index"] == "i"]
        return index["state"]

    commands, left, remedy = UPHEAVALS[upheaval]
    table, query = f"{namespace}:t", "SELECT k FROM t WHERE v = 'x'"
    java("create", table, "splits=o")
    java("put", table, "old", "d:v=x", f"time={now_ms() - 2 * HOUR_MS}")
    java("snapshot", table, "before")
    sidekey.sql(
        """CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT);
           CREATE INDEX i ON t (v);
           INSERT INTO t VALUES ('new', 'x')"""
    )
    assert sorted(found(sidekey, "i", query)) == [["new"], ["old"]]

    for command in commands:
        java(command.format(table))
    assert sidekey.rows(query) == left
    assert state() == "outdated"
    assert sidekey.run("verify", "t").status == 1

    sidekey.ok(*remedy)
    assert state() == "ready"
    assert found(sidekey, "i", query) == left
    sidekey.ok("verify", "t")


def test_an_index_outlasts_everyday_operations(
    sidekey: Sidekey, java: JavaClient, namespace: str
) -> None:
    table, query = f"{namespace}:t", "SELECT count(*), sum(n) FROM t WHERE g = 'g7'"
    java("create", table)
    java("fill", table, "1000")
    sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, g TEXT); CREATE INDEX i ON t (g)")
    for command in (
        "split {} r000000500",
        "move {}",
        "compact {}",
        "alter {} compression=GZ",
        "snapshot {} backup",
        "merge {} r000000000",
    ):
        java(command.format(table))
        assert found(sidekey, "i", query) == [["10", "4570"]], command
