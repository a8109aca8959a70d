"""HBase's Java client, on the cluster in $SIDEKEY_TEST_CLUSTER.

tests/cluster/tool/Tool.java lists its commands.
"""

import os
import subprocess
import uuid
from concurrent.futures import Future, ThreadPoolExecutor

from harness import PATIENCE, ROOT


class JavaClient:
    def __init__(self, **variables: str) -> None:
        """The variables join its environment, and may name another cluster."""
        environment = os.environ | variables
        self.process = subprocess.Popen(
            [ROOT / "tests" / "cluster" / "cluster", "tool", environment["SIDEKEY_TEST_CLUSTER"]],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def __call__(self, *words: str) -> list[str]:
        """Runs a command that must succeed, and returns its lines."""
        assert self.process.stdin and self.process.stdout
        print(*words, file=self.process.stdin, flush=True)
        lines: list[str] = []
        for line in self.process.stdout:
            if line == "ok\n":
                return lines
            assert not line.startswith("error "), f"{' '.join(words)}: {line}"
            lines.append(line.removesuffix("\n"))
        raise AssertionError("the Java client ended")

    def cells(self, *words: str) -> dict[str, dict[str, str]]:
        """Runs a get or a scan, and returns the values by row and column."""
        rows: dict[str, dict[str, str]] = {}
        for line in self(*words):
            row, column, _, value = line.split(" ")
            rows.setdefault(row, {})[column] = value
        return rows

    def index_table(self, namespace: str, index: str) -> str:
        """The HBase table that holds an index of table t."""
        [name] = [name for name in self("tables", namespace) if f":sidekey_t_{index}_" in name]
        return name

    def close(self) -> None:
        self.process.communicate(timeout=PATIENCE)


class Janitor:
    """Drops namespaces while later tests run, since that is mostly waiting."""

    def __init__(self) -> None:
        self.java = JavaClient()
        self.thread = ThreadPoolExecutor(1)
        self.drops: list[Future[list[str]]] = []

    @staticmethod
    def name() -> str:
        """For a namespace that does not exist yet."""
        return f"cli_{uuid.uuid4().hex[:12]}"

    def drop(self, namespace: str) -> None:
        self.drops.append(self.thread.submit(self.java, "drop_namespace", namespace))

    def wait(self) -> None:
        while self.drops:
            self.drops.pop().result()

    def close(self) -> None:
        self.thread.shutdown()
        self.java.close()
        self.wait()
