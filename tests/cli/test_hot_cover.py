"""INCLUDE (...) WITH (cover = 'hot'): entries gain and lose their values, and answers stay exact."""

import pytest

from daemons import Daemons
from harness import Sidekey, installed, wait_until
from java_client import JavaClient
from workload import GROUPS, Connection, Fill, Workload, key_of

ROWS = 1000
BUDGET = 1024
INDEX = "CREATE INDEX by_g ON t (g) INCLUDE (n) WITH (cover = 'hot', cover_size = '1KB')"
TABLE = "CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, g TEXT)"


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("tail", "cause"),
    [
        ("INCLUDE (n) WITH (cover = 'hot')", "cover = 'hot' needs HBase"),
        ("WITH (cover = 'hot')", "needs INCLUDE"),
        ("INCLUDE (g) WITH (cover = 'hot')", "needs INCLUDE"),
        ("INCLUDE (n) WITH (cover = 'warm')", "all or hot"),
        ("INCLUDE (n) WITH (cover_size = '1MB')", "cover_size needs cover = 'hot'"),
        ("INCLUDE (n) WITH (cover = 'hot', cover_size = '0KB')", "from '1KB' to '16GB'"),
    ],
)
def test_what_cannot_be_hot_is_refused(sidekey: Sidekey, tail: str, cause: str) -> None:
    sidekey.sql(TABLE)
    assert cause in sidekey.fails("sql", f"CREATE INDEX i ON t (g) {tail}")
    assert sidekey.index("i") == {}


class Hot:
    """Table t with its index by_g."""

    def __init__(self, sidekey: Sidekey, java: JavaClient, namespace: str) -> None:
        self.sidekey, self.java = sidekey, java
        self.entries = min((t for t in java("tables", namespace) if "_by_g_" in t), key=len)

    def lookups(self, group: int, columns: str = "k, n") -> int:
        """By a process that runs this one query."""
        query = f"EXPLAIN ANALYZE SELECT {columns} FROM t WHERE g = 'g{group}'"
        [step] = [row for row in self.sidekey.records("sql", query) if "by_g" in row["plan"]]
        assert "covered where hot" in step["plan"]
        return int(step["rows_fetched"])

    def covered(self) -> dict[str, str]:
        """The value of each entry that holds covered ones, by its key. Both are in hex."""
        cells = self.java.cells("scan", self.entries, "key=hex")
        found = {key: value for key, row in cells.items() for value in row.values()}
        return {key: value for key, value in found.items() if value[:2] == "00" != value}

    def covered_bytes(self) -> int:
        return sum(len(value) // 2 - 1 for value in self.covered().values())

    def assert_exact(self, condition: str) -> None:
        query = "SELECT k, n FROM t WHERE {} = 'g1' AND " + condition + " ORDER BY k"
        assert self.sidekey.rows(query.format("g")) == self.sidekey.rows(query.format("g || ''"))


@pytest.fixture(params=["client", "coprocessor"])
def hot(request: pytest.FixtureRequest, java: JavaClient, namespace: str) -> Hot:
    if request.param == "coprocessor":
        installed(namespace).close()
    sidekey: Sidekey = request.getfixturevalue("sidekey")
    fill: Fill = request.getfixturevalue("fill")
    fill(ROWS)
    sidekey.sql(f"{INDEX[:-1]}, maintenance = '{request.param}')")
    return Hot(sidekey, java, namespace)


@pytest.mark.hbase
def test_entries_gain_values_and_lose_them(hot: Hot, daemons: Daemons, namespace: str) -> None:
    sidekey, java, size = hot.sidekey, hot.java, ROWS // GROUPS
    refusal = sidekey.fails("sql", f"{INDEX[:-1].replace('by_g', 'i')}, maintenance = 'async')")
    assert "cover = 'hot' needs maintenance = 'coprocessor' or 'client'" in refusal
    assert hot.covered() == {} and hot.lookups(1) == size
    assert hot.lookups(2, "k") == 0

    daemon = daemons.start(sidekey)
    wait_until(lambda: hot.lookups(1) == 0)
    assert len(hot.covered()) == size
    wait_until(lambda: sidekey.index("by_g")["covered_bytes"] == hot.covered_bytes())
    assert "covering n = 1" in sidekey.ok("why", "t", key_of(1)).out

    # A write takes the values that it changes, and they come back.
    sidekey.sql(f"UPDATE t SET n = -1 WHERE k = '{key_of(1)}'")
    hot.assert_exact("n < 500")
    wait_until(lambda: hot.lookups(1) == 0)
    hot.assert_exact("n < 500")

    # With every entry in demand, the budget fills.
    connection = Connection(sidekey)

    def is_full() -> bool:
        connection("SELECT k, n FROM t WHERE g >= 'g'")
        return hot.covered_bytes() > BUDGET * 0.9

    wait_until(is_full)
    daemon.stop()
    assert hot.covered_bytes() <= BUDGET
    sidekey.ok("verify", "t", "--repair")

    key = f"hex:{min(hot.covered())}"
    [(_, column, time, value)] = map(str.split, java("get", hot.entries, key, "key=hex"))
    wrong = f"{value[:-2]}{int(value[-2:], 16) ^ 1:02x}"
    java("put", hot.entries, key, f"{column}=hex:{wrong}", f"time={int(time) + 1}")
    verified = sidekey.run("verify", "t")
    assert verified.status == 1 and "stale,by_g," in verified.out

    # The next daemon finds what the last one covered.
    daemons.start(sidekey, "--cool-after=0.2s")
    wait_until(lambda: not hot.covered())
    sidekey.ok("verify", "t")
    sidekey.sql("DROP INDEX by_g")
    assert not [table for table in java("tables", namespace) if "_by_g_" in table]


@pytest.mark.hbase
@pytest.mark.slow
def test_answers_stay_exact_while_entries_move(hot: Hot, daemons: Daemons) -> None:
    daemon = daemons.start(hot.sidekey, "--cool-after=1s")
    gained: set[str] = set()
    lost: set[str] = set()
    with Workload(hot.sidekey, ROWS, writers=3) as workload:

        def many_have_moved() -> bool:
            workload.advance(10)
            covered = hot.covered()
            gained.update(covered)
            lost.update(gained - set(covered))
            return len(lost) > ROWS // 2

        wait_until(many_have_moved)
        workload.kill_writers()
        hot.sidekey.ok("verify", "t")
    assert "failed" not in daemon.log()
