"""Sidekey as it is installed: by `cmake --install`, from the Debian packages, and from a clone.

These install the plain build: $SIDEKEY_TEST_BUILD, or build/. Nothing goes outside their folders.
"""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import ROOT, Sidekey, Word

BUILD = Path(os.environ.get("SIDEKEY_TEST_BUILD", ROOT / "build")).resolve()
EXAMPLE = ROOT / "examples" / "c"
DAEMONS_LIBRARIES = "rdkafka|zookeeper|microhttpd"
PAGES = """\
o1011  2026-03-03 12:47:36  15.75
o1007  2026-03-02 13:30:00  75.10
o1004  2026-03-01 19:05:31  42.50
-- next page
o1001  2026-03-01 08:00:00  129.90
"""

embedded, hbase, slow = pytest.mark.embedded, pytest.mark.hbase, pytest.mark.slow


def run(*words: Word, status: int = 0, cwd: Path | None = None, **variables: Word) -> str:
    settings = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        words,
        cwd=cwd,
        env=settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """An installation that has been moved."""
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", "first", cwd=folder)
    yield (folder / "first").rename(folder / "moved")
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def packages(tmp_path_factory: pytest.TempPathFactory) -> Iterator[dict[str, Path]]:
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    yield {path.name.partition("_")[0]: path for path in folder.glob("*.deb")}
    shutil.rmtree(folder)


# ---- The installed tree ----


@embedded
def test_the_library_is_versioned_and_exports_its_header(prefix: Path) -> None:
    [library] = prefix.glob("lib*/libsidekey.so")
    needs = run("readelf", "--dynamic", library)
    assert "[libsidekey.so.0]" in needs and not re.search(DAEMONS_LIBRARIES, run("ldd", library))
    exported = run("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    header = (prefix / "include" / "sidekey.h").read_text()
    assert sorted(exported) == sorted(
        re.findall(r"^SIDEKEY_API [^(]*?(\w+)\(", header, re.MULTILINE)
    )
    assert all(name.startswith("sidekey_") for name in exported)


@embedded
def test_the_c_example_builds_with_pkg_config_and_with_cmake(
    prefix: Path, shop: Sidekey, store: str, tmp_path: Path
) -> None:
    [found] = prefix.glob("lib*/pkgconfig")
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "sidekey", PKG_CONFIG_PATH=found))
    run("cc", "-Wall", "-Wextra", "-Werror", EXAMPLE / "orders.c", *flags, cwd=tmp_path)
    assert run(tmp_path / "a.out", store, "u1") == PAGES
    run("cmake", "-GNinja", "-S", EXAMPLE, "-B", tmp_path / "b", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "b")
    assert run(tmp_path / "b" / "orders", store, "u1") == PAGES


@embedded
def test_nothing_leads_back_to_the_checkout(prefix: Path) -> None:
    for path in filter(Path.is_file, prefix.rglob("*")):
        assert path.resolve().is_relative_to(prefix)
        content = path.read_bytes()
        if content.startswith(b"\x7fELF"):  # its debug information names the sources
            content = run("readelf", "--dynamic", path).encode()
        assert f"{ROOT}/".encode() not in content, path
    assert "serve needs HBase" in run(prefix / "bin" / "sidekey", "serve", status=2)


@embedded
def test_the_man_page_has_every_command_and_option(prefix: Path) -> None:
    program = prefix / "bin" / "sidekey"
    page = run("man", "--warnings", "-M", prefix / "share" / "man", "sidekey", MANWIDTH="200")
    assert page.startswith("SIDEKEY(1)") and "troff:" not in page
    listed = run(program, "--help").split("Commands:")[1].split("\n  help ")[0]
    for command in re.findall(r"^  (\w+)", listed, re.MULTILINE):
        text, _, examples = run(program, "help", command).partition("Examples:\n")
        assert re.search(rf"^   {command}\b", page, re.MULTILINE)
        assert all(option in page for option in re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE))
        assert all(line.strip() in page for line in examples.splitlines())


@embedded
@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["ver"], "verify"),
        (["--store", "sql", "unin"], "uninstall"),
        (["help", "wh"], "why"),
        (["--st"], "--store"),
        (["--store", ""], ""),
        (["--store", "=", "s", "verify", "t", "--rep"], "--repair"),
        (["sql", "--rep"], ""),
        (["sql", "--format", ""], "table csv json"),
        (["sql", "--format", "=", "c"], "csv"),
        (["generate", ""], "man bash"),
        (["load", "t", ""], ""),
    ],
)
def test_bash_completes(prefix: Path, words: list[str], offered: str) -> None:
    script = """source "$1"; shift; COMP_WORDS=(sidekey "$@"); COMP_CWORD=$#
        _sidekey sidekey "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo -n "${COMPREPLY[*]}" """
    completion = prefix / "share" / "bash-completion" / "completions" / "sidekey"
    assert run("bash", "-c", script, "bash", completion, *words) == offered


@embedded
def test_systemd_accepts_the_unit(tmp_path: Path) -> None:
    for component in "command", "daemon":
        run("cmake", "--install", BUILD, "--prefix", tmp_path / "a b", "--component", component)
    unit = tmp_path / "a b" / "lib" / "systemd" / "system" / "sidekey.service"
    assert "sidekey" not in run("systemd-analyze", "verify", "--man=no", unit)
    [line] = re.findall(r"^ExecStart=(.*)", unit.read_text(), re.MULTILINE)
    assert "--values takes" in run("sh", "-c", line, status=2, SIDEKEY_SERVE_OPTIONS="--values=x")


