"""What becomes of writes while an index's table is down: failure, DISABLE, or the journal."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from harness import Sidekey, wait_until
from java_client import JavaClient

pytestmark = pytest.mark.hbase

TABLE = "CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, g TEXT, pad TEXT)"
GROUPS = 2


def adopt(sidekey: Sidekey, java: JavaClient, namespace: str, rows: int, index: str) -> str:
    """Makes table t with its index i, and returns the HBase table of that."""
    java("create", f"{namespace}:t")
    java("fill", f"{namespace}:t", str(rows), f"groups={GROUPS}")
    sidekey.sql(f"{TABLE}; CREATE INDEX i ON t {index}")
    tables = [name for name in java("tables", namespace) if ":sidekey_t_i_" in name]
    return min(tables, key=len)


def through_index(sidekey: Sidekey, query: str) -> list[list[str]]:
    assert sidekey.uses("i", query)
    return sidekey.rows(query)


def test_writes_fail_until_the_index_is_disabled(
    coprocessed: Sidekey, java: JavaClient, namespace: str
) -> None:
    sidekey, table = coprocessed, f"{namespace}:t"
    java("disable", adopt(sidekey, java, namespace, 4, "(g) INCLUDE (n)"))
    with pytest.raises(AssertionError, match="sidekey: .*index i.*disabled"):
        java("put", table, "refused", "d:g=g1")
    assert "index i" in sidekey.fails("sql", "INSERT INTO t (k, g) VALUES ('refused', 'g1')")
    assert java("get", table, "refused") == []

    sidekey.sql("ALTER INDEX i DISABLE")
    java("put", table, "late", "d:g=g1")
    sidekey.sql("DELETE FROM t WHERE k = 'r000000001'")
    assert sidekey.index("i")["state"] == "offline"
    assert "sidekey build i" in sidekey.ok("status").err

    sidekey.sql("ALTER INDEX i REBUILD")
    assert sidekey.index("i")["maintenance"] == "coprocessor"
    assert through_index(sidekey, "SELECT k FROM t WHERE g = 'g1'") == [["late"], ["r000000003"]]
    sidekey.ok("verify", "t")


def assert_exact(sidekey: Sidekey, rows: list[tuple[str, int, str]]) -> None:
    """`rows` are (g, n, k), in the index's order."""
    expected = [[g, str(n), k] for g, n, k in rows]
    query = "SELECT g, n, k FROM t WHERE g >= 'g' ORDER BY "
    assert through_index(sidekey, query + "g, n") == expected
    assert through_index(sidekey, query + "g DESC, n DESC") == expected[::-1]
    assert through_index(sidekey, query + "g, n LIMIT 5 OFFSET 40") == expected[40:45]
    assert through_index(sidekey, query + "g DESC, n DESC LIMIT 3") == expected[:-4:-1]
    paged, token = [], ""
    first = (
        "SELECT g, n, k, _cursor FROM t WHERE g >= 'g' AND _after = '{}' ORDER BY g, n LIMIT 700"
    )
    while page := sidekey.rows(first.format(token)):
        paged += [row[:3] for row in page]
        token = page[-1][3]
    assert paged == expected
    count = sum(g == "g1" for g, _, _ in rows)
    assert through_index(sidekey, "SELECT count(*) FROM t WHERE g = 'g1'") == [[str(count)]]


def test_the_journal_keeps_writes_going_and_queries_exact(
    coprocessed: Sidekey, java: JavaClient, namespace: str
) -> None:
    sidekey, table = coprocessed, f"{namespace}:t"
    options = "on_failure = 'journal', buckets = 2, salt = 'rowkey'"
    entries = adopt(sidekey, java, namespace, 2000, f"(g, n) INCLUDE (pad) WITH ({options})")
    assert sidekey.index("i")["journaled"] == 0

    # Each bucket gets more than one window of keys.
    java("disable", entries)
    java("fill", table, "2000", "first=500", "shift=7", f"groups={GROUPS}")
    java("delete", table, "r000000000")
    java("put", table, "r000000001", "d:pad=covered")
    sidekey.sql("UPDATE t SET n = -1, g = 'g1' WHERE k = 'r000000002'")
    numbers = {i: i + 7 * (i >= 500) for i in range(1, 2500)} | {2: -1}
    rows = sorted((f"g{n % GROUPS}", n, f"r{i:09}") for i, n in numbers.items())
    waiting = 2000 + 1500 + 1 + 1 + 2

    status = sidekey.ok("status")
    index, *causes = [row for row in sidekey.records("status") if row["index"] == "i"]
    assert index["journaled"] == sum(cause["journaled"] for cause in causes) == waiting
    assert all("disabled" in cause["detail"] for cause in causes)
    assert "sidekey verify t --repair" in status.err

    java("enable", entries)
    wait_until(lambda: sidekey.index("i")["state"] == "ready")
    assert_exact(sidekey, rows)
    covered = "SELECT pad FROM t WHERE g = 'g1' AND n = 1"
    assert through_index(sidekey, covered) == [["covered"]]
    assert f"{waiting:,} entries wait in a journal" in sidekey.ok("verify", "t").err
    assert sidekey.ok("why", "t", "r000000002").out.count("pending") == 2
    assert sidekey.index("i")["journaled"] == waiting

    replay = sidekey.ok("verify", "t", "--repair", "--sample", "1%")
    assert f"{waiting:,} journaled entries were replayed" in replay.err
    assert sidekey.index("i")["journaled"] == 0
    assert_exact(sidekey, rows)
    assert through_index(sidekey, covered) == [["covered"]]
    assert "t is clean" in sidekey.ok("verify", "t").err

    # Whatever a journal holds, status stays short and printable, and replay empties it.
    [journal] = [name for name in java("tables", namespace) if name.startswith(entries + "_")]
    for i in range(20):
        java("put", journal, f"junk{i:02}", f"e:=\\x01\\x1B[2J\\xFF{i}{'x' * 5000}")
    details = [row["detail"] for row in sidekey.records("status") if row["state"] == "journaled"]
    assert len(details) == 17 and details.pop().endswith("other causes")
    assert all(": \\x1B[2J\\xFF" in detail and len(detail) < 500 for detail in details)
    sidekey.ok("verify", "t", "--repair")
    assert sidekey.index("i")["journaled"] == 0


def test_a_row_that_changes_back_raises_no_alarm(
    coprocessed: Sidekey, java: JavaClient, namespace: str
) -> None:
    """Neither a fixed timestamp nor a row that is gone again shows that there was a change."""
    sidekey, table = coprocessed, f"{namespace}:t"
    adopt(sidekey, java, namespace, 4, "(g) INCLUDE (pad)")
    done = Event()

    def flip() -> None:
        while not done.is_set():
            for value in "ab":
                java("put", table, "fixed", f"d:g={value}", "time=1000")
                java("put", table, "covered", "d:g=c", f"d:pad={value}", "time=1000")
            java("put", table, "brief", "d:g=a")
            java("delete", table, "brief")

    with ThreadPoolExecutor(1) as thread:
        flipping = thread.submit(flip)
        try:
            for _ in range(20):
                sidekey.ok("verify", "t")
        finally:
            done.set()
        flipping.result()
