"""A search server that is guarded, busy, broken, or changed behind Sidekey's back."""

import base64
import json
import time
from pathlib import Path

import pytest

from daemons import Daemons
from harness import Sidekey, wait_until
from java_client import JavaClient
from search_server import (
    Answer,
    Proxy,
    Request,
    SearchServer,
    create_index,
    found,
    make_certificate,
)

pytestmark = pytest.mark.hbase

QUERY = "SELECT k FROM t WHERE name MATCH 'ann'"


@pytest.fixture
def people(sidekey: Sidekey) -> Sidekey:
    sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, name TEXT)")
    sidekey.sql("INSERT INTO t VALUES ('a', 'ann'), ('b', 'bob'), ('c', 'cy')")
    return sidekey


def findings(sidekey: Sidekey, status: int, *options: str) -> list[tuple[str, str]]:
    result = sidekey.run("verify", "t", "--format=json", *options)
    assert result.status == status, result
    return sorted((row["row_key"], row["verdict"]) for row in json.loads(result.out or "[]"))


def test_credentials_go_only_to_their_server(
    people: Sidekey,
    search: SearchServer,
    daemons: Daemons,
    java: JavaClient,
    namespace: str,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    secret = "hunter2"
    token = base64.b64encode(f"ann:{secret}".encode()).decode()
    certificate, config = make_certificate(tmp_path, "search"), tmp_path / "search.json"
    monkeypatch.setenv("SIDEKEY_SEARCH_CONFIG", str(config))

    def guard(request: Request) -> Answer:
        given = request.headers["Authorization"]
        if given in (f"Basic {token}", f"ApiKey {secret}"):
            return request.forward()
        return 401, {"error": {"type": "security_exception", "reason": f"refused {given}"}}

    with Proxy(search, certificate) as proxy, Proxy(search) as other:
        proxy.rule = guard
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, other.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        trusted = {"ca_file": str(certificate)}
        right = {**trusted, "user": "ann", "password": secret}
        for text, cause in [
            (json.dumps({}), "certificate"),
            (json.dumps({proxy.url: trusted}), "HTTP 401"),
            (json.dumps({proxy.url: {**trusted, "authorization": f"Bearer {secret}"}}), "HTTP 401"),
            (json.dumps({proxy.url: {**trusted, "pasword": secret}}), "and nothing else"),
            (f'{{"{proxy.url}": {{"password": {secret}}}}}', "line 1 is not valid JSON"),
        ]:
            config.write_text(text)
            message = people.fails("sql", create_index(proxy.url))
            assert cause in message and secret not in message, message
        assert not people.index("names")

        config.write_text(json.dumps({proxy.url + "/": right}))
        daemon = daemons.start(people)
        people.sql(create_index(proxy.url))
        rotated = tmp_path / "rotated"
        rotated.write_text(
            json.dumps({proxy.url: {**trusted, "authorization": f"ApiKey {secret}"}})
        )
        rotated.replace(config)
        people.sql("INSERT INTO t VALUES ('d', 'ann')")
        people.ok("wait", "t")
        assert found(people, "ann") == ["a", "d"]
        proxy.rule = lambda request: (307, other.url + request.path)
        assert "HTTP 307" in people.fails("sql", QUERY)
        proxy.rule = guard
        assert not other.requests

        other.rule = guard
        assert "HTTP 401" in people.fails("sql", create_index(other.url, name="elsewhere"))
        assert [request.headers["Authorization"] for request in other.requests] == [None]
        catalog = java("scan", f"{namespace}:sidekey_catalog", "as=string")
        shown = "".join([*catalog, people.ok("status").out, daemon.log()])
        assert proxy.url in shown and secret not in shown and token not in shown


@pytest.mark.slow
def test_a_client_certificate_and_a_proxy(
    people: Sidekey, search: SearchServer, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    own, client = make_certificate(tmp_path, "search"), make_certificate(tmp_path, "client")
    config = tmp_path / "search.json"
    monkeypatch.setenv("SIDEKEY_SEARCH_CONFIG", str(config))
    with Proxy(search, own, client) as strict, Proxy(search) as proxy:
        trusted = {"ca_file": str(own)}
        config.write_text(json.dumps({strict.url: trusted}))
        people.fails("--timeout=2", "sql", create_index(strict.url))
        assert not strict.requests

        shown = {**trusted, "certificate_file": str(client), "key_file": str(client)}
        config.write_text(json.dumps({strict.url: shown, search.url: {"proxy": proxy.url}}))
        for url, way in [(strict.url, strict), (search.url, proxy)]:
            people.sql(create_index(url))
            assert found(people, "ann") == ["a"] and "_search" in way.requests[-1].path
            people.sql("DROP INDEX names")


def test_a_busy_server_loses_nothing_and_a_partial_answer_is_none(
    people: Sidekey, search: SearchServer, daemons: Daemons
) -> None:
    seen: set[bytes] = set()
    held: list[Request] = []
    busy = {"type": "rejected_execution_exception", "reason": "the queue is full"}

    def be_busy(request: Request) -> Answer:
        """Takes eight items at most. Refuses each request once, and then some of its items."""
        if "_bulk" not in request.path:
            return request.forward()
        items = request.items()
        if len(items) > 8:
            return 413, None
        if request.body not in seen:
            seen.add(request.body)
            return 429, {"error": busy}
        held.append(Request(**vars(request)))
        request.body = b"".join(items[::2])
        results = [{"index": {"status": 429, "error": busy}}] * len(items)
        results[::2] = request.forward()[1]["items"]
        return 200, {"items": results}

    with Proxy(search) as proxy:
        proxy.rule = be_busy
        daemons.start(people)
        people.sql(create_index(proxy.url))
        search("PUT", "/sidekey*/_settings", {"gc_deletes": "1h"})  # however slow this test is
        many = [f"m{n:02}" for n in range(20)]
        people.sql(f"INSERT INTO t SELECT value, 'many' FROM json_each('{json.dumps(many)}')")
        people.sql("UPDATE t SET name = 'ann' WHERE k = 'b'; DELETE FROM t WHERE k = 'c'")
        people.ok("wait", "t")
        assert found(people, "many") == many

        # Every request comes again, late and in the wrong order.
        for request in reversed(held):
            request.forward()
        search("POST", "/_refresh")
        assert found(people, "ann") == ["a", "b"]
        assert findings(people, 0) == []

        # The first two answers lack their hits, and say so.
        damages = [{"timed_out": True}, {"_shards": {"total": 2, "successful": 1, "failed": 1}}]

        def answer_in_part(request: Request) -> Answer:
            status, answer = request.forward()
            if "_search" in request.path and damages:
                answer |= {"hits": {}, **damages.pop()}
            return status, answer

        proxy.rule = answer_in_part
        assert found(people, "ann") == ["a", "b"] and not damages
        proxy.rule = lambda request: (200, request.forward()[1] | {"timed_out": True})
        people.fails("--timeout=0.5", "sql", QUERY)
        proxy.rule = lambda _: (200, {})
        assert "not that of OpenSearch" in people.fails("sql", QUERY)


def test_verify_finds_what_the_server_lacks(
    people: Sidekey, search: SearchServer, daemons: Daemons
) -> None:
    daemon = daemons.start(people)
    people.sql(create_index(search.url, options=", analyzer = 'keyword'"))
    [name] = search.indexes()

    # One term may not be this long.
    people.sql("INSERT INTO t VALUES ('big', hex(zeroblob(20000))), ('d', 'dee')")
    people.ok("wait", "t")
    assert found(people, "dee") == ["d"]
    assert "refuses" in daemon.log()
    assert findings(people, 1, "--repair") == [("big", "missing")]
    people.sql("DELETE FROM t WHERE k = 'big'")

    document = search("GET", f"/{name}/_doc/{b'a'.hex()}")["_source"]
    search("PUT", f"/{name}/_doc/{b'x'.hex()}", document | {"sidekey-key": b"x".hex()})
    search("DELETE", f"/{name}/_doc/{b'b'.hex()}")
    search("POST", f"/{name}/_update/{b'c'.hex()}", {"doc": {"name": "other"}})
    faults = [("b", "missing"), ("c", "stale"), ("x", "orphan")]
    assert findings(people, 1) == faults
    assert findings(people, 1, "--since=1h") == faults[:2]
    why = people.run("why", "t", "c")
    assert why.status == 1 and "differs in column name" in why.out
    assert findings(people, 0, "--repair") == faults
    assert findings(people, 0) == []

    # A deletion alone would make the server create an index.
    search("DELETE", f"/{name}")
    assert "sidekey build names" in people.fails("sql", QUERY)
    people.sql("DELETE FROM t WHERE k = 'd'")
    wait_until(lambda: people.index("names")["state"] == "outdated")
    assert search.indexes() == []
    people.ok("verify", "t", "--repair")
    assert found(people, "ann") == ["a"]

    search.empty()
    assert findings(people, 0, "--repair") == [("", "not ready")]
    assert found(people, "ann") == ["a"]


@pytest.mark.slow
def test_a_server_that_is_away_for_a_minute_misses_nothing(
    people: Sidekey, search: SearchServer, daemons: Daemons, java: JavaClient, namespace: str
) -> None:
    daemons.start(people)
    people.sql(create_index(search.url))
    written: list[str] = []
    search.kill()
    try:
        assert "onnect" in people.fails("sql", create_index(search.url, name="second"))
        assert not people.index("second")
        end = time.monotonic() + 65
        while time.monotonic() < end:
            written.append(f"w{len(written):05}")
            java("put", f"{namespace}:t", written[-1], "d:name=late")
            time.sleep(0.1)
        assert "search server" in people.fails("--timeout=5", "wait", "t")
    finally:
        search.start()
    people.ok("--timeout=300", "wait", "t")
    assert found(people, "late") == written


@pytest.mark.slow
def test_a_closed_index_holds_writes_back_and_a_lost_server_holds_no_index(
    people: Sidekey, search: SearchServer, daemons: Daemons
) -> None:
    daemon = daemons.start(people)
    with Proxy(search) as proxy:
        people.sql(create_index(proxy.url))
        [name] = search.indexes()
        search("POST", f"/{name}/_close")
        people.sql("INSERT INTO t VALUES ('d', 'ann')")
        daemon.expect("index_closed_exception")
        assert "closed" in people.fails("sql", QUERY)
        search("POST", f"/{name}/_open")
        people.ok("--timeout=300", "wait", "t")
        assert found(people, "ann") == ["a", "d"]
    assert name in people.ok("sql", "DROP INDEX names").err
    assert not people.index("names")
