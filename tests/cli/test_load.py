"""sidekey load: what reaches the table, and what it says when it stops."""

import random
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import ON_HBASE, Sidekey, Terminal, finish, send, wait_until


@pytest.fixture(autouse=True)
def table(sidekey: Sidekey) -> None:
    sidekey.sql("CREATE TABLE t (k INT PRIMARY KEY, v TEXT, n INT); CREATE INDEX by_v ON t (v)")


def numbered(count: int) -> str:
    return "k,v,n\n" + "".join(f"{k},v{k % 100},{k}\n" for k in range(count))


def test_summary_goes_to_stderr(sidekey: Sidekey, tmp_path: Path) -> None:
    (tmp_path / "t.csv").write_text(numbered(1234))
    result = sidekey.ok("load", "t", tmp_path / "t.csv")
    assert (result.out, result.err) == ("", "Loaded 1,234 rows into t.\n")
    assert sidekey.value("SELECT count(*) FROM t WHERE v = 'v7'") == "13"


def test_a_rerun_is_harmless(sidekey: Sidekey) -> None:
    sidekey.ok("load", "t", "-", stdin=numbered(3))
    again = sidekey.ok("load", "t", "-", stdin=numbered(5))
    assert again.err == "Loaded 5 rows into t (3 were there already).\n"


def test_a_bad_value_keeps_the_rows_before_it(sidekey: Sidekey, tmp_path: Path) -> None:
    path = tmp_path / "t.csv"
    path.write_text('k,v,n\n1,a,1\n2,"two\nlines",2\n\n3,c,1x\n4,d,4\n')
    message = sidekey.fails("load", "t", path)
    assert message.startswith(f"sidekey: {path}, line 6: column n: ") and "1x" in message
    assert message.endswith(". Loaded 2 rows into t, through line 4.\n")
    assert sidekey.rows("SELECT k FROM t") == [["1"], ["2"]]


@pytest.mark.parametrize("taken", [7, 9])
def test_a_key_with_other_values_stops_the_load(sidekey: Sidekey, taken: int) -> None:
    """Key 7 is taken in the table, and 9 earlier in the file. The bad line behind comes second."""
    sidekey.sql("INSERT INTO t VALUES (7, 'old', 0)")
    text = f"k,v,n\n9,a,1\n8,b,2\n{taken},c,3\n1,d,4\n2,e,bad\n"
    message = sidekey.fails("load", "t", "-", stdin=text)
    assert "stdin, line 4: " in message and "--replace" in message
    assert message.endswith(". Loaded 2 rows into t, through line 3.\n")
    assert sidekey.rows("SELECT k, v FROM t") == [["7", "old"], ["8", "b"], ["9", "a"]]


def test_replace_overwrites_whole_rows(sidekey: Sidekey) -> None:
    sidekey.sql("INSERT INTO t VALUES (1, 'old', 5)")
    result = sidekey.ok("load", "t", "-", "--replace", stdin="k,v\n1,new\n2,x\n")
    assert (
        result.err == "Loaded 2 rows into t (1 replaced a row). Not in the file, so left NULL: n.\n"
    )
    assert sidekey.sql("SELECT * FROM t") == "k,v,n\n1,new,\n2,x,\n"
    assert sidekey.rows("SELECT k FROM t WHERE v = 'old'") == []


@pytest.mark.embedded
@pytest.mark.parametrize("text", ["v\na\n\nb\n", '{"v":"a"}\n\n{"v":"b"}\n'])
def test_number_supplies_a_key(sidekey: Sidekey, text: str) -> None:
    assert "--number k" in sidekey.fails("load", "t", "-", stdin=text)
    sidekey.ok("load", "t", "-", "--number", "K", stdin=text)
    assert sidekey.rows("SELECT k, v FROM t") == [["1", "a"], ["2", "b"]]


@pytest.mark.parametrize(
    "text", ["region,id,name\neu,7,Al\n", '{"region":"eu","id":7,"name":"Al"}\n']
)
def test_key_fields_stand_in_for_the_key(sidekey: Sidekey, text: str) -> None:
    sidekey.sql(
        """CREATE TABLE c (k TEXT PRIMARY KEY, region TEXT FROM KEY slice(0, 2),
                           id INT FROM KEY slice(2) ENCODING text, name TEXT,
                           low TEXT AS (lower(name)))"""
    )
    assert sidekey.ok("load", "c", "-", stdin=text).err == "Loaded 1 row into c.\n"
    exported = sidekey.sql("SELECT * FROM c")
    assert exported == "k,region,id,name,low\neu7,eu,7,Al,al\n"
    assert "1 was there already" in sidekey.ok("load", "c", "-", stdin=exported).err


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent -", "absent"),
        ("t /nonexistent.csv", "cannot open /nonexistent.csv: No such file"),
        ("t /", "cannot read /: Is a directory"),
        ("t /dev/null", "/dev/null is empty"),
        ("t - --number z", "table t has no column z"),
        ("t - --number k", "which --number would overwrite"),
        ("t - --encoding KLINGON", "unknown encoding 'KLINGON'"),
        ("t - --encoding GBK//IGNORE", "unknown encoding"),
        ("t - --separator ::", "--separator takes"),
        ("t - --decimal-comma --decimal-point", "not both"),
        ("t - --date-format dd/mm/yyyy", "it has no year"),
        ("t - --date-format %F%Z", "%Z would ignore the zone"),
    ],
)
def test_wrong_arguments(sidekey: Sidekey, words: str, message: str) -> None:
    assert message in sidekey.fails("load", *words.split(), stdin=numbered(1))
    assert sidekey.count("t") == 0


