"""Crashes, full disks, and several processes on one store."""

import json
import random
import re
import resource
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

from harness import ON_HBASE, Sidekey, Word, finish, send, wait_until

TABLE = "CREATE TABLE t (k BIGINT PRIMARY KEY, grp INT, n INT, pad TEXT);"
INDEX = "CREATE INDEX by_grp ON t (grp, n DESC) INCLUDE (pad);"
BUILT_ROWS = 5000 if ON_HBASE else 200000


def write_rows(path: Path, count: int, padding: int, shift: int = 0) -> Path:
    """Keys come in no order. A row's values follow from its key and `shift`."""
    keys = list(range(count))
    random.Random(count).shuffle(keys)
    with path.open("w") as out:
        out.write("k,grp,n,pad\n")
        out.writelines(f"{k},{(k + shift) % 97},{k + shift},{k:0{padding}}\n" for k in keys)
    return path


def check_sound(sidekey: Sidekey) -> None:
    """The store opens and verifies, each row is whole, and the index answers like a scan."""
    assert "is clean" in sidekey.ok("verify", "t").err
    torn = "(grp = n % 97 AND CAST(pad AS INTEGER) = k) IS NOT TRUE"
    assert sidekey.value(f"SELECT count(*) FROM t WHERE {torn}") == "0"
    query = "SELECT k, n FROM t WHERE {} IN (3, 96) ORDER BY n DESC, k"
    assert sidekey.rows(query.format("grp")) == sidekey.rows(query.format("grp + 0"))


def uses_index(sidekey: Sidekey) -> bool:
    return "by_grp" in sidekey.sql("EXPLAIN SELECT k FROM t WHERE grp = 3")


def timed(sidekey: Sidekey, *words: Word) -> float:
    start = time.monotonic()
    sidekey.ok(*words)
    return time.monotonic() - start


def kill_after(sidekey: Sidekey, seconds: float, *words: Word) -> bool:
    """Returns whether the run was cut short."""
    process = sidekey.start(*words)
    time.sleep(seconds)
    process.kill()
    result = finish(process)
    assert result.status in (0, -signal.SIGKILL), result.err
    return result.status != 0


def moments(seed: int, duration: float, count: int) -> list[float]:
    """One seeded moment in each of `count` equal parts of a run."""
    rng = random.Random(seed)
    return [duration * (part + rng.random()) / count for part in range(count)]


def test_kill_during_loads(sidekey: Sidekey, tmp_path: Path) -> None:
    rows = 3000 if ON_HBASE else 150000
    files = [write_rows(tmp_path / f"{shift}.csv", rows, 10, shift) for shift in (0, 1)]
    sidekey.sql(TABLE + INDEX)
    duration = timed(sidekey, "load", "t", files[0])
    killed = 0
    for turn, moment in enumerate(moments(1, duration, 6)):
        if turn % 2 == 0:
            sidekey.sql("DROP TABLE t;" + TABLE + INDEX)
        killed += kill_after(sidekey, moment, "load", "t", files[turn % 2], "--replace")
        check_sound(sidekey)
    assert killed and uses_index(sidekey)


def test_kill_during_builds(sidekey: Sidekey, tmp_path: Path) -> None:
    sidekey.sql(TABLE)
    sidekey.ok("load", "t", write_rows(tmp_path / "t.csv", BUILT_ROWS, 40))
    duration = timed(sidekey, "sql", INDEX)
    killed = 0
    for moment in moments(2, duration, 5):
        sidekey.sql("DROP INDEX IF EXISTS by_grp")
        killed += kill_after(sidekey, moment, "sql", INDEX)
        check_sound(sidekey)
    assert killed


WIDE_ROWS = 100000
AIMS = 20  # a kill comes too late if the run ends before another process has seen its stage


