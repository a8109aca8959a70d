"""scripts/demo, at its full size on the embedded store."""

import os
import re
import subprocess
from pathlib import Path

from harness import ON_HBASE, PATIENCE, PROGRAM, ROOT


def test_demo(tmp_path: Path, store: str) -> None:
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    environment = os.environ | {"TMPDIR": str(scratch), "SIDEKEY_STORE": str(scratch / "mine")}
    command, rows = [str(ROOT / "scripts" / "demo"), PROGRAM], 1000000
    environment.pop("ROWS", None)
    if ON_HBASE:
        command, rows = [*command, store], 10000
        environment["ROWS"] = str(rows)
    text = subprocess.check_output(command, env=environment, text=True, timeout=PATIENCE)
    assert list(scratch.iterdir()) == []
    assert f"Loaded {rows:,} rows into orders." in text and "orders is clean" in text

    sections = dict(re.findall(r"^== (.*)\n((?:(?!== ).*\n)*)", text, re.MULTILINE))
    for question, index, lines in (
        ("One user's latest 20 orders", "idx_user_order", 20),
        ("PAID orders of the last day", "idx_status_order", 1),
    ):
        slow, _, slow_plan = sections[f"{question}, without an index"].partition("Time: ")
        fast, _, fast_plan = sections[f"{question}, with its index"].partition("Time: ")
        assert slow == fast and len(fast.split("-\n")[1].splitlines()) == lines
        assert index in fast_plan and index not in slow_plan
