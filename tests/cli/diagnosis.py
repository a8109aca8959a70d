"""Reads the warnings of `sidekey status`, and applies their fixes as an operator would."""

import os
import subprocess
from pathlib import Path
from typing import Any

from harness import PATIENCE, PROGRAM, Sidekey, wait_until

Advice = dict[str, Any]


def warnings(sidekey: Sidekey, trouble: str, *options: str) -> dict[str, Advice]:
    """By the index, or else the table, that each is about."""
    return {
        line["index"] or line["table"]: warning
        for line in sidekey.records("status", *options)
        for warning in line["warnings"]
        if warning["trouble"] == trouble
    }


def await_warning(sidekey: Sidekey, trouble: str, subject: str) -> Advice:
    found: dict[str, Advice] = {}
    wait_until(lambda: found.update(warnings(sidekey, trouble)) or subject in found)
    return found[subject]


def apply_fix(sidekey: Sidekey, warning: Advice) -> None:
    if warning["fix_in"] == "sql":
        sidekey.sql(warning["fix"])
        return
    assert warning["fix_in"] == "shell" and sidekey.store
    path = f"{Path(PROGRAM).parent}:{os.environ['PATH']}"
    settings = os.environ | {"PATH": path, "SIDEKEY_STORE": sidekey.store}
    subprocess.run(warning["fix"], shell=True, env=settings, check=True, timeout=PATIENCE)
