"""Runs the sidekey program as a user would: to its end, in the background or on a terminal."""

import csv
import fcntl
import io
import json
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(os.environ.get("SIDEKEY", ROOT / "build" / "sidekey")).resolve())
ON_HBASE = os.environ.get("SIDEKEY_TEST_STORE") == "hbase"
BEFORE_2_6 = os.environ.get("HBASE", "").startswith(("2.4.", "2.5."))
PATIENCE = 300  # seconds; only a hang takes this long
KEY_PATIENCE = 60

Word = str | Path


@dataclass
class Result:
    status: int
    out: str
    err: str


def zookeeper_port() -> int:
    return int(re.findall(r":(\d+)", os.environ["SIDEKEY_TEST_HBASE"])[0])


def master_address() -> str:
    """The cluster's address without ZooKeeper."""
    return f"hbase+rpc://127.0.0.1:{zookeeper_port() + 1}"


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)


def finish(process: subprocess.Popen[bytes], stdin: str | bytes = b"") -> Result:
    data = stdin.encode() if isinstance(stdin, str) else stdin
    try:
        out, err = process.communicate(data, timeout=PATIENCE)
    finally:
        process.kill()
    return Result(process.returncode, (out or b"").decode(), (err or b"").decode())


def send(process: subprocess.Popen[bytes], text: str) -> None:
    assert process.stdin
    process.stdin.write(text.encode())
    process.stdin.flush()


class Sidekey:
    """The program, aimed at one store."""

    def __init__(self, store: str | None) -> None:
        self.store = store
        self.children: list[subprocess.Popen[bytes]] = []

    def command(self, *words: Word) -> list[str]:
        return [PROGRAM, *(["--store", self.store] if self.store else []), *map(str, words)]

    def start(self, *words: Word, **options: Any) -> subprocess.Popen[bytes]:
        pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.children.append(subprocess.Popen(self.command(*words), **(pipes | options)))
        return self.children[-1]

    def run(self, *words: Word, stdin: str | bytes = b"", **options: Any) -> Result:
        return finish(self.start(*words, **options), stdin)

    def ok(self, *words: Word, stdin: str | bytes = b"", **options: Any) -> Result:
        result = self.run(*words, stdin=stdin, **options)
        assert result.status == 0, result.err
        return result

    def fails(self, *words: Word, stdin: str | bytes = b"", **options: Any) -> str:
        """Checks that a run fails with exactly one message, and returns its standard error."""
        result = self.run(*words, stdin=stdin, **options)
        assert result.status == 2, result
        assert result.err.startswith("sidekey: ") and result.err.count("\n") == 1, result.err
        return result.err

    def sql(self, text: str, *options: str) -> str:
        return self.ok("sql", *options, text).out

    def rows(self, query: str) -> list[list[str]]:
        return list(csv.reader(io.StringIO(self.sql(query), newline="")))[1:]

    def records(self, *words: Word) -> list[dict[str, Any]]:
        """The result of a command that succeeds."""
        records: list[dict[str, Any]] = json.loads(self.ok(*words, "--format=json").out)
        return records

    def index(self, name: str) -> dict[str, Any]:
        """The row of an index in `status`; empty if there is none."""
        return next((row for row in self.records("status") if row["index"] == name), {})

    def uses(self, index: str, query: str) -> bool:
        return f"index {index} " in self.sql(f"EXPLAIN {query}")

    def value(self, query: str) -> str:
        [[value]] = self.rows(query)
        return value

    def count(self, table: str) -> int:
        return int(self.value(f"SELECT count(*) FROM {table}"))

    def close(self) -> None:
        for child in self.children:
            child.kill()
            child.wait()
            for stream in (child.stdout, child.stderr):
                if stream:
                    stream.close()


def installed(namespace: str) -> Sidekey:
    """Installs the coprocessor for a namespace. A missing jar aborts servers, so the jar goes into
    the cluster's folder, which outlives the tables."""
    sidekey = Sidekey(f"{os.environ['SIDEKEY_TEST_HBASE']}?namespace={namespace}&lease_ms=200")
    folder = Path(os.environ["SIDEKEY_TEST_CLUSTER"], "coprocessor").resolve()
    sidekey.ok("install", "--to", folder.as_uri())
    return sidekey


class Terminal:
    """The program with a pseudo-terminal for its standard streams, but for those given."""

    def __init__(self, sidekey: Sidekey, *words: Word, **streams: Any) -> None:
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 200, 0, 0))
        self.unread = b""
        self.process = sidekey.start(
            *words,
            **({"stdin": slave, "stdout": slave, "stderr": slave} | streams),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def type(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def read(self) -> bool:
        assert select.select([self.master], [], [], KEY_PATIENCE)[0], self.unread
        try:
            self.unread += os.read(self.master, 65536)
        except OSError:  # the program has closed the terminal
            return False
        return True

    def expect(self, text: str) -> str:
        """Waits for `text`, and returns what was shown up to its end."""
        while text.encode() not in self.unread:
            assert self.read(), f"no {text!r} in {self.unread!r}"
        before, _, self.unread = self.unread.partition(text.encode())
        return (before.decode() + text).replace("\r\n", "\n")

    def end(self) -> Result:
        while self.read():
            pass
        os.close(self.master)
        return Result(self.process.wait(), self.unread.decode().replace("\r\n", "\n"), "")
