"""sidekey sql: scripts, and the three formats."""

import json
import signal
import unicodedata
from decimal import Decimal

import pytest

from harness import Sidekey, Terminal, finish, send, wait_until

ENDLESS = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) "


def test_only_results_reach_stdout(sidekey: Sidekey) -> None:
    result = sidekey.ok(
        "sql",
        "CREATE TABLE t (k INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a'), (2, NULL);"
        "SELECT * FROM t; UPDATE t SET v = 'b';; SELECT v FROM t WHERE k = 9; -- done",
    )
    assert (result.out, result.err) == ("k,v\n1,a\n2,\nv\n", "")


def test_csv_quotes_what_it_must(sidekey: Sidekey) -> None:
    assert sidekey.sql(
        """SELECT NULL AS a, '' AS "b,", 'x,y' AS c, 'say "hi"' AS d, 'l1' || char(10) AS e,
                  ' pad' AS f, x'00ff' AS g, x'' AS h, 1.5 AS i, '张伟' AS j"""
    ) == ('a,"b,",c,d,e,f,g,h,i,j\n,"","x,y","say ""hi""","l1\n"," pad",\\x00ff,\\x,1.5,张伟\n')


def test_json_keeps_types_and_digits(sidekey: Sidekey) -> None:
    sidekey.sql(
        """CREATE TABLE t (k BIGINT PRIMARY KEY, d DECIMAL(38,10), ok BOOLEAN, s TEXT, b BLOB,
                           at TIMESTAMP, r DOUBLE);
           INSERT INTO t VALUES (9007199254740993, '1234567890123456789012345678.0123456789', true,
                                 '"\\' || char(10, 1) || '张', x'0a', '2026-03-01T08:00:00Z', 0.1),
                                (9223372036854775807, NULL, false, '12', NULL, NULL, NULL)"""
    )
    first, second = json.loads(sidekey.sql("SELECT * FROM t", "--format=json"), parse_float=Decimal)
    assert first == {
        "k": 9007199254740993,
        "d": Decimal("1234567890123456789012345678.0123456789"),
        "ok": True,
        "s": '"\\\n\x01张',
        "b": "\\x0a",
        "at": "2026-03-01 08:00:00",
        "r": Decimal("0.1"),
    }
    assert (second["d"], second["s"]) == (None, "12")
    assert first["ok"] is True and second["ok"] is False


def test_json_is_valid_for_awkward_results(sidekey: Sidekey) -> None:
    text = sidekey.sql(
        "SELECT 1 AS a, 2 AS a, CAST(x'61ff' AS TEXT) AS t, 1e999 AS r; SELECT 1 WHERE 0",
        "--format=json",
    )
    [row], empty = map(json.loads, text.splitlines())
    assert (row["a"], row["a:1"], row["t"], empty) == (1, 2, "a\ufffd", [])
    assert float(row["r"]) == float("inf")


def width(text: str) -> int:
    wide = (unicodedata.east_asian_width(c) in "WF" for c in text if not unicodedata.combining(c))
    return sum(1 + is_wide for is_wide in wide)


def test_table_aligns_by_display_width(sidekey: Sidekey) -> None:
    sidekey.sql(
        """CREATE TABLE t (k INT PRIMARY KEY, "姓名" TEXT, amount DECIMAL(8,2));
           INSERT INTO t VALUES (1, '欧阳娜娜', 5), (20, 'Zoe\u0308', 1234.5), (300, NULL, NULL),
                                (4000, 'a' || char(9, 27), -1)"""
    )
    lines = sidekey.sql("SELECT * FROM t ORDER BY k", "--format", "table").splitlines()
    assert lines == [
        "   k  姓名       amount",
        "----  --------  -------",
        "   1  欧阳娜娜     5.00",
        "  20  Zoe\u0308       1234.50",
        " 300  NULL         NULL",
        "4000  a\\t\\x1b     -1.00",
    ]
    assert {width(line) for line in lines} == {23}


def test_table_without_rows_has_its_header(sidekey: Sidekey) -> None:
    assert sidekey.sql("SELECT 'x' AS name WHERE 0", "--format=table") == "name\n----\n"


def test_table_streams_and_repeats_its_header_when_a_column_widens(sidekey: Sidekey) -> None:
    process = sidekey.start("sql", "--format=table", ENDLESS + "SELECT n FROM c")
    assert process.stdout
    lines = [process.stdout.readline().decode() for _ in range(12000)]
    assert lines[:3] == ["   n\n", "----\n", "   1\n"]
    assert lines[9001:9006] == ["9000\n", "\n", "    n\n", "-----\n", " 9001\n"]


def test_one_long_value_does_not_pad_every_row(sidekey: Sidekey) -> None:
    query = ENDLESS + "SELECT iif(n = 1, hex(zeroblob(50000)), 'x') AS v, n FROM c LIMIT 500"
    text = sidekey.sql(query, "--format=table")
    assert "0" * 100000 in text and len(text) < 200000


