"""Submits the jar for Spark. $SIDEKEY_SPARK_JAR names it; a sanitized build has none."""

import fcntl
import os
import re
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from harness import ROOT, Result, Sidekey

JAR = Path(os.environ.get("SIDEKEY_SPARK_JAR", ROOT / "build" / "develop" / "sidekey-spark.jar"))
PATIENCE = 3600 if os.environ.get("SIDEKEY_TEST_FULL") == "1" else 600  # seconds


class Job:
    """One spark-submit, from the start of a `with`. Its scheduler waits whenever its log is not
    being read, so it is never more than a few tasks beyond the line that was last expected."""

    def __init__(self, sidekey: Sidekey, folder: Path, *words: str) -> None:
        script = ROOT / "tests" / "cluster" / "spark"
        self.log = ""
        self.process = subprocess.Popen(
            [script, "submit", folder / "spark", JAR, f"--store={sidekey.store}", *words],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        assert self.process.stderr
        fcntl.fcntl(self.process.stderr, fcntl.F_SETPIPE_SZ, 4096)
        self.watchdog = threading.Timer(PATIENCE, os.killpg, [self.process.pid, signal.SIGKILL])
        self.watchdog.start()

    def expect(self, pattern: str) -> re.Match[str]:
        assert self.process.stderr
        while line := self.process.stderr.readline().decode():
            self.log += line
            if match := re.search(pattern, line):
                return match
        raise AssertionError(f"no {pattern!r} in {self.log}")

    def kill_executor(self, number: str) -> None:
        threads = Path(f"/proc/{self.process.pid}/task")
        for listed in threads.glob("*/children"):
            with suppress(FileNotFoundError, ProcessLookupError):  # the thread has ended
                for child in listed.read_text().split():
                    if f"--executor-id\0{number}\0" in Path(f"/proc/{child}/cmdline").read_text():
                        return os.kill(int(child), signal.SIGKILL)
        raise AssertionError(f"there is no executor {number}")

    def finish(self) -> Result:
        out, err = self.process.communicate()
        self.log += err.decode()
        return Result(self.process.returncode, out.decode(), self.log)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.watchdog.cancel()
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()


def submit(sidekey: Sidekey, folder: Path, *words: str) -> Result:
    with Job(sidekey, folder, *words) as job:
        return job.finish()


def counts(result: Result) -> dict[str, int]:
    """Those of a verify."""
    [line] = [line for line in result.err.splitlines() if " rows=" in line]
    return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", line)}
