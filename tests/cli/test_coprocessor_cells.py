"""Other applications read exactly the cells that they wrote."""

import time

import pytest

from harness import Sidekey
from java_client import JavaClient
from oracle import Subject

pytestmark = pytest.mark.hbase

# The timestamps of these do not depend on a clock.
CLIENT_TIMED = """put a d:g=g1 d:n=long:1 v:s=s1 x:pad=p time=5
    put a d:g=g2 v:s=s2 time=4
    put a v:s=s3 time=5
    put a v:s=s0 time=9000000000000 ttl=5000
    delete a v:s versions=one time=4
    delete a family=x time=6
    batch | put b d:g=g1 time=7 | delete b time=7 | put b d:g=g2 time=8 wal=skip
    atomic | delete c d:g time=9 | put c d:g=g3 v:s=s1 time=8
    if d d:g | put d d:g=g1 time=3
    if d d:g | put d d:g=g2 time=4
    put e d:n=long:1 v:a=x time=9000000000000
    increment e d:n=2
    append e v:a=y
    delete a v:s versions=one"""


def test_a_table_holds_what_its_twin_without_the_coprocessor_does(
    coprocessed: Sidekey, java: JavaClient, namespace: str
) -> None:
    t, twin = Subject(coprocessed, java, namespace), f"{namespace}:twin"
    t.create("by_g", "by_s", "by_e")
    java("create", twin, "families=d,v,e,x", "v/versions=3", "e/ttl=3600")
    for write in CLIENT_TIMED.splitlines():
        command, *words = write.split()
        assert t.do(write) == java(command, twin, *words)
        assert t.do("scan raw") == java("scan", twin, "raw"), write
    t.check()

    t.verify("--repair")
    t.sidekey.sql("ALTER INDEX by_g REBUILD")
    assert t.do("scan raw") == java("scan", twin, "raw")

    # The server's clock stamps the rest: once for a write, and never ahead.
    for n in range(20):
        begun = time.time_ns() // 10**6
        t.do(f"put z d:g=g{n} d:n=long:{n} x:pad=p")
        ended = time.time_ns() // 10**6
        cells = [line.split() for line in t.do("get z as=string d:n=long")]
        assert {cell[1]: cell[3] for cell in cells} == {"d:g": f"g{n}", "d:n": str(n), "x:pad": "p"}
        [stamp] = {int(cell[2]) for cell in cells}
        assert begun <= stamp <= ended
    assert {line.split()[1] for line in t.do("scan raw from=z")} == {"d:g", "d:n", "x:pad"}