def test_an_export_loads_back_unchanged(sidekey: Sidekey) -> None:
    columns = """(k BIGINT PRIMARY KEY, s TEXT, b BLOB, ok BOOLEAN, i SMALLINT, r REAL, f DOUBLE,
                  d DECIMAL(38,6), day DATE, at TIMESTAMP)"""
    rng = random.Random(1)
    pieces = [
        ",",
        '"',
        "\n",
        "\r",
        " ",
        "\t",
        ";",
        "\\x41",
        "\\N",
        "NULL",
        "张",
        "\ufeff",
        "0",
        "\0",
    ]
    rows = ["(-9223372036854775807" + ", NULL" * 9 + ")"]
    for k in range(500):
        text = "".join(rng.choices(pieces, k=rng.randrange(5))).encode().hex()
        rows.append(
            f"({k}, CAST(x'{text}' AS TEXT), x'{rng.randbytes(k % 4).hex()}', {k % 2}, {-k},"
            f" {rng.random()}, {rng.random()}e{rng.randint(-300, 300)},"
            f" '{rng.randrange(10**32)}.{k}', '{1500 + k}-02-28', '2026-03-01 08:00:00.{k:03}')"
        )
    script = f"CREATE TABLE a {columns}; INSERT INTO a VALUES {','.join(rows)}"
    sidekey.ok("sql", stdin=script)
    as_csv = sidekey.sql("SELECT * FROM a")
    objects = sidekey.sql("SELECT * FROM a", "--format=json")[1:-2].replace("},\n", "}\n")
    for name, text in ("from_csv", as_csv), ("from_json", objects):
        sidekey.sql(f"CREATE TABLE {name} {columns}")
        sidekey.ok("load", name, "-", stdin=text)
        assert sidekey.count(name) == 501
        assert sidekey.rows(f"SELECT * FROM a EXCEPT SELECT * FROM {name}") == []


def test_a_stop_in_a_later_batch_counts_every_row(sidekey: Sidekey) -> None:
    rows = 3000 if ON_HBASE else 140000
    err = sidekey.fails("load", "t", "-", stdin=numbered(rows) + "5,other,5\n")
    assert f"line {rows + 2}: " in err
    assert f"Loaded {rows:,} rows into t, through line {rows + 1}." in err
    assert sidekey.count("t") == rows


@pytest.mark.parametrize(
    ("start", "rest"), [("k,v\n1,a\n2,b", "c\n"), ('{"k":1}\n{"k":2,"v":"b', 'c"}\n')]
)
def test_a_silent_pipe_gets_its_whole_rows_committed(
    sidekey: Sidekey, start: str, rest: str
) -> None:
    process = sidekey.start("load", "t", "-")
    send(process, start)
    wait_until(lambda: sidekey.count("t") == 1)
    assert finish(process, rest).err.startswith("Loaded 2 rows into t.")
    assert sidekey.value("SELECT v FROM t WHERE k = 2") == "bc"


def test_ctrl_c_commits_whole_rows_and_says_which(sidekey: Sidekey) -> None:
    """The writer of the pipe ends too, in mid-line. The text outgrows the pipe, so some is read."""
    process = sidekey.start("load", "t", "-")
    send(process, numbered(50000) + "50000,cut,5")
    process.send_signal(signal.SIGINT)
    result = finish(process)
    count = sidekey.count("t")
    assert result.status == 2 and 0 < count <= 50000
    assert result.err == (
        f"sidekey: interrupted. Loaded {count:,} rows into t, through line {count + 1}.\n"
    )


def test_progress_shows_on_a_terminal_and_is_erased(sidekey: Sidekey) -> None:
    terminal = Terminal(sidekey, "load", "t", "-", stdin=subprocess.PIPE)
    send(terminal.process, numbered(2))
    terminal.expect("load t: read 2 rows")
    assert terminal.process.stdin
    terminal.process.stdin.close()
    assert terminal.end().out.endswith("\r\x1b[KLoaded 2 rows into t.\n")


@pytest.mark.embedded
def test_a_long_load_of_a_file_shows_a_bar(sidekey: Sidekey, tmp_path: Path) -> None:
    (tmp_path / "t.csv").write_text(numbered(1000000))
    shown = Terminal(sidekey, "load", "t", tmp_path / "t.csv").end().out
    assert re.search(r"\[[#.]{24}\] +\d+%", shown)
    assert shown.endswith("Loaded 1,000,000 rows into t.\n")


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("start", "message"),
    [
        ('k,v\n1,a\n2,"open\n', "line 3: field 2 opens a quote that is not closed within 64 MB"),
        ("k,v\n1,a\n2,", "line 3: the record is longer than 64 MB"),
        ('{"k":1}\n{"v":"', "line 2: the record is longer than 64 MB"),
    ],
)
def test_an_endless_record_is_refused(sidekey: Sidekey, start: str, message: str) -> None:
    process = sidekey.start("load", "t", "-", bufsize=0)
    send(process, start)
    with pytest.raises(BrokenPipeError):
        for _ in range(100):
            send(process, "x" * 2**20)
    result = finish(process)
    assert result.status == 2 and message in result.err and "Loaded 1 row" in result.err
