"""sidekey load: the ways that people and programs write the same rows."""

import json
import random

import pytest

from harness import Sidekey

pytestmark = pytest.mark.embedded

PLAIN = 'id,full_name,amount\n1,张伟,12.50\n2,"Lee, ""Al""",\n'
ROWS = [{"id": 1, "full_name": "张伟", "amount": 12.5}, {"id": 2, "full_name": 'Lee, "Al"'}]


@pytest.fixture
def people(sidekey: Sidekey) -> Sidekey:
    sidekey.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, full_name TEXT, amount DECIMAL(30,2))")
    return sidekey


def with_separator(separator: str) -> str:
    return PLAIN.replace(",", separator).replace("Lee" + separator, "Lee,")


SAME = {
    "no last line end": PLAIN.rstrip(),
    "CRLF and a byte order mark": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "semicolons": with_separator(";"),
    "tabs": with_separator("\t"),
    "pipes": with_separator("|"),
    "spaces after commas": with_separator(", "),
    "sep line": "sep=^\r\n" + with_separator("^"),
    "title": '"Q1" report, final\nAmount;all\n\n' + with_separator(";"),
    "blank rows": "\n" + PLAIN.replace("\n", "\n,,\n  \n"),
    "empty last columns": PLAIN.replace("\n", ",,\n"),
    "separators after the rows": PLAIN.replace("\n", ",\n").replace("amount,", "amount"),
    "header spelling": PLAIN.replace("id,full_name,amount", 'ID ,"Full\nName", Amount\u00a0'),
    "hyphen": PLAIN.replace("full_name", "full-name"),
    "order and quotes": '"amount","full_name","id"\n"12.50","张伟","1"\n"","Lee, ""Al"""," 2"\n',
    "joined files": PLAIN.replace("\n2", "\n\ufeffid,full_name,amount\n2"),
    "JSON Lines": "".join(json.dumps(row) + "\n" for row in ROWS),
    "JSON Lines, loosely": '\ufeff { "Full Name" : "张伟" , "id":"1","amount":1.25e1}\r\n\r\n'
    '{"amount":"","id":2.0,"full\\u005fname":"Lee, \\"Al\\""}',
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME.keys())
def test_same_rows(people: Sidekey, text: str) -> None:
    people.ok("load", "t", "-", stdin=text)
    assert people.sql("SELECT * FROM t") == PLAIN


def test_whatever_is_skipped_is_reported(people: Sidekey) -> None:
    text = "Report\nid,amount\n1,1\n,\nid,amount\n2,2\n"
    assert people.ok("load", "t", "-", stdin=text).err == (
        "Loaded 2 rows into t. 1 line above the header was skipped. 1 blank row was skipped."
        " 1 repeat of the header was skipped. Not in the file, so left NULL: full_name.\n"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,a,2\n", "line 1: no header names any column of table t (id, full_name, amount)"),
        ("id,colour\n", "line 1: table t has no column 'colour'"),
        ("id,amount,Amount\n", "line 1: the header names column amount twice"),
        (",id\n0,1\n", "line 2: field 1 has a value, but no name in the header"),
        ("id,full_name\n1,Lee, Al\n", "line 2: the row has 3 fields, but the header has 2"),
        ("id,full_name,amount\n1,a,\n2,Lee, Al,\n", "line 3: the row has 4 fields"),
        ("id,full_name\n1,a\n2", "line 3: the row has 1 field, but the header has 2"),
        ('id,full_name\n1,"a\nb"\n2,"c\n3,d\n', "line 4: field 2 opens a quote that is never"),
        ('id,full_name\n1,"a\n2,"b"\n', "line 2: field 2 opens a quote that has text after"),
        ("id,amount\n" + "," * 30000, "line 2: the row has more than 20000 fields"),
        ("id,amount\n,5\n", "line 2: column id: "),
        ("id,amount\n1,0.125\n", "line 2: column amount: "),
        ("full_name,id,amount\na,1,5\nTotal,,5\n", "line 3: this looks like a row of totals"),
        ('{"id":1}\n{"id":2,"colour":3}\n', "line 2: table t has no column 'colour'"),
        ('// export\n{"id":1}\n', "remove what lies above the first object"),
        ('{"id":1,"ID":2}\n', "line 1: the object names column id twice"),
        ('{"id":1}\n[1]\n', "line 2: the line is not a JSON object"),
        ('{"id":1}{"id":2}\n', "line 1: invalid JSON at character 9"),
        ('{"id":1,}\n', "line 1: invalid JSON"),
        ('{"id":01}\n', "line 1: invalid JSON"),
        ('{"id":1,"amount":NaN}\n', "line 1: invalid JSON"),
        ('{"id":1,"full_name":"\\ud800"}\n', "line 1: invalid JSON"),
        ('{"id":1,"full_name":{"a":[}}\n', "line 1: invalid JSON"),
        ('{\n  "id": 1\n}\n', "convert the file with jq -c ."),
        (
            '[\n{"id":1}\n]',
            "is a JSON array, but load reads one object a line; convert it with: jq",
        ),
    ],
    ids=lambda text: text[:30],
)
def test_refused(people: Sidekey, text: str, message: str) -> None:
    assert message in people.fails("load", "t", "-", stdin=text)


