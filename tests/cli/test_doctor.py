"""sidekey doctor on stores without security, and settings of security that are refused."""

import json
import os
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from harness import ON_HBASE, Sidekey
from secured import Settings, write_site

LATE_CLOCK = """
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME) now->tv_sec -= 3600;
    return result;
}
"""


def failures(sidekey: Sidekey, **variables: str) -> dict[str, dict[str, Any]]:
    """By the name of the check. There must be some, each with a fix."""
    result = sidekey.run("doctor", "--format=json", env=os.environ | variables)
    assert result.status == 1, result
    failed = {row["check"]: row for row in json.loads(result.out) if row["result"] == "failed"}
    assert failed and all(row["fix"] for row in failed.values())
    return failed


@pytest.fixture
def closed_port() -> Iterator[int]:
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


def test_a_sound_store(sidekey: Sidekey) -> None:
    sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY)")
    checks = {row["check"] for row in sidekey.records("doctor")}
    assert checks >= {"connection", "file system"}
    if ON_HBASE:
        assert checks >= {"zookeeper", "master", "region server", "version", "clock", "rights"}


@pytest.mark.embedded
def test_a_store_that_is_not_there(sidekey: Sidekey, closed_port: int) -> None:
    assert set(failures(sidekey)) == {"connection"} and not Path(str(sidekey.store)).exists()
    assert set(failures(Sidekey("hbase+zk://"))) == {"settings"}
    away = Sidekey(f"hbase+zk://127.0.0.1:{closed_port}")
    assert "Connection refused" in failures(away)["zookeeper"]["detail"]
    assert "\n  Fix: check that it runs" in away.run("doctor", "--format=table").err
    assert "no store given" in Sidekey(None).fails("doctor")


@pytest.mark.hbase
def test_a_wrong_clock_and_a_missing_folder(sidekey: Sidekey, tmp_path: Path) -> None:
    shim = tmp_path / "late_clock.so"
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-o", str(shim), "-"]
    subprocess.run(command, input=LATE_CLOCK, text=True, check=True)
    failed = failures(
        sidekey,
        LD_PRELOAD=str(shim),
        ASAN_OPTIONS="verify_asan_link_order=0",
        TMPDIR=str(tmp_path / "missing"),
    )
    assert set(failed) == {"clock", "file system"}
    assert "ahead of ours" in failed["clock"]["detail"] and "TMPDIR" in failed["file system"]["fix"]


TLS: Settings = {"hbase.client.netty.tls.enabled": "true"}
KERBEROS: Settings = {
    "hbase.security.authentication": "kerberos",
    "hbase.master.kerberos.principal": "hbase/_HOST@TEST.LOCAL",
    "hbase.regionserver.kerberos.principal": "hbase/_HOST@TEST.LOCAL",
}
REFUSED: dict[str, Settings] = {
    "takes only simple or kerberos": {"hbase.security.authentication": "kerberso"},
    "takes only false or true": {"hbase.client.netty.tls.enabled": "yes"},
    "does not support TLS to ZooKeeper": {"hbase.zookeeper.property.client.secure": "true"},
    "authentication, integrity or privacy": KERBEROS | {"hbase.rpc.protection": "privacy,secrecy"},
    "must be SERVICE/HOST@REALM": KERBEROS | {"hbase.master.kerberos.principal": "hbase@A"},
    "must be named together": KERBEROS | {"hbase.client.keytab.principal": "alice"},
    "does not support OCSP": TLS | {"hbase.rpc.tls.ocsp": "true"},
    "takes only JKS, PKCS12 or PEM": TLS | {"hbase.rpc.tls.keystore.type": "BCFKS"},
    "names none that OpenSSL has": TLS | {"hbase.rpc.tls.ciphersuites": "TLS_ROT13"},
    "trust store /dev/null: it is damaged": TLS
    | {"hbase.rpc.tls.truststore.location": "/dev/null"},
}


@pytest.mark.embedded
def test_settings_that_cannot_be_honoured_are_refused(tmp_path: Path, closed_port: int) -> None:
    quorum = f"127.0.0.1:{closed_port}"
    for cause, settings in REFUSED.items():
        site = write_site(
            tmp_path / "hbase-site.xml", settings | {"hbase.zookeeper.quorum": quorum}
        )
        assert cause in Sidekey(site).fails("status")
    plain = Sidekey(f"hbase+zk://{quorum}?keytab=mine")
    assert "only with an hbase-site.xml that asks for Kerberos" in plain.fails("status")