@embedded
def test_a_missing_dependency_names_the_option_that_avoids_it(tmp_path: Path) -> None:
    for folder in run("pkg-config", "--variable=pc_path", "pkg-config").strip().split(":"):
        for file in Path(folder).glob("*.pc"):
            if file.stem != "rdkafka":
                shutil.copy(file, tmp_path)
    configure = ["cmake", "-GNinja", "-S", ROOT, "-B", tmp_path / "build"]
    said = run(*configure, status=1, PKG_CONFIG_LIBDIR=tmp_path)
    assert "rdkafka" in said and "make DAEMON=OFF" in said
    run(*configure, "-DSIDEKEY_DAEMON=OFF", PKG_CONFIG_LIBDIR=tmp_path)


# ---- The demo's job ----

# job.sh PREFIX HBASE JAR_FOLDER. On HBase an index needs the coprocessor, as no mode is named.
JOB = """set -eu
"$1/share/sidekey/demo" "$1/bin/sidekey"
"$1/bin/sidekey" --store "$2" install --to "file://$3"
"$1/share/sidekey/demo" "$1/bin/sidekey" "$2"
"$1/bin/sidekey" --store "$2" status --format json
"""


def job(prefix: Word, namespace: str) -> list[Word]:
    address = f"{os.environ['SIDEKEY_TEST_HBASE']}?namespace={namespace}&lease_ms=200"
    jars = Path(os.environ["SIDEKEY_TEST_CLUSTER"], "coprocessor").resolve()
    return ["sh", "-c", JOB, "job", prefix, address, jars]


def check_job(shown: str) -> None:
    assert shown.count("orders is clean") == 2 and shown.count("index idx_user_order (") == 2
    latest = re.findall(r"^ *o\d{7} .*", shown, re.MULTILINE)
    assert len(latest) == 80 and latest == latest[:20] * 4
    assert len(re.findall(r'"maintenance": ?"coprocessor"', shown)) == 2


@hbase
def test_the_packages_run_the_demo(
    packages: dict[str, Path], namespace: str, tmp_path: Path
) -> None:
    def needs(name: str) -> str:
        return run("dpkg-deb", "--field", packages[name], "Depends", "Recommends")

    assert "liblmdb0" in needs("libsidekey0") and "libcurl4" in needs("libsidekey0")
    assert [name for name in packages if re.search(DAEMONS_LIBRARIES, needs(name))] == [
        "sidekey-serve"
    ]
    module = Path(run("pg_config", "--pkglibdir").strip(), "sidekey_fdw.so")
    [wrapper] = (path for name, path in packages.items() if name.startswith("postgresql-"))
    assert f" .{module}\n" in run("dpkg-deb", "--contents", wrapper)
    assert "/sidekey-spark.jar\n" in run("dpkg-deb", "--contents", packages["sidekey-spark"])

    run("dpkg-deb", "--extract", packages["sidekey"], tmp_path)
    assert "sidekey-serve" in run(tmp_path / "usr" / "bin" / "sidekey", "serve", status=2)
    check_job(run(*job(tmp_path / "usr", namespace), cwd=tmp_path, ROWS="6500"))


# In a mount namespace of its own, where the system's folders take their changes in memory.
INSTALL = """set -eu
scratch=$1 checkout=$2 packages=$3
shift 3
mount -t tmpfs none "$scratch"
for folder in /etc /usr /var; do
    mkdir -p "$scratch/upper$folder" "$scratch/work$folder"
    mount -t overlay none "$folder" \
        -o "userxattr,lowerdir=$folder,upperdir=$scratch/upper$folder,workdir=$scratch/work$folder"
done
mount -t tmpfs none "$checkout"
cd "$scratch"
dpkg --install "$packages"/*.deb
"$@"

examples=/usr/share/doc/sidekey/examples
sidekey --store shop sql <$examples/orders.sql
sidekey --store shop load orders $examples/orders.csv
cc $examples/c/orders.c $(pkg-config --cflags --libs sidekey) -o orders
./orders shop u1
/usr/bin/python3 $examples/sqlite/orders.py shop
systemd-analyze verify sidekey.service

server="unshare --map-user=nobody --map-group=nogroup $(pg_config --bindir)" # it refuses root
$server/initdb --no-sync data
$server/postgres --single -D data postgres <<END
CREATE EXTENSION sidekey_fdw
CREATE SERVER shop FOREIGN DATA WRAPPER sidekey_fdw OPTIONS (store '$PWD/shop')
IMPORT FOREIGN SCHEMA sidekey FROM SERVER shop INTO public
SELECT sum(amount) FROM orders
END
dpkg --purge $(for file in "$packages"/*.deb; do dpkg-deb --field "$file" Package; done)
test ! -e /usr/lib/sidekey
"""


@hbase
@slow
def test_dpkg_installs_the_packages(
    packages: dict[str, Path], namespace: str, tmp_path: Path
) -> None:
    shown = run(
        *["unshare", "--map-root-user", "--mount", "sh", "-c", INSTALL, "install"],
        *[tmp_path, ROOT, packages["sidekey"].parent, *job("/usr", namespace)],
        ROWS="10000",
    )
    check_job(shown)
    assert PAGES in shown and "PAID: 3690.24" in shown and 'sum = "4504.89"' in shown


@hbase
@slow
def test_a_clone_installs_and_is_deleted(namespace: str, tmp_path: Path) -> None:
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", ROOT.as_uri(), clone)
    run("make", cwd=clone, MAKEFLAGS="")
    run("cmake", "--install", "build", "--prefix", prefix, cwd=clone)
    shutil.rmtree(clone)
    check_job(run(*job(prefix, namespace), cwd=tmp_path, ROWS="10000"))
    assert "serve needs HBase" in run(prefix / "bin" / "sidekey", "serve", status=2)