def test_messages_carry_no_control_characters(people: Sidekey) -> None:
    assert "no column 'a\\x1b[2J\\nb'" in people.fails("load", "t", "-", stdin='id,"a\x1b[2J\nb"\n')


@pytest.mark.parametrize("text", [",id,colour\n0,1,red\n", '{"colour":{"a":[1]},"id":1}\n'])
def test_ignore_extra(people: Sidekey, text: str) -> None:
    people.ok("load", "t", "-", "--ignore-extra", stdin=text)
    assert people.rows("SELECT * FROM t") == [["1", "", ""]]


def test_null_empty_and_text_stay_apart(people: Sidekey) -> None:
    text = 'id,full_name,amount\n1,,""\n2,"",NA\n3,NA,"NA"\n4,"NA",\\N\n5, 007 , 7 \n6,NULL,\n'
    assert "name it with --null" in people.fails("load", "t", "-", stdin=text)
    people.ok("load", "t", "-", "--null", "NA", "--null", "\\N", stdin=text)
    assert people.sql("SELECT full_name, amount FROM t").splitlines()[1:] == [
        ",",
        '"",',
        ",",
        "NA,",
        '" 007 ",7.00',
        "NULL,",
    ]


def test_text_that_may_be_meant_otherwise_is_kept_and_pointed_out(people: Sidekey) -> None:
    text = '"id","full_name"\n"1",""\n"2"," Al "\n'
    summary = people.ok("load", "t", "-", stdin=text).err
    assert "1 value keeps the blanks" in summary and '1 "" is empty text' in summary
    assert people.sql("SELECT full_name FROM t") == 'full_name\n""\n" Al "\n'
    assert (
        "see" not in people.ok("load", "t", "-", "--replace", "--trim", "--null=", stdin=text).err
    )
    assert people.sql("SELECT full_name FROM t") == "full_name\n\nAl\n"


def test_a_no_break_space_is_kept_and_pointed_out(people: Sidekey) -> None:
    summary = people.ok("load", "t", "-", stdin="id,full_name\n1,Al\u00a0Lee\n2,£5 à\n").err
    assert "1 value holds a no-break space." in summary
    assert people.value("SELECT full_name FROM t WHERE id = 1") == "Al\u00a0Lee"


