"""`sidekey serve --publish` and `--consume`, with a real broker between them."""

import base64
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from broker import PARTITIONS, Broker
from daemons import Daemon, Daemons
from followed import Churn, Followed
from harness import Sidekey, wait_until
from java_client import JavaClient

pytestmark = pytest.mark.hbase

Start = Callable[..., Daemon]


@pytest.fixture(scope="module")
def broker(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Broker]:
    with Broker(tmp_path_factory.mktemp("broker")) as broker:
        broker.start()
        yield broker


@pytest.fixture
def start(
    sidekey: Sidekey, daemons: Daemons, broker: Broker, namespace: str, tmp_path: Path
) -> Start:
    """Starts a daemon in a role, on a topic that is named as the namespace."""
    settings = tmp_path / "hasty.properties"
    settings.write_text("session.timeout.ms=3000\nheartbeat.interval.ms=300\n")

    def start(role: str, *options: str) -> Daemon:
        kafka = ["--brokers", broker.address, "--kafka-settings", str(settings)]
        return daemons.start(sidekey, f"--{role}", namespace, *kafka, *options)

    return start


def b64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def cell(kind: str, stamp: int, qualifier: bytes, **more: Any) -> dict[str, Any]:
    return {"type": kind, "timestamp": stamp, "family": "ZA==", "qualifier": b64(qualifier), **more}


def test_the_topic_holds_changes_as_documented_and_is_a_buffer(
    sidekey: Sidekey, java: JavaClient, namespace: str, broker: Broker, start: Start
) -> None:
    publisher = start("publish")
    t = Followed(sidekey, java, namespace)

    def changes(row: bytes, count: int) -> list[dict[str, Any]]:
        """By sequence, since a change may be published twice."""
        found: dict[int, dict[str, Any]] = {}

        def have_come() -> bool:
            found.update({m["sequence"]: m for _, key, m in broker.read(namespace) if key == row})
            return len(found) >= count

        wait_until(have_come)
        return list(found.values())

    t.do(r"put a\xFF d:g=\x00\x22 d:pad= time=1")
    t.do(r"delete a\xFF d:pad time=2")
    t.do(r"delete a\xFF time=3")
    t.do(f"put long d:g=g1 d:pad={'x' * 70000} time=4")
    put, column, row = changes(b"a\xff", 3)
    assert put.pop("sequence") < column["sequence"] < row["sequence"] and put.pop("time") > 1e12
    cells = [cell("put", 1, b"g", value=b64(b'\0"')), cell("put", 1, b"pad", value="")]
    common = {"format": 1, "kind": "change", "table": t.table, "row": b64(b"a\xff")}
    assert put == common | {"cells": cells}
    assert column["cells"] == [cell("delete_column", 2, b"pad")]
    assert row["cells"] == [cell("delete_family", 3, b"")]
    assert changes(b"long", 1)[0]["cells"][1] == cell("put", 4, b"pad", value_size=70000)

    publisher.stop()
    start("publish", "--values=no")
    t.do("put discreet d:g=secret time=5")
    assert changes(b"discreet", 1)[0]["cells"] == [cell("put", 5, b"g", value_size=6)]

    assert t.keys("g1") == [] and sidekey.run("wait", "t", "--timeout=1").status == 2
    start("consume")
    assert t.check() == 2
    beacons = [
        (p, key, m["partitions"]) for p, key, m in broker.read(namespace) if "partitions" in m
    ]
    assert set(beacons) == {(partition, b"", PARTITIONS) for partition in range(PARTITIONS)}


def test_no_offset_passes_a_change_that_is_not_indexed(
    sidekey: Sidekey, java: JavaClient, namespace: str, broker: Broker, start: Start
) -> None:
    """Rows written with wal=skip are indexed only through the messages written here."""
    start("publish")
    consumer = start("consume")
    t = Followed(sidekey, java, namespace)
    t.do("batch " + " ".join(f"| put {key} d:g=hidden wal=skip" for key in "abc"))

    def hint(row: bytes, **more: Any) -> bytes:
        return json.dumps({"format": 1, "table": t.table, "row": b64(row), **more}).encode()

    messages = [
        hint(b"a", cells=[cell("put", 1, b"g", value=b64(b"forged"))]),
        b"\xff not JSON",
        b"[1, 2]",
        hint(b"", cells=[]),
        hint(b"b", format=2, cells="as a later version has them"),
        hint(b"c", cells=[{"family": 7}]),
    ]
    with t.refusing():
        broker.write(namespace, 0, *messages)
        consumer.expect("Edits have not reached the indexes yet")
        consumer.stop()
    consumer.start()
    assert t.check() == 3 and t.keys("forged") == []
    for cause in ("it is not JSON", "it names no table", "it names no row"):
        consumer.expect(rf"Passed over offset \d+ of partition 0 of topic {namespace}: {cause}")


