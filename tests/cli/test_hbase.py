"""What the command does only on HBase: finding it, guarding it, and counting requests to it."""

import os
import re
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from harness import Sidekey, Terminal, finish, master_address, zookeeper_port
from java_client import JavaClient
from workload import GROUPS, Fill

pytestmark = pytest.mark.hbase

SOON = 30  # seconds: half of what retrying to the default timeout would take


def fails_soon(sidekey: Sidekey, *words: str) -> str:
    process = sidekey.start(*words)
    process.wait(SOON)
    result = finish(process)
    assert result.status == 2 and result.err.count("\n") == 1, result
    return result.err


@pytest.fixture
def own_socket() -> Iterator[socket.socket]:
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        yield own


@pytest.mark.parametrize("scheme", ["hbase+zk", "hbase+rpc"])
@pytest.mark.parametrize(("listens", "cause"), [(False, "refused"), (True, "did not answer")])
def test_an_unreachable_cluster(
    own_socket: socket.socket, scheme: str, listens: bool, cause: str
) -> None:
    if listens:
        own_socket.listen()
    address = f"127.0.0.1:{own_socket.getsockname()[1]}"
    message = fails_soon(Sidekey(f"{scheme}://{address}"), "status")
    assert address in message and cause in message, message


@pytest.mark.parametrize(
    ("scheme", "offset", "cause"),
    [("hbase+zk", 1, "is an HBase server, not ZooKeeper"), ("hbase+rpc", 0, "takes hbase+zk://")],
)
def test_the_port_of_another_service(scheme: str, offset: int, cause: str) -> None:
    address = f"127.0.0.1:{zookeeper_port() + offset}"
    message = fails_soon(Sidekey(f"{scheme}://{address}"), "status")
    assert address in message and cause in message, message


def test_every_kind_of_address_finds_the_cluster(sidekey: Sidekey, namespace: str) -> None:
    sidekey.sql("CREATE TABLE t (k INT PRIMARY KEY); INSERT INTO t VALUES (7)")
    site = Path(os.environ["SIDEKEY_TEST_CLUSTER"]) / "conf" / "hbase-site.xml"
    for address in (master_address(), site):
        assert Sidekey(f"{address}?namespace={namespace}").value("SELECT k FROM t") == "7"


def test_a_missing_table(sidekey: Sidekey, java: JavaClient, namespace: str) -> None:
    assert "no such table: t" in fails_soon(sidekey, "sql", "SELECT * FROM t")
    assert f"HBase has no table {namespace}:absent" in fails_soon(sidekey, "inspect", "absent")
    sidekey.sql("CREATE TABLE t (k INT PRIMARY KEY, v TEXT)")
    java("drop", f"{namespace}:t")
    for statement in ("SELECT * FROM t", "INSERT INTO t VALUES (1, 'a')"):
        assert f"{namespace}:t does not exist" in fails_soon(sidekey, "sql", statement)


def test_inspect_proposes_what_adopts_a_table(
    sidekey: Sidekey, java: JavaClient, namespace: str
) -> None:
    java("create", f"{namespace}:theirs")
    java("fill", f"{namespace}:theirs", "500")
    assert " 40 " in sidekey.ok("inspect", "theirs", "--rows", "40").out.splitlines()[0]
    proposal = sidekey.ok("inspect", f"{namespace}:theirs")
    assert "500 rows" in proposal.out and proposal.err == ""
    assert java("tables", namespace) == [f"{namespace}:theirs"]
    sidekey.ok("sql", stdin=proposal.out)
    assert sidekey.rows("SELECT count(*), sum(n) FROM theirs WHERE g = 'g7'") == [["5", "1035"]]


def test_an_index_needs_a_maintenance_mode(store: str, java: JavaClient, namespace: str) -> None:
    sidekey = Sidekey(store.replace("&maintenance=client", ""))
    sidekey.sql("CREATE TABLE t (k INT PRIMARY KEY, v TEXT)")
    tables = java("tables", namespace)
    assert "WITH (maintenance = 'client')" in sidekey.fails("sql", "CREATE INDEX i ON t (v)")
    assert not sidekey.index("i") and java("tables", namespace) == tables
    created = sidekey.ok("sql", "CREATE INDEX i ON t (v) WITH (maintenance = 'client')")
    assert "misses whatever other clients" in created.err
    assert sidekey.index("i")["state"] == "ready"