def test_other_separators_and_plain_quotes(people: Sidekey) -> None:
    text = 'id\x01full_name\n1\x01"Al" Lee\n'
    assert "--separator" in people.fails("load", "t", "-", stdin=text)
    assert "--no-quotes" in people.fails("load", "t", "-", "--separator", "\x01", stdin=text)
    people.ok("load", "t", "-", "--separator", "\x01", "--no-quotes", stdin=text)
    assert people.value("SELECT full_name FROM t") == '"Al" Lee'


def test_json_numbers_and_nested_values_arrive_as_written(people: Sidekey) -> None:
    nested = '{"a": [1.10, 123456789012345678901234567890, "}\\""]}'
    amount = "1234567890123456789012345678.91"
    text = f'{{"id":9007199254740993,"amount":{amount},"full_name":{nested}}}\n'
    text += '{"id":-1,"full_name":1.50,"amount":null}\n{"id":0,"full_name":""}\n'
    people.ok("load", "t", "-", stdin=text)
    assert people.rows("SELECT * FROM t WHERE full_name IS NOT NULL ORDER BY id") == [
        ["-1", "1.50", ""],
        ["0", "", ""],
        ["9007199254740993", nested, amount],
    ]


@pytest.mark.parametrize("encoding", ["GBK", "GB18030", "UTF-16"])
def test_other_character_sets(people: Sidekey, encoding: str) -> None:
    """In GBK the second bytes of 億 and 誠 are those of a pipe and a backslash."""
    data = "id|full_name\n1|abc\n2|张伟億誠\n".encode(encoding)
    message = people.fails("load", "t", "-", stdin=data)
    assert (
        f"line {1 if encoding == 'UTF-16' else 3}: byte 0x" in message and "--encoding" in message
    )
    people.ok("load", "t", "-", "--encoding", encoding, stdin=data)
    assert people.rows("SELECT full_name FROM t") == [["abc"], ["张伟億誠"]]


@pytest.mark.parametrize("tail", [b"\x81\x20\n", b"\xd5"], ids=["invalid", "cut short"])
def test_damaged_gbk_names_its_line(people: Sidekey, tail: bytes) -> None:
    data = "id,full_name\n1,张伟\n2,".encode("gbk") + tail
    message = people.fails("load", "t", "-", "--encoding=GBK", stdin=data)
    assert "line 3: " in message and "not valid GBK" in message and "through line 2." in message


@pytest.mark.parametrize("encoding", ["UTF-8", "GBK"])
def test_records_and_characters_may_straddle_reads(people: Sidekey, encoding: str) -> None:
    rng = random.Random(2)
    names = [
        "".join(rng.choices(["张", '"', "\r\n", ","], k=rng.randint(1, 6))) for _ in range(60000)
    ]
    quoted = (name.replace('"', '""') for name in names)
    text = "id,full_name\r\n" + "".join(f'{i},"{name}"\r\n' for i, name in enumerate(quoted))
    message = people.fails(
        "load", "t", "-", "--encoding", encoding, stdin=(text + "x,y").encode(encoding)
    )
    assert f"line {text.count(chr(10)) + 1}: column id" in message
    assert people.rows("SELECT full_name FROM t ORDER BY id") == [[name] for name in names]


def load_one(sidekey: Sidekey, kind: str, text: str, *options: str) -> tuple[str, str]:
    """Loads one value from a file with semicolons; returns what was stored, and the messages."""
    sidekey.sql(f"CREATE TABLE one (k INT PRIMARY KEY, v {kind})")
    result = sidekey.run("load", "one", "-", *options, stdin=f"k;v\n1;{text}\n")
    return sidekey.sql("SELECT v FROM one")[2:-1], result.err


