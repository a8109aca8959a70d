"""A real Kafka broker, and kcat as the other application that uses its topics."""

import json
import random
import shutil
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from harness import PATIENCE, ROOT, wait_until

PARTITIONS = 4  # as tests/cluster/kafka has


def free_ports(count: int) -> int:
    """The first of that many, between HBase's and those of outgoing connections."""
    while True:
        first = random.randrange(22000, 32000, 10)
        with ExitStack() as sockets:
            try:
                for port in range(first, first + count):
                    sockets.enter_context(socket.socket()).bind(("127.0.0.1", port))
            except OSError:
                continue
        return first


class Broker:
    def __init__(self, folder: Path, *settings: str) -> None:
        self.folder, self.port, self.settings = folder, free_ports(3), settings
        self.address, self.sasl_address = f"127.0.0.1:{self.port}", f"127.0.0.1:{self.port + 1}"
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        script = ROOT / "tests" / "cluster" / "kafka"
        command = [script, "run", self.folder, str(self.port), *self.settings]
        process = self.process = subprocess.Popen(command)

        def is_up() -> bool:
            assert process.poll() is None, "the broker ended as it started"
            ask = ["kcat", "-b", self.address, "-L", "-m", "1"]
            return b" 1 brokers" in subprocess.run(ask, check=False, capture_output=True).stdout

        wait_until(is_up)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def kcat(self, topic: str, *words: str, stdin: bytes = b"") -> bytes:
        command = ["kcat", "-b", self.address, "-t", topic, *words]
        return subprocess.check_output(command, input=stdin, timeout=PATIENCE)

    def write(self, topic: str, partition: int, *values: bytes) -> None:
        self.kcat(topic, "-P", "-p", str(partition), stdin=b"\n".join(values))

    def read(self, topic: str) -> list[tuple[int, bytes, dict[str, Any]]]:
        """The partition, key and value of every message. No key may hold a space or a line end."""
        lines = self.kcat(topic, "-C", "-e", "-q", "-f", r"%p %k %s\n").splitlines()
        fields = (line.split(b" ") for line in lines)
        return [(int(partition), key, json.loads(value)) for partition, key, value in fields]