def test_a_full_scan_stops_and_suggests_its_index(sidekey: Sidekey, fill: Fill) -> None:
    rows = 101000
    fill(rows)
    query, answer = "SELECT count(*) AS n FROM t WHERE g = 'g7'", f"n\n{rows // GROUPS}\n"
    message = sidekey.fails("sql", query)
    assert "after 100000 rows" in message.replace(",", "") and "--allow-scan" in message
    assert sidekey.sql(query, "--allow-scan") == answer
    assert sidekey.value("SELECT count(*) FROM t WHERE k > 'r'") == str(rows)
    assert "--allow-scan" in sidekey.fails("sql", "DELETE FROM t WHERE g = 'g7'")

    prompt = Terminal(sidekey, "sql")
    for switch, shown in (("on", "(1 row)"), ("off", "Error: stopped a full scan")):
        prompt.expect("sidekey> ")
        prompt.type(f".allow-scan {switch}\n")
        prompt.expect("sidekey> ")
        prompt.type(f"{query};\n")
        prompt.expect(shown)
    prompt.expect("sidekey> ")
    prompt.type(".quit\n")
    assert prompt.end().status == 0

    [suggestion] = re.findall("CREATE INDEX .*;", message)
    index = suggestion.split()[2]
    sidekey.sql(suggestion, "--detach", "--rate=1000")
    assert f"Index {index} would serve it, but is not ready" in sidekey.fails("sql", query)
    assert sidekey.sql(query, "--allow-scan") == answer
    sidekey.ok("build", index)
    assert sidekey.uses(index, query) and sidekey.sql(query) == answer

    assert "without --allow-scan" in sidekey.ok("why", "t", "r000000007").err
    assert "Note" not in sidekey.ok("why", "t", "r000000007", "--allow-scan").err
    assert "--allow-scan searches the whole table" in sidekey.ok("why", "t", "g = 'g7'").err
    assert "--allow-scan" not in sidekey.ok("why", "t", "g = 'g7'", "--allow-scan").err


def test_what_queries_cost(sidekey: Sidekey, fill: Fill, java: JavaClient, namespace: str) -> None:
    def analyze(query: str) -> dict[str, Any]:
        return sidekey.records("sql", f"EXPLAIN ANALYZE {query}")[0]

    fill(20 * GROUPS * 8)
    sidekey.sql(
        """CREATE INDEX by_g ON t (g) WITH (buckets = 1, regions = 1);
           CREATE INDEX by_n ON t (n) WITH (buckets = 4, regions = 4);
           UPDATE t SET g = 'spread' WHERE n % 400 = 0"""
    )
    servers = len({region.split()[2] for region in java("regions", f"{namespace}:t")})
    for query, requests, fetched in (
        ("SELECT k FROM t WHERE g = 'g7' LIMIT 20", 1, 0),
        ("SELECT k FROM t WHERE n > 100 ORDER BY n LIMIT 20", 4, 0),
        ("SELECT * FROM t WHERE g = 'spread' LIMIT 20", 1 + servers, 20),
    ):
        cost = analyze(query)
        assert (cost["rows"], cost["requests"], cost["rows_fetched"]) == (20, requests, fetched), (
            cost
        )

    long = analyze("SELECT * FROM t WHERE g >= 'g' AND g < 'h'")
    assert "with row lookups" in long["plan"] and long["rows_fetched"] == long["rows"] == 7980
    assert 7980 / 1024 < long["requests"] < 7980 / 32


def test_writes_fail_whole_while_an_index_is_disabled(
    sidekey: Sidekey, java: JavaClient, namespace: str
) -> None:
    sidekey.sql(
        """CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT); CREATE INDEX i ON t (v);
           INSERT INTO t VALUES ('a', 'old')"""
    )
    before, index_table = java("scan", f"{namespace}:t"), java.index_table(namespace, "i")
    java("disable", index_table)
    for statement in (
        "UPDATE t SET v = 'new' WHERE k = 'a'",
        "INSERT INTO t VALUES ('b', 'new')",
        "DELETE FROM t WHERE k = 'a'",
    ):
        message = fails_soon(sidekey, "--timeout=1", "sql", statement)
        assert index_table in message and "disabled" in message, message
    assert java("scan", f"{namespace}:t") == before

    java("enable", index_table)
    sidekey.sql("UPDATE t SET v = 'new' WHERE k = 'a'")
    assert sidekey.value("SELECT k FROM t WHERE v = 'new'") == "a"
    assert "disabled" in sidekey.index("i")["detail"]
    outdated = sidekey.run("verify", "t")
    assert outdated.status == 1 and outdated.err.startswith("t has 1 outdated index: ")
    assert sidekey.ok("verify", "t", "--repair").err.endswith("Repaired 1 fault.\n")
    assert sidekey.uses("i", "SELECT k FROM t WHERE v = 'new'")
