"""What a local index is to HBase, to its operator and to other applications."""

import pytest

from daemons import Daemons
from harness import Sidekey, wait_until
from java_client import JavaClient
from workload import Connection

pytestmark = pytest.mark.hbase

RESTRICTION = "hbase.regionserver.region.split_restriction"
COLUMNS = "k TEXT PRIMARY KEY, u TEXT FROM KEY split('_', 0), v TEXT, w TEXT"
CREATE = "CREATE LOCAL INDEX by_v ON t (u, v)"


class Site:
    """Table t, which Java created, with keys such as ann_1."""

    def __init__(self, sidekey: Sidekey, java: JavaClient, namespace: str) -> None:
        self.sidekey, self.java, self.table = sidekey, java, f"{namespace}:t"

    def do(self, line: str) -> list[str]:
        command, *words = line.split()
        return self.java(command, self.table, *words)

    def adopt(self, *settings: str) -> None:
        self.java("create", self.table, *settings)
        self.do("batch | put ann_1 d:v=x d:w=1 | put ann_2 d:v=y d:w=2 | put bob_1 d:v=x d:w=3")
        self.sidekey.sql(f"CREATE TABLE t ({COLUMNS})")

    def family(self) -> str:
        [name] = [line.split()[1] for line in self.do("describe") if "sidekey.guest" in line]
        return name

    def keys(self, *options: str) -> list[str]:
        return list(self.java.cells("scan", self.table, *options))

    def found(self, user: str, value: str = "x") -> list[str]:
        query = f"SELECT k, w FROM t WHERE u = '{user}' AND v = '{value}'"
        assert self.sidekey.uses("by_v", query)
        return sorted(key for key, _ in self.sidekey.rows(query))

    def verify(self) -> None:
        assert "t is clean" in self.sidekey.ok("verify", "t").err


@pytest.fixture
def site(coprocessed: Sidekey, java: JavaClient, namespace: str) -> Site:
    return Site(coprocessed, java, namespace)


def entry_key(user: str, value: str, row: str) -> str:
    return f"{user}_\\x01{user}\\x00\\x01{value}\\x00{row}"


def test_entries_are_hidden_and_leave_no_trace(site: Site) -> None:
    site.adopt("splits=ann0", "family.REPLICATION_SCOPE=1", "compression=GZ")
    before = site.do("describe")
    site.sidekey.sql(CREATE)
    family, described = site.family(), site.do("describe")
    assert f"table {RESTRICTION}.delimiter _" in described
    assert f"family {family} REPLICATION_SCOPE 0" in described
    assert f"family {family} COMPRESSION GZ" in described
    assert len(site.java("tables", site.table.split(":")[0])) == 2  # with the catalog

    site.do("put ann_3 d:v=x d:w=4")
    rows = ["ann_1", "ann_2", "ann_3", "bob_1"]
    assert site.keys() == site.keys("raw") == rows
    assert site.do("count") == ["4"] and site.sidekey.count("t") == 4
    entry = entry_key("ann", "x", "ann_3")
    assert not site.do(f"get {entry}")
    site.do(f"delete {entry}")

    connection = Connection(site.sidekey)
    for limit in ("", "LIMIT 20"):
        query = f"SELECT k, w FROM t WHERE u = 'ann' AND v = 'x' {limit}"
        assert connection(query) == [{"k": "ann_1", "w": "1"}, {"k": "ann_3", "w": "4"}]
        read = connection(f"EXPLAIN ANALYZE {query}")[0]
        assert (read["requests"], read["rows_fetched"]) == (1, 2), read

    # The key `ann` has no separator, and so lies in another region than its entry.
    site.do("put ann d:v=x")
    assert site.found("ann") == ["ann", "ann_1", "ann_3"]
    site.do("put ann d:v=y")
    assert site.found("ann", "y") == ["ann", "ann_2"]
    site.do("delete ann")
    site.verify()

    site.do(f"delete {entry} {family}: time=4000000000000")
    assert site.found("ann") == ["ann_1"]
    assert "missing" in site.sidekey.run("why", "t", "ann_3").out
    assert site.sidekey.run("verify", "t").status == 1

    site.sidekey.sql("DROP INDEX by_v")
    assert site.do("describe") == before
    assert site.keys() == rows


def test_regions_that_part_a_user_are_named(site: Site) -> None:
    site.adopt("splits=ann_,ann_2,bob_1,carl")
    before = site.do("describe")
    refusal = site.sidekey.fails("sql", CREATE)
    assert "all rows of one u in one region" in refusal
    assert "starts at 'ann_2', which goes on past the separator, and 1 more" in refusal
    assert site.do("describe") == before and not site.sidekey.index("by_v")


def test_it_needs_the_coprocessor(sidekey: Sidekey) -> None:
    assert "run sidekey install" in sidekey.fails("sql", f"CREATE TABLE t ({COLUMNS}); {CREATE}")


@pytest.mark.slow
def test_the_operators_own_split_restriction(site: Site) -> None:
    site.adopt(f"table.{RESTRICTION}.type=KeyPrefix", f"table.{RESTRICTION}.prefix_length=5")
    assert "(KeyPrefix) would part rows" in site.sidekey.fails("sql", CREATE)
    assert not site.sidekey.index("by_v")
    site.do(f"alter table.{RESTRICTION}.type=DelimitedKeyPrefix table.{RESTRICTION}.delimiter=_")
    site.sidekey.sql(f"{CREATE}; DROP INDEX by_v")
    assert f"table {RESTRICTION}.delimiter _" in site.do("describe")