@pytest.fixture(scope="module")
def wide_file(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """One batch, with 130 MB of rows and as much of entries: too much for one transaction."""
    path = write_rows(tmp_path_factory.mktemp("wide") / "t.csv", WIDE_ROWS, 1300)
    yield path
    path.unlink()


def kill_when(sidekey: Sidekey, seed: int, reached: Callable[[], object], *words: Word) -> None:
    """Kills a run at a seeded moment just after another process sees it reach a stage."""
    process = sidekey.start(*words)
    wait_until(lambda: process.poll() is not None or reached())
    time.sleep(random.Random(seed).random() / 100)
    process.kill()
    assert finish(process).status in (0, -signal.SIGKILL)


def index_status(sidekey: Sidekey) -> dict[str, Any]:
    last: dict[str, Any] = json.loads(sidekey.ok("status", "t", "--format=json").out)[-1]
    return last


@pytest.mark.embedded
@pytest.mark.parametrize("stage", ["entries", "some rows", "all rows"])
def test_kill_inside_a_commit_of_several_transactions(
    sidekey: Sidekey, wide_file: Path, stage: str
) -> None:
    reached: dict[str, Callable[[], object]] = {
        "entries": lambda: index_status(sidekey)["rows"],
        "some rows": lambda: sidekey.rows("SELECT k FROM t WHERE k = 0"),
        "all rows": lambda: sidekey.rows(f"SELECT k FROM t WHERE k = {WIDE_ROWS - 1}"),
    }
    for _ in range(AIMS):
        sidekey.sql("DROP TABLE IF EXISTS t;" + TABLE + INDEX)
        kill_when(sidekey, len(stage), reached[stage], "load", "t", wide_file)
        if stage == "all rows" or sidekey.count("t") < WIDE_ROWS:
            break
    assert (sidekey.count("t") == WIDE_ROWS) == (stage == "all rows")
    check_sound(sidekey)
    assert "Loaded 100,000 rows" in sidekey.ok("load", "t", wide_file).err
    assert sidekey.count("t") == WIDE_ROWS and uses_index(sidekey)
    check_sound(sidekey)


@pytest.mark.embedded
def test_kill_inside_a_build_of_several_transactions(sidekey: Sidekey, wide_file: Path) -> None:
    sidekey.sql(TABLE)
    sidekey.ok("load", "t", wide_file)
    for _ in range(AIMS):
        sidekey.sql("DROP INDEX IF EXISTS by_grp")
        kill_when(sidekey, 3, lambda: index_status(sidekey)["state"], "sql", INDEX)
        if index_status(sidekey)["state"] != "ready":
            break
    assert index_status(sidekey)["state"] == "building" and not uses_index(sidekey)
    assert "sidekey build by_grp" in sidekey.ok("status").err
    assert "1 index is not ready" in sidekey.ok("verify", "t").err
    check_sound(sidekey)

    sidekey.sql("UPDATE t SET grp = 3, n = 3 WHERE k IN (1, 95); DELETE FROM t WHERE k IN (3, 96)")
    sidekey.ok("build", "by_grp")
    assert uses_index(sidekey)
    check_sound(sidekey)


def test_ctrl_c_during_a_build(sidekey: Sidekey, tmp_path: Path) -> None:
    sidekey.sql(TABLE)
    sidekey.ok("load", "t", write_rows(tmp_path / "t.csv", BUILT_ROWS, 40))
    process = sidekey.start("sql")
    send(process, "SELECT 1;" + INDEX)
    assert process.stdout
    process.stdout.readline()
    time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    result = finish(process)
    assert result.status == 2 and re.fullmatch("(Note: .*\n)*sidekey: .*\n", result.err)
    check_sound(sidekey)


def test_concurrent_increments_lose_nothing(sidekey: Sidekey) -> None:
    sidekey.sql(TABLE + INDEX + "INSERT INTO t VALUES (1, 3, 0, '1'), (2, 3, 0, '2')")
    scripts = [
        f"UPDATE t SET n = n + 1 WHERE {where};\n" * 150 for where in ("k = 1", "k = 1", "grp = 3")
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda script: sidekey.ok("sql", stdin=script), scripts))
    assert sidekey.rows("SELECT k, n FROM t WHERE grp = 3 ORDER BY k") == [
        ["1", "450"],
        ["2", "150"],
    ]
    assert "is clean" in sidekey.ok("verify", "t").err


