"""Programs with a SQLite that load the extension: the shell, Python and sqlite-jdbc. The last two
are made to answer as the first does, so that one test serves for all."""

import os
import re
import subprocess
from pathlib import Path

from harness import PATIENCE, PROGRAM, ROOT

EXTENSION = Path(PROGRAM).with_name("sidekey_sqlite.so")
HOSTS = ["shell", "python", "jdbc"]
PYTHON = "/usr/bin/python3"  # Debian's: some other builds cannot load extensions
SOURCES = Path(__file__).with_name("sqlite_hosts")
END = "end-of-answer"


class Refused(Exception):
    pass


def quoted(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def environment(kind: str) -> dict[str, str]:
    """A sanitized extension needs its runtime loaded first. Only the shell frees all its memory."""
    libraries = subprocess.check_output(["ldd", EXTENSION], text=True)
    return os.environ | {
        "LD_PRELOAD": " ".join(re.findall(r"/\S*libasan\S*", libraries)),
        "ASAN_OPTIONS": "" if kind == "shell" else "detect_leaks=0:handle_segv=0",
        "PYTHONUTF8": "1",
    }


def command(kind: str) -> list[str | Path]:
    if kind == "shell":
        return ["sqlite3", "-batch", "-init", os.devnull]
    if kind == "python":
        return [PYTHON, SOURCES / "host.py"]
    jar = subprocess.check_output([ROOT / "tests" / "cluster" / "sqlite-jdbc"], text=True).strip()
    return ["java", "-XX:TieredStopAtLevel=1", "-cp", jar, SOURCES / "Host.java"]


class Host:
    def __init__(self, kind: str) -> None:
        self.process = subprocess.Popen(
            command(kind),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment(kind),
            encoding="utf-8",
        )

    def __call__(self, statement: str) -> list[str]:
        """The rows of one statement, each as its values with | between them."""
        assert self.process.stdin and self.process.stdout
        ending = "" if statement.startswith(".") else ";"
        print(f"{statement}{ending}\n.print {END}", file=self.process.stdin, flush=True)
        lines: list[str] = []
        while (line := self.process.stdout.readline()) != f"{END}\n":
            assert line, "the host ended:\n" + "\n".join(lines)
            lines.append(line.removesuffix("\n"))
        for line in lines:
            if error := re.fullmatch(r"(?:Parse |Runtime )?[Ee]rror[^:]*: (.*)", line):
                raise Refused(error[1])
        return lines

    def refusal(self, statement: str) -> str:
        try:
            rows = self(statement)
        except Refused as refused:
            return str(refused)
        raise AssertionError(f"{statement} gave {rows}")

    def connect(self) -> None:
        """Closes the connection, and opens another with the extension."""
        self(".open")
        self(f".load {EXTENSION.with_suffix('')}")

    def open(self, store: str, *options: str) -> None:
        self.connect()
        self(f"SELECT sidekey_open({', '.join(map(quoted, [store, *options]))})")

    def execute(self, statements: str) -> int:
        [changes] = self(f"SELECT sidekey_exec({quoted(' '.join(statements.split()))})")
        return int(changes)

    def close(self) -> None:
        """A sanitizer's report comes last. The shell's exit status only tells of a refusal."""
        self(".open")
        assert self.process.communicate(timeout=PATIENCE)[0] == ""