@pytest.mark.slow
def test_altering_it_leaves_the_other_families_alone(site: Site) -> None:
    site.adopt()
    site.sidekey.sql(f"{CREATE}; ALTER INDEX by_v SET (block_encoding = 'FAST_DIFF')")
    changed = [line for line in site.do("describe") if "FAST_DIFF" in line]
    assert changed == [f"family {site.family()} DATA_BLOCK_ENCODING FAST_DIFF"]
    assert "takes no memstore" in site.sidekey.fails(
        "sql", "ALTER INDEX by_v SET (memstore = '8MB')"
    )
    assert site.found("ann") == ["ann_1"]


@pytest.mark.slow
def test_a_split_within_a_user_costs_only_time(site: Site) -> None:
    site.adopt()
    site.sidekey.sql(CREATE)
    site.do(f"alter table.{RESTRICTION}.type=None")
    site.do("split ann_2")
    site.do("batch | put ann_1 d:v=y | put ann_2 d:v=x | put ann_3 d:v=x")
    assert site.found("ann") == ["ann_2", "ann_3"]
    site.do("merge ann_1")
    site.do("put ann_2 d:v=y")
    assert site.found("ann", "y") == ["ann_1", "ann_2"]
    site.verify()


@pytest.mark.slow
def test_repair_brings_back_an_entry_and_takes_an_orphan(site: Site) -> None:
    site.adopt()
    site.sidekey.sql(CREATE)
    family = site.family()
    site.do(f"delete {entry_key('ann', 'x', 'ann_1')} {family}:")
    site.do(f"put {entry_key('bob', 'x', 'bob_9')} {family}:=\\x00")
    assert "orphan" in site.sidekey.run("verify", "t", "--since", "1h").out
    faults = site.sidekey.run("verify", "t", "--repair").out
    assert "missing" in faults and "orphan" in faults
    site.verify()
    assert site.found("ann") == ["ann_1"]
    assert site.sidekey.rows("SELECT k FROM t WHERE u = 'bob' AND v = 'x'") == [["bob_1"]]


@pytest.mark.slow
def test_the_daemon_repairs_it_by_its_schedule(site: Site, daemons: Daemons) -> None:
    site.adopt("splits=bob_")
    site.sidekey.sql(CREATE)
    site.do(f"delete {entry_key('ann', 'x', 'ann_1')} {site.family()}:")
    site.do(f"put {entry_key('bob', 'x', 'bob_9')} {site.family()}:=\\x00")
    daemon = daemons.start(site.sidekey, "--window=always")
    daemon.expect("The full verify of index by_v checked 3 rows")
    assert daemon.log().count("Repairing") == 2
    site.verify()


@pytest.mark.slow
def test_losing_its_family_stops_no_write(site: Site) -> None:
    site.adopt()
    site.sidekey.sql(CREATE)
    site.do(f"drop_family {site.family()}")
    site.do("put ann_3 d:v=x")
    assert site.sidekey.index("by_v")["state"] == "outdated"
    site.sidekey.ok("build", "by_v")
    assert site.found("ann") == ["ann_1", "ann_3"]


@pytest.mark.slow
def test_entries_outlive_rows_that_expire(site: Site) -> None:
    site.adopt("ttl=3600")
    site.sidekey.sql(CREATE)
    assert f"family {site.family()} TTL {3600 + 3 * 86400}" in site.do("describe")
    site.do("batch | put ann_3 d:v=x | put ann_2 d:v=x ttl=1")
    wait_until(lambda: site.found("ann", "y") == ["ann_2"])
    assert site.found("ann") == ["ann_1", "ann_3"]
    site.verify()


@pytest.mark.slow
def test_rows_too_large_for_one_answer_are_fetched(site: Site) -> None:
    site.adopt()
    site.sidekey.sql(
        f"""{CREATE};
            WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
            INSERT INTO t (k, v, w)
            SELECT 'big_' || i, 'v' || (i % 7), printf('%.*c', iif(i < 9, 1000000, 5), 'w') FROM n"""
    )
    query = "SELECT count(*), sum(length(w)) FROM t WHERE u = 'big' AND v >= 'v'"
    assert site.sidekey.uses("by_v", query)
    assert site.sidekey.rows(query) == [["3000", str(8 * 1000000 + 2992 * 5)]]


@pytest.mark.slow
def test_truncation_restores_clones_and_uninstalling(site: Site) -> None:
    site.adopt()
    before, clone = site.do("describe"), f"{site.table}_clone"
    site.do("snapshot bare")
    site.sidekey.sql(CREATE)
    site.do("snapshot indexed")
    site.do(f"clone indexed {clone}")
    assert site.java("count", clone) == ["3"]

    for upheaval, left in (
        ("truncate", []),
        ("restore indexed", ["ann_1"]),
        ("restore bare", ["ann_1"]),
    ):
        site.do(upheaval)
        wait_until(lambda: site.sidekey.index("by_v")["state"] == "outdated")
        site.do("put ann_5 d:v=x")
        site.sidekey.ok("build", "by_v")
        assert site.found("ann") == [*left, "ann_5"]
        site.family()  # there is only one
        site.verify()

    site.sidekey.ok("uninstall")
    assert site.do("describe") == site.java("describe", clone) == before
    assert site.do("count") == ["4"] and site.java("count", clone) == ["3"]
