"""install, upgrade and uninstall, and jars that do not work."""

import fcntl
import os
import re
import shutil
import signal
import subprocess
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from harness import PATIENCE, PROGRAM, ROOT, Sidekey, finish, installed, wait_until, zookeeper_port
from java_client import Janitor, JavaClient

JAR = Path(PROGRAM).with_name("sidekey-coprocessor.jar")
OBSERVER = "sidekey.hbase.IndexObserver"
OTHER_COPROCESSOR = "|org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint|1000|"
QUERY = "SELECT k FROM t WHERE v = 'x'"

Edit = Callable[[str, bytes], bytes | None]


def remake(path: Path, edit: Edit = lambda _, data: data) -> Path:
    """Our jar under another hash, with each member as `edit` leaves it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(JAR) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            if (data := edit(name, source.read(name))) is not None:
                target.writestr(name, data)
    return path


def without_library(name: str, data: bytes) -> bytes | None:
    return None if name.endswith("_hook.so") else data


def for_another_processor(name: str, data: bytes) -> bytes:
    s390 = (22).to_bytes(2, "little")  # as ELF's e_machine
    return data[:18] + s390 + data[20:] if name.endswith("_hook.so") else data


def without_classes(name: str, data: bytes) -> bytes | None:
    return None if name.endswith(".class") else data


def for_a_later_java(name: str, data: bytes) -> bytes:
    return data[:6] + (999).to_bytes(2, "big") + data[8:] if name.endswith(".class") else data


def values(java: JavaClient, table: str) -> dict[str, str]:
    lines = (line.split(" ") for line in java("describe", table))
    return {words[1]: words[2] for words in lines if words[0] == "table"}


def jar_of(java: JavaClient, table: str) -> str | None:
    specs = [value for value in values(java, table).values() if OBSERVER in value]
    assert len(specs) <= 1
    return specs[0].split("|")[0] if specs else None


def adopt(sidekey: Sidekey, table: str = "t") -> None:
    sidekey.sql(f"CREATE TABLE {table} (k TEXT PRIMARY KEY, v TEXT)")
    sidekey.sql(f"CREATE INDEX {table}_v ON {table} (v)")


def check_indexed(sidekey: Sidekey, java: JavaClient, table: str, key: str) -> None:
    java("put", table, key, "d:v=x")
    assert sidekey.uses("t_v", QUERY)
    assert [key] in sidekey.rows(QUERY)


@pytest.fixture
def folder(namespace: str) -> Path:
    """For jars. It does not exist yet, and outlives every table that may name one of them."""
    return Path(os.environ["SIDEKEY_TEST_CLUSTER"], "installs", namespace).resolve()


@pytest.fixture
def bare(namespace: str) -> Iterator[Sidekey]:
    """The program, aimed at a namespace where nothing is installed."""
    program = Sidekey(f"{os.environ['SIDEKEY_TEST_HBASE']}?namespace={namespace}&lease_ms=200")
    yield program
    program.close()


@pytest.mark.embedded
@pytest.mark.parametrize("command", ["install", "upgrade", "uninstall"])
def test_an_embedded_store_has_no_coprocessor(sidekey: Sidekey, store: str, command: str) -> None:
    assert "the coprocessor is for HBase" in sidekey.fails(command)
    assert not Path(store).exists()


@pytest.mark.hbase
def test_mistakes_change_nothing(bare: Sidekey, folder: Path, tmp_path: Path) -> None:
    to = ("--to", folder.as_uri())
    (text := tmp_path / "text").write_text("no jar")
    assert "--to hdfs:///DIR" in bare.fails("install")
    assert "not a folder's URI" in bare.fails("install", "--to", folder)
    assert "not a folder's URI" in bare.fails("install", "--to", "file://relative/folder")
    assert "without | *" in bare.fails("install", "--to", f"{folder.as_uri()}|x")
    assert "not both" in bare.fails("install", *to, "--static")
    assert "is not a jar" in bare.fails("install", *to, "--jar", text)
    assert "No such file" in bare.fails("install", *to, "--jar", tmp_path / "absent")
    assert "cannot create" in bare.fails("install", "--to", (text / "a" / "b").as_uri())
    assert "run 'sidekey install" in bare.fails("upgrade")
    assert "is not installed" in bare.ok("uninstall").err

    steps = bare.ok("install", *to, "--dry-run").out.splitlines()
    assert [step.split()[:2] for step in steps] == [["would", w] for w in ("copy", "try", "record")]
    assert not folder.exists()
    assert "is not installed" in bare.ok("uninstall").err


@pytest.mark.hbase
def test_install(bare: Sidekey, java: JavaClient, namespace: str, folder: Path) -> None:
    servers = java("servers")
    done = bare.ok("install", "--to", folder.as_uri(), umask=0o077)
    [jar] = folder.iterdir()
    assert f"try {jar.as_uri()} on {len(servers)} region server" in done.out
    assert jar.read_bytes() == JAR.read_bytes()
    assert jar.stat().st_mode & 0o777 == 0o644 and folder.stat().st_mode & 0o777 == 0o755
    assert java("tables", namespace) == [f"{namespace}:sidekey_catalog"]

    before = jar.stat()
    again = bare.ok("install", "--except", f"localhost,{servers[0]}")
    assert "record" not in again.out and f"localhost,{servers[0]}," in again.err
    assert (jar.stat().st_ino, jar.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert "sidekey upgrade" in bare.fails("install", "--to", (folder / "other").as_uri())
    assert "no upgrade to roll back" in bare.fails("upgrade", "--rollback")

    # A file that has the name is never replaced.
    (impostor := folder / "taken" / jar.name).parent.mkdir()
    impostor.write_text("something else")
    assert "not the jar" in bare.run("upgrade", "--to", impostor.parent.as_uri()).err
    assert impostor.read_text() == "something else"


@pytest.mark.hbase
def test_a_folder_that_sidekey_cannot_write(bare: Sidekey, folder: Path) -> None:
    dry = bare.ok("install", "--to", "hdfs:///sidekey", "--dry-run")
    assert f"hadoop fs -put '{JAR}' 'hdfs:///sidekey/sidekey-coprocessor-" in dry.err
    assert "copy" not in dry.out

    refused = bare.run("install", "--to", f"nosuchfs://{folder}")
    assert refused.status == 2 and "hadoop fs -put" in refused.err
    assert "does not load the jar" in refused.err and "nosuchfs" in refused.err.splitlines()[-1]


@pytest.mark.hbase
@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (without_library, "on server localhost,.*the jar has no /native/linux-"),
        (for_another_processor, "on server localhost,.*UnsatisfiedLinkError"),
        (without_classes, f"server localhost,.* does not load.*{OBSERVER} cannot be loaded"),
        (for_a_later_java, "UnsupportedClassVersionError"),
    ],
)
def test_a_bad_jar_is_refused(
    bare: Sidekey, java: JavaClient, namespace: str, folder: Path, edit: Edit, cause: str
) -> None:
    servers = sorted(java("servers"))
    jar = remake(folder / "given.jar", edit)
    assert re.search(cause, bare.fails("install", "--to", folder.as_uri(), "--jar", jar))
    assert java("tables", namespace) == []
    assert sorted(java("servers")) == servers


@pytest.mark.hbase
def test_a_bad_jar_attached_by_hand(
    coprocessed: Sidekey, java: JavaClient, namespace: str, folder: Path
) -> None:
    table, servers = f"{namespace}:t", sorted(java("servers"))
    java("create", table, "splits=m")
    adopt(coprocessed)
    spec = values(java, table)["coprocessor$1"]
    for edit in (without_library, for_another_processor):
        jar = remake(folder / f"{edit.__name__}.jar", edit).as_uri()
        java("alter", table, f"table.coprocessor$1={jar}{spec[spec.index('|') :]}")
        with pytest.raises(AssertionError, match="sidekey: .*native library .* does not load"):
            java("put", table, "a", "d:v=x")
        assert java("scan", table) == []
    assert sorted(java("servers")) == servers

    assert f"switch the coprocessor of {table}" in coprocessed.ok("upgrade").out
    check_indexed(coprocessed, java, table, "a")


@pytest.mark.hbase
def test_upgrade_and_rollback(
    coprocessed: Sidekey, java: JavaClient, namespace: str, folder: Path
) -> None:
    table = f"{namespace}:t"
    java("create", table, "splits=m")
    adopt(coprocessed)
    check_indexed(coprocessed, java, table, "a")
    first, old = values(java, table), jar_of(java, table)
    to = ("--to", folder.as_uri())
    newer = ("--jar", remake(folder / "newer.jar"))

    bad = remake(folder / "bad.jar", without_library)
    assert "native library" in coprocessed.fails("upgrade", *to, "--jar", bad)
    dry = coprocessed.ok("upgrade", *to, *newer, "--dry-run")
    assert f"would switch the coprocessor of {table}" in dry.out
    assert values(java, table) == first

    coprocessed.ok("upgrade", *to, *newer)
    assert jar_of(java, table) != old
    assert values(java, table)["sidekey.token"] == first["sidekey.token"]
    check_indexed(coprocessed, java, table, "z")
    assert "switch" not in coprocessed.ok("upgrade", *newer).out

    coprocessed.ok("upgrade", "--rollback")
    assert values(java, table) == first
    check_indexed(coprocessed, java, table, "b")
    assert coprocessed.rows(QUERY) == [["a"], ["b"], ["z"]]


@pytest.mark.hbase
def test_an_upgrade_that_stops_is_undone(
    coprocessed: Sidekey, java: JavaClient, namespace: str, folder: Path
) -> None:
    for name in "abc":
        coprocessed.sql(f"CREATE TABLE {name} (k TEXT PRIMARY KEY, v TEXT)")
    tables = [f"{namespace}:{name}" for name in "abc"]
    before = [values(java, table) for table in tables]
    old = jar_of(java, tables[0])
    upgrade = ("upgrade", "--to", folder.as_uri())
    steps = coprocessed.ok(*upgrade, "--dry-run").out.replace("would ", "").splitlines(True)

    # The pipe has no room for the line that announces the second table, which holds the program.
    reading, writing = os.pipe()
    room = fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 1)
    os.write(writing, b"\n" * (room - len("".join(steps[:-2]).encode())))
    process = coprocessed.start(*upgrade, stdout=writing)
    os.close(writing)
    wait_until(lambda: jar_of(java, tables[0]) != old)
    process.send_signal(signal.SIGINT)
    with os.fdopen(reading) as output:
        assert f"put {tables[0]} back" in output.read()
    assert "the upgrade was undone: cancelled" in finish(process).err
    assert [values(java, table) for table in tables] == before
    assert "no upgrade to roll back" in coprocessed.fails("upgrade", "--rollback")


@pytest.mark.hbase
def test_upgrade_returns_a_lost_coprocessor(
    coprocessed: Sidekey, java: JavaClient, namespace: str
) -> None:
    table = f"{namespace}:t"
    java("create", table)
    adopt(coprocessed)
    java("alter", table, "table.coprocessor$1=")
    java("put", table, "missed", "d:v=x")
    assert "build its indexes again" in coprocessed.ok("upgrade").err
    assert jar_of(java, table)
    assert coprocessed.index("t_v")["state"] == "outdated"
    coprocessed.ok("build", "t_v")
    check_indexed(coprocessed, java, table, "seen")
    assert coprocessed.rows(QUERY) == [["missed"], ["seen"]]


@pytest.mark.hbase
def test_uninstall(
    coprocessed: Sidekey, java: JavaClient, janitor: Janitor, namespace: str
) -> None:
    table, clone = f"{namespace}:t", f"{namespace}:clone"
    java(
        "create", table, f"table.coprocessor$1={OTHER_COPROCESSOR}", "table.owner=sales", "ttl=9999"
    )
    found = java("describe", table)
    adopt(coprocessed)
    check_indexed(coprocessed, java, table, "a")
    assert values(java, table)["coprocessor$1"] == OTHER_COPROCESSOR
    java("snapshot", table, "s")
    java("clone", table, "s", clone)
    jar, attached = jar_of(java, clone), java("describe", table)

    # Another catalog can neither take the table over nor detach it.
    stranger = installed(elsewhere := janitor.name())
    stranger.sql(f"CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT) WITH (table = '{table}')")
    assert f"{namespace}:sidekey_catalog" in stranger.run("sql", "CREATE INDEX i ON t (v)").err
    stranger.ok("uninstall")
    janitor.drop(elsewhere)

    assert coprocessed.ok("uninstall", "--dry-run").out.splitlines() == [
        "would take index t_v offline, and drop its entries",
        "would take the coprocessor off table t",
        f"would take the coprocessor off HBase table {clone}",
        "would remove the record of the installation",
    ]
    assert java("describe", table) == attached

    assert "never deleted" in coprocessed.ok("uninstall").err
    assert java("describe", table) == java("describe", clone) == found
    assert sorted(java("tables", namespace)) == [clone, f"{namespace}:sidekey_catalog", table]
    assert jar and Path(jar.removeprefix("file://")).exists()
    assert coprocessed.index("t_v")["state"] == "offline"
    java("put", table, "b", "d:v=x")
    coprocessed.sql("INSERT INTO t VALUES ('c', 'x')")
    assert coprocessed.rows(QUERY) == [["a"], ["b"], ["c"]]
    assert "sidekey install" in coprocessed.fails("build", "t_v")

    installed(namespace).ok("build", "t_v")
    check_indexed(coprocessed, java, table, "d")


@pytest.mark.hbase
def test_static_needs_the_class_on_every_server(bare: Sidekey) -> None:
    assert "hbase.coprocessor.region.classes" in bare.fails("install", "--static")


@pytest.fixture
def static_cluster(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    """The address of another cluster, which loads the class statically. JavaClient() joins it."""
    script, home = ROOT / "tests" / "cluster" / "cluster", tmp_path / "cluster"
    shutil.unpack_archive(JAR, home / "conf", "zip")  # which is on the class path
    monkeypatch.setenv("SIDEKEY_TEST_CLUSTER", str(home))
    port = zookeeper_port() + 12
    yield subprocess.check_output(
        [script, "start", home, f"hbase.coprocessor.region.classes={OBSERVER}"],
        env=os.environ | {"SERVERS": "0", "HEAP": "1g", "PORT": str(port)},
        text=True,
        timeout=PATIENCE,
    ).strip()
    subprocess.run([script, "stop", home], check=True)


@pytest.mark.hbase
def test_static(static_cluster: str, tmp_path: Path) -> None:
    sidekey, java = Sidekey(f"{static_cluster}?lease_ms=200"), JavaClient()
    try:
        sidekey.ok("install", "--static")
        java("create", "t")
        found = java("describe", "t")
        adopt(sidekey)
        assert values(java, "t")["sidekey.loaded"] == "static" and not jar_of(java, "t")
        check_indexed(sidekey, java, "t", "a")

        # The static class must not answer for a jar that does not work.
        to = ("--to", (tmp_path / "jars").as_uri())
        bad = remake(tmp_path / "bad.jar", for_another_processor)
        assert "native library" in sidekey.fails("upgrade", *to, "--jar", bad)
        sidekey.ok("upgrade", *to)
        assert jar_of(java, "t")
        check_indexed(sidekey, java, "t", "b")
        sidekey.ok("upgrade", "--rollback")
        assert not jar_of(java, "t")
        check_indexed(sidekey, java, "t", "c")

        sidekey.ok("uninstall")
        assert java("describe", "t") == found
    finally:
        java.close()
