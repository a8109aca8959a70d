"""The prompt, through a pseudo-terminal."""

from pathlib import Path

import pytest

from harness import Sidekey, Terminal

pytestmark = pytest.mark.embedded

UP = "\x1b[A"


class Prompt(Terminal):
    def __init__(self, sidekey: Sidekey) -> None:
        super().__init__(sidekey, "sql")
        self.expect("sidekey> ")

    def enter(self, keys: str, then: str = "sidekey> ") -> str:
        """Types a line, and returns what is shown until the next prompt."""
        self.type(keys + "\r")
        return self.expect("\n" + then)

    def leave(self) -> None:
        self.type("\x04")
        assert self.end().status == 0


def test_a_statement_may_span_lines(shop: Sidekey) -> None:
    prompt = Prompt(shop)
    prompt.enter("SELECT order_id, ';' AS s", then="     ... ")
    prompt.enter("\tFROM orders -- ;", then="     ... ")
    assert "order_id  s\n--------  -\no1001     ;\n(1 row)\n" in prompt.enter("LIMIT 1;")
    assert "(4 rows changed)" in prompt.enter("DELETE FROM orders WHERE user_id = 'u1';")
    prompt.leave()


def test_an_error_does_not_end_the_prompt(shop: Sidekey) -> None:
    prompt = Prompt(shop)
    assert "Error: " in prompt.enter("SELECT * FROM absent; DELETE FROM orders;")
    assert "12\n" in prompt.enter("SELECT count(*) FROM orders;")
    prompt.type(".quit\r")
    assert prompt.end().status == 0


def test_history_lasts_and_holds_whole_statements(sidekey: Sidekey, tmp_path: Path) -> None:
    prompt = Prompt(sidekey)
    prompt.enter("SELECT '张' ||", then="     ... ")
    prompt.enter("'伟' AS name;")
    prompt.enter("SELECT 6 * 7;")
    assert "42\n" in prompt.enter(UP)
    prompt.leave()
    assert (tmp_path / ".sidekey_history").stat().st_mode & 0o077 == 0

    prompt = Prompt(sidekey)
    assert "张伟\n" in prompt.enter(UP + UP)
    prompt.leave()


def test_the_history_file_can_be_moved(
    sidekey: Sidekey, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("SIDEKEY_HISTORY", str(tmp_path / "elsewhere"))
    prompt = Prompt(sidekey)
    prompt.enter("SELECT 4711;")
    prompt.leave()
    assert "4711" in (tmp_path / "elsewhere").read_text()
    assert not (tmp_path / ".sidekey_history").exists()


def test_completion(shop: Sidekey) -> None:
    prompt = Prompt(shop)
    assert "129.90\n" in prompt.enter("sel\t amo\t FRO\t o\t WHER\t order_\t = 'o1001';")
    prompt.type("DROP INDEX i\t\t")
    prompt.expect("idx_status_order  idx_user_order")
    prompt.enter("s\t;")
    assert "orders\n" in prompt.enter(".ta\t")
    prompt.enter("CREATE TABLE 客户 (编号 INT PRIMARY KEY, 编码 TEXT);")
    assert "(0 rows)" in prompt.enter("SELECT 编\t号 FROM 客\t;")
    prompt.leave()
    assert "idx_status_order" not in shop.ok("status").out


def test_chinese_is_edited_by_character_in_any_locale(
    sidekey: Sidekey, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("LC_ALL", "C")
    prompt = Prompt(sidekey)
    assert "E5BCA0E4BC9F\n" in prompt.enter("SELECT hex('张三\x7f伟');")
    prompt.leave()


def test_dot_commands(shop: Sidekey) -> None:
    prompt = Prompt(shop)
    assert ".schema" in prompt.enter(".help")
    assert "CREATE INDEX" in prompt.enter(".schema orders")
    prompt.enter(".format csv")
    prompt.enter(".timer on")
    assert "a,b\n1,2\n(1 row)\nTime: " in prompt.enter("SELECT 1 AS a, 2 AS b;")
    assert "Error: unknown format 'xml'" in prompt.enter(".format xml")
    assert "Error: usage: .timer on|off" in prompt.enter(".timer")
    assert "Error: .tables takes no argument" in prompt.enter(".tables x")
    prompt.leave()


def test_ctrl_c_drops_the_line_or_stops_the_statement(sidekey: Sidekey) -> None:
    prompt = Prompt(sidekey)
    prompt.enter("SELECT 'open", then="     ... ")
    prompt.type("\x03")
    prompt.expect("sidekey> ")
    endless = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT max(n) FROM c"
    prompt.type(f"SELECT 1; {endless};\r")
    prompt.expect("(1 row)")
    prompt.type("\x03")
    assert "Error: interrupted" in prompt.expect("sidekey> ")
    assert "42\n" in prompt.enter("SELECT 6 * 7;")
    prompt.leave()
