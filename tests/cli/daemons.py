"""Processes of `sidekey serve`, to start, kill and start again."""

import re
import signal
import subprocess
from pathlib import Path
from typing import Self

from harness import PATIENCE, Sidekey, Word, wait_until

REGISTERED = r"Receiving edits for .* at (\S+):(\d+)"


class Daemon:
    def __init__(self, command: list[str], log: Path) -> None:
        self.command, self.log_file = command, log
        self.process: subprocess.Popen[bytes] | None = None

    def start(self, wait: bool = True) -> None:
        """Returns once it is registered or, if it only consumes, has joined its group."""
        assert not self.process
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stderr=log)
        listens = "--publish" in self.command or "--consume" not in self.command
        if wait:
            self.expect(REGISTERED if listens else "Consuming")

    def log(self) -> str:
        """What it has said since it last started."""
        return self.log_file.read_text()

    def expect(self, pattern: str, times: int = 1) -> None:
        def said() -> bool:
            assert self.process and self.process.poll() is None, self.log()
            return len(re.findall(pattern, self.log())) >= times

        wait_until(said)

    def address(self) -> tuple[str, int]:
        """As it is advertised."""
        host, port = re.findall(REGISTERED, self.log())[-1]
        return host, int(port)

    def signal(self, number: int) -> None:
        assert self.process
        self.process.send_signal(number)

    def end(self, number: int) -> int:
        assert self.process
        process, self.process = self.process, None
        try:
            process.send_signal(number)
            return process.wait(PATIENCE)
        finally:
            process.kill()

    def kill(self) -> None:
        assert self.end(signal.SIGKILL) == -signal.SIGKILL, self.log()

    def stop(self) -> None:
        assert self.end(signal.SIGTERM) == 0, self.log()

    def peak_memory(self) -> int:
        """In bytes."""
        assert self.process
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024


class Daemons:
    """At the end of a `with`, those that still run must stop cleanly."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.all: list[Daemon] = []

    def start(self, sidekey: Sidekey, *options: Word, wait: bool = True) -> Daemon:
        log = self.folder / f"daemon{len(self.all)}.log"
        self.all.append(Daemon(sidekey.command("serve", *options), log))
        self.all[-1].start(wait)
        return self.all[-1]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        running = [daemon for daemon in self.all if daemon.process]
        for daemon in running:
            daemon.signal(signal.SIGCONT)
        statuses = [daemon.end(signal.SIGTERM) for daemon in running]
        for daemon in self.all:
            print(daemon.log())  # pytest shows it if the test has failed
        assert not any(statuses), statuses
