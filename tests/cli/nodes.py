"""The nodes of the cluster in $SIDEKEY_TEST_CLUSTER."""

import os
import subprocess

from harness import PATIENCE, ROOT


def control(command: str, *words: str, **variables: str) -> str:
    """Runs tests/cluster/cluster, and returns what it printed."""
    script, folder = ROOT / "tests" / "cluster" / "cluster", os.environ["SIDEKEY_TEST_CLUSTER"]
    return subprocess.check_output(
        [script, command, folder, *words], env=os.environ | variables, text=True, timeout=PATIENCE
    ).strip()


class Cluster:
    """Harms nodes, and remembers how to undo that."""

    def __init__(self) -> None:
        self.remedies: list[tuple[str, str]] = []

    def kill(self, node: str) -> None:
        control("kill", node)
        self.remedies.append(("up", node))

    def pause(self, node: str) -> None:
        control("pause", node)
        self.remedies.append(("resume", node))

    def heal(self) -> None:
        while self.remedies:
            control(*self.remedies.pop())