def test_a_load_maintains_an_index_that_another_process_creates(sidekey: Sidekey) -> None:
    sidekey.sql(TABLE)
    process = sidekey.start("load", "t", "-")
    send(process, "k,grp,n,pad\n3,3,3,3\n")
    wait_until(lambda: sidekey.count("t") == 1)
    send(process, "100,3,100,100\n")
    sidekey.sql(INDEX)
    assert finish(process, "197,3,197,197\n").status == 0
    assert uses_index(sidekey) and sidekey.value("SELECT count(*) FROM t WHERE grp = 3") == "3"
    check_sound(sidekey)


class Confined(Sidekey):
    """The program inside the namespaces of another process."""

    def __init__(self, store: str, holder: int) -> None:
        super().__init__(store)
        self.enter = ["nsenter", "--preserve-credentials", "-U", "-m", "-t", str(holder)]

    def command(self, *words: Word) -> list[str]:
        return self.enter + super().command(*words)


SmallDisk = tuple[Sidekey, Callable[[], object]]


@pytest.fixture
def small_disk(tmp_path: Path) -> Iterator[SmallDisk]:
    """The program with its store on a private tmpfs of 4 MB, and a way to enlarge that."""
    disk = tmp_path / "disk"
    disk.mkdir()
    script = 'mount -t tmpfs -o size=4m tmpfs "$0" && echo mounted && cat'
    holding = ["unshare", "-rm", "sh", "-c", script, str(disk)]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout and holder.stdout.readline() == b"mounted\n"
        sidekey = Confined(str(disk / "store"), holder.pid)
        enlarge = [*sidekey.enter, "mount", "-o", "remount,size=200m", str(disk)]
        yield sidekey, lambda: subprocess.run(enlarge, check=True)
        sidekey.close()


@pytest.mark.embedded
def test_a_full_disk_is_a_clear_error_and_loses_nothing(
    small_disk: SmallDisk, tmp_path: Path
) -> None:
    sidekey, enlarge = small_disk
    sidekey.sql(TABLE + INDEX)
    sidekey.ok("load", "t", write_rows(tmp_path / "few.csv", 1000, 200))
    many = write_rows(tmp_path / "many.csv", 30000, 200)
    message = sidekey.fails("load", "t", many)
    assert "disk is full" in message and "Loaded 0 rows" in message
    assert "disk is full" in sidekey.fails("sql", "UPDATE t SET pad = hex(zeroblob(5000))")
    assert sidekey.count("t") == 1000
    check_sound(sidekey)

    enlarge()
    assert "30,000 rows into t (1,000 were there already)" in sidekey.ok("load", "t", many).err
    check_sound(sidekey)


@pytest.mark.embedded
def test_a_full_disk_stops_a_build_that_can_be_resumed(
    small_disk: SmallDisk, tmp_path: Path
) -> None:
    sidekey, enlarge = small_disk
    sidekey.sql(TABLE)
    sidekey.ok("load", "t", write_rows(tmp_path / "t.csv", 10000, 200))
    assert "disk is full" in sidekey.fails("sql", INDEX)
    check_sound(sidekey)
    enlarge()
    sidekey.ok(*(["build", "by_grp"] if index_status(sidekey)["state"] else ["sql", INDEX]))
    assert uses_index(sidekey) and sidekey.count("t") == 10000
    check_sound(sidekey)


@pytest.mark.embedded
def test_a_file_size_limit_is_an_error_not_a_signal(sidekey: Sidekey, tmp_path: Path) -> None:
    sidekey.sql(TABLE + INDEX)
    path = write_rows(tmp_path / "t.csv", 30000, 200)
    limit = (2 << 20, 2 << 20)
    message = sidekey.fails(
        "load", "t", path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert re.search("too large|full", message)
    check_sound(sidekey)