@pytest.mark.parametrize(
    ("kind", "text", "option", "stored"),
    [
        ("DATE", "01/02/2024", "--date-format=%d/%m/%Y", "2024-02-01"),
        ("DATE", "1/2/2024", "--date-format=%m/%d/%Y", "2024-01-02"),
        ("DATE", "31 Jan 2024", "--date-format=%d %b %Y", "2024-01-31"),
        ("DATE", "2024-03-04", "--date-format=%d/%m/%Y", "2024-03-04"),
        ("DATE", "2024年3月4日", "--date-format=%Y年%m月%d日", "2024-03-04"),
        ("TIMESTAMP", "1/2/24 1:05:06.25 PM", "--date-format=%D %r", "2024-01-02 13:05:06.250"),
        (
            "TIMESTAMP",
            "02.01.2024 08:00+0800",
            "--date-format=%d.%m.%Y %R%z",
            "2024-01-02 00:00:00",
        ),
        ("TIMESTAMP", "1700000000", "--date-format=%s", "2023-11-14 22:13:20"),
        ("TIMESTAMP", "1700000000123", "--date-format=%Q", "2023-11-14 22:13:20.123"),
        ("DECIMAL(9,2)", "-1.234,50", "--decimal-comma", "-1234.50"),
        ("DECIMAL(9,2)", "1\u00a0234\u00a0567,5", "--decimal-comma", "1234567.50"),
        ("DECIMAL(9,2)", "1,234.50", "--decimal-point", "1234.50"),
        ("INT", "1.000", "--decimal-comma", "1000"),
        ("DOUBLE", "1.234", "--decimal-point", "1.234"),
        ("TEXT", "1.234,50", "--decimal-comma", '"1.234,50"'),
        ("BLOB", "\\x00fF", "--replace", "\\x00ff"),
        ("BLOB", "AB", "--replace", "\\x4142"),
    ],
)
def test_spellings(
    sidekey: Sidekey,
    monkeypatch: pytest.MonkeyPatch,
    kind: str,
    text: str,
    option: str,
    stored: str,
) -> None:
    monkeypatch.setenv("TZ", "EST5EDT")
    assert load_one(sidekey, kind, text, option) == (stored, "Loaded 1 row into one.\n")


@pytest.mark.parametrize(
    ("kind", "text", "options", "fix"),
    [
        ("DATE", "01/02/2024", "", "--date-format"),
        ("DATE", "45322", "", "--date-format"),
        ("TIMESTAMP", "1700000000", "", "--date-format %s"),
        ("DATE", "01/02/24", "--date-format=%d/%m/%Y", "--date-format"),
        ("DATE", "01/02/2024 x", "--date-format=%d/%m/%Y", "--date-format"),
        ("DECIMAL(9,2)", "1.234,50", "", "--decimal-comma"),
        ("DECIMAL(9,2)", "1,234", "", "--decimal-point"),
        ("DOUBLE", "1.234", "", "--decimal-comma"),
        ("INT", "1.000", "", "--decimal-comma"),
        ("DOUBLE", "12.50", "--decimal-comma", "marks no thousands"),
        ("DOUBLE", "0.125", "--decimal-comma", "marks no thousands"),
        ("DOUBLE", "12,50", "--decimal-point", "marks no thousands"),
        ("INT", "1,200", "--decimal-comma", "not a whole number"),
        ("BIGINT", "1.23457E+15", "", "rounded by a spreadsheet"),
        ("BLOB", "\\x00\\x01", "", "two hex digits a byte"),
    ],
)
def test_ambiguous_values_name_line_value_and_fix(
    sidekey: Sidekey, kind: str, text: str, options: str, fix: str
) -> None:
    stored, message = load_one(sidekey, kind, text, *options.split())
    assert stored == ""
    assert "line 2: column v: " in message and text in message and fix in message


def test_a_date_format_admits_no_impossible_day(sidekey: Sidekey) -> None:
    stored, message = load_one(sidekey, "DATE", "31/02/2024", "--date-format=%d/%m/%Y")
    assert stored == "" and "line 2: column v: " in message


def test_a_file_can_show_that_its_points_are_decimal(sidekey: Sidekey) -> None:
    assert load_one(sidekey, "DOUBLE", "0.5\n2;1.234")[0] == "0.5\n1.234"
