"""Builds on HBase, while other processes write and query."""

import os
import re
import signal
import time
from pathlib import Path

import pytest

from harness import Sidekey, finish, wait_until
from workload import Fill, Workload, key_of

pytestmark = pytest.mark.hbase

ROWS = 4000
INDEX = "CREATE INDEX by_g ON t (g) INCLUDE (n)"
QUERY = "SELECT k, n, g FROM t WHERE g = 'g7' ORDER BY k"


def rows_read(sidekey: Sidekey) -> int:
    """By the build's last checkpoint."""
    found = re.match(r"(\d+) rows read", sidekey.index("by_g").get("detail") or "")
    return int(found[1]) if found else 0


def check_ready(sidekey: Sidekey) -> None:
    assert sidekey.uses("by_g", QUERY)
    assert sidekey.ok("verify", "t").err.startswith("t is clean: ")


def is_running(process: int) -> bool:
    """A process that has ended has no command line, even if nothing has reaped it."""
    try:
        return bool(Path(f"/proc/{process}/cmdline").read_bytes())
    except OSError:
        return False


def test_a_build_keeps_to_its_rate_and_answers_stay_whole(sidekey: Sidekey, fill: Fill) -> None:
    fill(ROWS)
    with Workload(sidekey, ROWS) as workload:
        workload.advance()
        start = time.monotonic()
        build = sidekey.start("sql", "--rate=2000", INDEX)
        while build.poll() is None:
            assert rows_read(sidekey) <= 2000 * (time.monotonic() - start)
        assert finish(build).status == 0
        assert time.monotonic() - start > 2 * ROWS / 2000  # it reads every row twice
        workload.advance()
    check_ready(sidekey)


def test_a_killed_build_resumes_from_its_checkpoint(sidekey: Sidekey, fill: Fill) -> None:
    fill(ROWS)
    build = sidekey.start("sql", "--rate=500", INDEX)
    wait_until(lambda: rows_read(sidekey) >= 400)
    build.kill()
    build.wait()
    checkpoint = rows_read(sidekey)
    assert checkpoint < ROWS // 2 and not sidekey.uses("by_g", QUERY)

    # The four regions are read at once, so each has its first rows done and its last to do.
    for start in range(0, ROWS, ROWS // 4):
        for first in (start, start + ROWS // 4 - 2):
            sidekey.sql(
                f"""UPDATE t SET g = 'g7', n = -n WHERE k = '{key_of(first)}';
                    DELETE FROM t WHERE k = '{key_of(first + 1)}';
                    INSERT INTO t (k, g) VALUES ('{key_of(first)}+', 'g7')"""
            )
    scanned = sidekey.rows(QUERY)

    build = sidekey.start("build", "by_g", "--rate=2000")
    seen = []
    while build.poll() is None:
        seen.append(rows_read(sidekey))
    assert finish(build).err == "Index by_g is ready.\n"
    counts = [count for count in seen if count]
    assert min(counts) >= checkpoint and abs(max(counts) - ROWS) <= 8, "each row is read once"
    check_ready(sidekey)
    assert sidekey.rows(QUERY) == scanned


def test_a_build_is_cancelled_and_resumed(sidekey: Sidekey, fill: Fill) -> None:
    fill(ROWS)
    with Workload(sidekey, ROWS) as workload:
        build = sidekey.start("sql", "--rate=100", INDEX)
        wait_until(lambda: rows_read(sidekey))
        assert "sidekey build by_g" in sidekey.ok("build", "--cancel", "by_g").err
        cancelled = finish(build)
        assert cancelled.status == 2 and "cancelled" in cancelled.err
        index, checkpoint = sidekey.index("by_g"), rows_read(sidekey)
        assert index["state"] == "building" and index["detail"].endswith("cancelled")

        build = sidekey.start("build", "by_g", "--rate=100")
        wait_until(lambda: rows_read(sidekey) > checkpoint)
        build.send_signal(signal.SIGINT)
        assert finish(build).status == 2 and sidekey.index("by_g")["detail"].endswith("cancelled")

        sidekey.ok("build", "by_g")
        workload.advance()
    check_ready(sidekey)
    assert "is not being built" in sidekey.fails("build", "--cancel", "by_g")


def test_a_build_is_cancelled_before_it_reads_a_row(store: str) -> None:
    sidekey = Sidekey(re.sub(r"lease_ms=\d+", "lease_ms=8000", store))
    sidekey.ok("sql", "CREATE TABLE t (k TEXT PRIMARY KEY, g TEXT, n INT)")
    build = sidekey.start("sql", INDEX)
    wait_until(lambda: sidekey.index("by_g").get("detail") == "0 rows read")
    sidekey.ok("build", "--cancel", "by_g")
    assert "cancelled" in finish(build).err
    assert sidekey.index("by_g")["state"] == "building"
    sidekey.close()


def test_detached_builds(sidekey: Sidekey, fill: Fill, tmp_path: Path) -> None:
    fill(ROWS)
    log = tmp_path / ".sidekey_builds.log"
    with Workload(sidekey, ROWS) as workload:
        said = sidekey.ok("sql", "--detach", "--rate=20", "--timeout=45.5", INDEX).err
        assert str(log) in said and "sidekey build --cancel by_g" in said
        [builder] = map(int, re.findall(r"Process (\d+) ", said))
        assert os.getsid(builder) == builder
        assert b"--rate=20\0--timeout=45.500\0" in Path(f"/proc/{builder}/cmdline").read_bytes()
        sidekey.ok("build", "--cancel", "by_g")
        wait_until(lambda: not is_running(builder))
        assert re.search(rf"UTC \[{builder}\] sidekey: build by_g: .*cancelled", log.read_text())

        # These leave the cancelled index alone.
        more = "CREATE INDEX by_n ON t (n); create index by_pad on t (pad) -- and no semicolon"
        sidekey.sql(more, "--detach")
        wait_until(
            lambda: all(f"Index {i} is ready" in log.read_text() for i in ("by_n", "by_pad"))
        )
        assert sidekey.index("by_g")["detail"].endswith("cancelled")

        assert (
            "is building index by_g" in sidekey.ok("build", "by_g", "--detach", "--rate=4000").err
        )
        wait_until(lambda: "Index by_g is ready" in log.read_text())
        workload.advance()
    check_ready(sidekey)
    assert "in 3 indexes" in sidekey.ok("verify", "t").err


def test_a_detached_build_needs_its_log(
    sidekey: Sidekey, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    log = tmp_path / "logs" / "builds"
    monkeypatch.setenv("SIDEKEY_BUILD_LOG", str(log))
    result = sidekey.run(
        "sql", "--detach", "CREATE TABLE t (k INT PRIMARY KEY, g TEXT, n INT);" + INDEX
    )
    assert result.status == 2 and "index by_g was created, but is not built" in result.err
    assert f"cannot open the build log {log}" in result.err
    log.parent.mkdir()
    sidekey.sql(INDEX, "--detach")
    wait_until(lambda: "Index by_g is ready" in log.read_text())
    check_ready(sidekey)