@pytest.mark.slow
def test_the_daemons_and_the_broker_die_while_regions_move(
    sidekey: Sidekey, java: JavaClient, namespace: str, broker: Broker, start: Start
) -> None:
    publisher, first, second = start("publish"), start("consume"), start("consume")
    second.expect(f"Consuming {PARTITIONS // 2} partitions")
    t = Followed(sidekey, java, namespace)
    with Churn(t) as churn:
        t.wait()
        t.do("move")
        first.kill()
        churn.advance()
        publisher.kill()
        churn.advance()
        publisher.start()
        first.start(wait=False)
        churn.advance()
        broker.kill()
        t.do("move")
        churn.advance()
        publisher.kill()  # with changes that the broker never had
        publisher.start()
        broker.start()
        churn.advance()
    assert t.check()


@pytest.mark.slow
def test_changes_that_retention_dropped_make_the_index_outdated(
    sidekey: Sidekey, java: JavaClient, namespace: str, daemons: Daemons, tmp_path: Path
) -> None:
    hasty = "retention.ms=15000", "retention.check.interval.ms=200", "initial.task.delay.ms=0"
    with Broker(tmp_path / "broker", *(f"log.{setting}" for setting in hasty)) as broker:
        broker.start()
        publisher = daemons.start(sidekey, "--publish", "brief", "--brokers", broker.address)
        consumer = daemons.start(sidekey, "--consume", "brief", "--brokers", broker.address)
        t = Followed(sidekey, java, namespace)
        t.check()
        consumer.stop()
        t.do("put lost d:g=g1")
        wait_until(lambda: b64(b"lost") in str(broker.read("brief")))
        publisher.stop()
        wait_until(lambda: not broker.read("brief"))

        publisher.start()
        consumer.start()
        sidekey.ok("wait", "t")
        assert sidekey.index("by_g")["state"] == "outdated"
        assert "changes were lost" in consumer.log()
        sidekey.ok("build", "by_g")
        assert t.check() == 1
        consumer.stop()
        publisher.stop()


def test_secrets_come_from_a_file_and_stay_out_of_the_log(
    sidekey: Sidekey, namespace: str, broker: Broker, daemons: Daemons, tmp_path: Path
) -> None:
    def serve(password: str) -> Daemon:
        settings = tmp_path / password
        settings.write_text(
            f"""# Both roles read this.
                bootstrap.servers = {broker.sasl_address}
                security.protocol = SASL_PLAINTEXT

                sasl.mechanism = PLAIN
                sasl.username = sidekey
                sasl.password = {password}"""
        )
        roles = "--publish", namespace, "--consume", namespace
        return daemons.start(sidekey, *roles, "--kafka-settings", settings)

    refused, admitted = serve("open=barley"), serve("open=sesame")
    refused.expect("Authentication failed")
    admitted.expect(f"Consuming {PARTITIONS} partitions")
    assert "open=" not in refused.log() + admitted.log()


@pytest.mark.parametrize(
    ("topic", "text", "cause"),
    [
        ("t", "", "no brokers given"),
        ("t", "\nhunter2", "line 2: expected KEY=VALUE"),
        ("t", "no.such=hunter2", 'No such configuration property: "no.such"'),
        ("t", "acks=1", "acks cannot be set"),
        ("t", "auto.offset.reset=latest", "auto.offset.reset cannot be set"),
        ("^.*", "", "is not a topic"),
    ],
)
def test_bad_settings_are_named(
    sidekey: Sidekey, tmp_path: Path, topic: str, text: str, cause: str
) -> None:
    (tmp_path / "settings").write_text(text)
    for role in ("--publish", "--consume"):
        said = sidekey.fails("serve", role, topic, "--kafka-settings", tmp_path / "settings")
        assert cause in said and "hunter2" not in said