def test_table_is_the_default_on_a_terminal(sidekey: Sidekey) -> None:
    assert Terminal(sidekey, "sql", "SELECT 'x' AS a, 1 AS b").end().out == "a  b\n-  -\nx  1\n"


def test_timer_goes_to_stderr(sidekey: Sidekey) -> None:
    result = sidekey.ok("sql", "--timer", "SELECT 1 AS a; SELECT 2 AS a")
    assert result.out == "a\n1\na\n2\n"
    assert [line.split()[::2] for line in result.err.splitlines()] == [["Time:", "ms"]] * 2


@pytest.mark.parametrize("explain", ["EXPLAIN", "EXPLAIN ANALYZE"])
def test_explain_names_the_index(shop: Sidekey, explain: str) -> None:
    assert "idx_user_order" in shop.sql(f"{explain} SELECT amount FROM orders WHERE user_id = 'u1'")


SCRIPT = """\ufeffCREATE TABLE t (k INT PRIMARY KEY, v TEXT); -- it's; a comment
INSERT INTO t VALUES (1, 'a;
''b'' -- c'); /* and;
another */ SELECT v AS "x;", 1 AS [y;] FROM t;

  SELECT
    nothing_here FROM t;
INSERT INTO t VALUES (2, 'never')
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_script_stops_at_its_first_failure_and_names_the_line(
    sidekey: Sidekey, line_end: str
) -> None:
    result = sidekey.run("sql", stdin=SCRIPT.replace("\n", line_end))
    assert (result.status, result.out) == (2, f"x;,y;\n\"a;{line_end}'b' -- c\",1\n")
    assert result.err.startswith("sidekey: stdin, line 6: ") and "nothing_here" in result.err
    assert sidekey.count("t") == 1


def test_an_argument_of_several_lines_names_the_line(sidekey: Sidekey) -> None:
    assert sidekey.fails("sql", SCRIPT[1:]).startswith("sidekey: line 6: ")
    assert "line" not in sidekey.fails("sql", "SELECT * FROM absent")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (b"SELECT 1;\nSELECT '\xff';", "line 2: byte 0xFF is not valid UTF-8"),
        (b"SELECT 1;\nSELECT 2\0, 3;", "line 2: the statement holds a zero byte"),
        (b"SELECT 1;\nSELECT 'open;\n\n", "line 2: "),
        (b"SELECT 1;\n.frob\n", "line 2: unknown command .frob"),
    ],
)
def test_a_damaged_script(sidekey: Sidekey, script: bytes, message: str) -> None:
    result = sidekey.run("sql", stdin=script)
    assert (result.status, result.out) == (2, "1\n1\n")
    assert message in result.err


def test_a_long_script_and_a_long_statement(sidekey: Sidekey) -> None:
    """Either would take hours if the work grew with the square of the size."""
    script = "SELECT 1 AS a;" * 50000 + f"\nSELECT length('{';' * 20_000_000}') AS a"
    assert sidekey.ok("sql", stdin=script).out == "a\n1\n" * 50000 + "a\n20000000\n"


def test_stdin_is_answered_statement_by_statement(sidekey: Sidekey) -> None:
    process = sidekey.start("sql")
    assert process.stdout
    for number in range(3):
        send(process, f"SELECT {number} AS n;")
        assert process.stdout.readline() + process.stdout.readline() == b"n\n%d\n" % number
    assert finish(process).status == 0


def test_dot_commands_work_in_scripts(shop: Sidekey) -> None:
    script = ".tables\n.format json\nSELECT 1 AS a;\n.quit\nSELECT 2;"
    assert shop.ok("sql", stdin=script).out == 'orders\n[{"a":1}]\n'
    schema = shop.sql(".schema orders")
    shop.sql("DROP TABLE orders")
    shop.ok("sql", stdin=schema)
    assert shop.sql(".schema") == schema and schema.count("CREATE INDEX") == 2


def test_a_second_ctrl_c_exits_while_the_output_is_blocked(sidekey: Sidekey) -> None:
    process = sidekey.start("sql", "SELECT hex(zeroblob(1000000))")
    assert process.stdout
    process.stdout.read(1)

    def pressed_enough() -> bool:
        process.send_signal(signal.SIGINT)
        return process.poll() is not None

    wait_until(pressed_enough)
    result = finish(process)
    assert (result.status, result.err.strip()) == (2, "sidekey: interrupted")


@pytest.mark.parametrize("busy", ["", ENDLESS + "SELECT max(n) FROM c;"])
def test_ctrl_c_ends_a_script(sidekey: Sidekey, busy: str) -> None:
    process = sidekey.start("sql")
    assert process.stdout
    send(process, "SELECT 1 AS a;" + busy)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    result = finish(process)
    assert result.status == 2 and "interrupted" in result.err
