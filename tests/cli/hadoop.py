"""HDFS, with an HBase of its own on it."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from harness import PATIENCE, ROOT, Sidekey
from java_client import JavaClient
from nodes import control

NAMESPACE = "on_hdfs"
ON_HDFS = ("hbase.rootdir=hdfs://ha/hbase", "hbase.fs.tmp.dir=hdfs://ha/loads")


class Hdfs:
    """Runs tests/cluster/hdfs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __call__(self, command: str, *words: str) -> str:
        script = ROOT / "tests" / "cluster" / "hdfs"
        return subprocess.check_output(
            [script, command, self.folder, *words], text=True, timeout=PATIENCE
        )

    def listing(self, *folders: str) -> dict[str, tuple[str, str]]:
        """The permissions and the owner of all that is in the folders."""
        lines = [line.split(maxsplit=7) for line in self("dfs", "-ls", "-R", *folders).splitlines()]
        return {words[7]: (words[0], words[2]) for words in lines}

    def share_settings(self, cluster: Path) -> None:
        (cluster / "conf").mkdir(parents=True, exist_ok=True)
        for name in ("core-site.xml", "hdfs-site.xml"):
            shutil.copy(self.folder / "conf" / name, cluster / "conf")


@contextmanager
def running_hdfs(folder: Path, patch: pytest.MonkeyPatch) -> Iterator[Hdfs]:
    hdfs = Hdfs(folder)
    hdfs("start")
    try:
        patch.setenv("HADOOP_CONF_DIR", str(folder / "conf"))
        yield hdfs
    finally:
        hdfs("stop")


@contextmanager
def hbase_on_hdfs(
    folder: Path, servers: int, *settings: str
) -> Iterator[tuple[Hdfs, Sidekey, JavaClient]]:
    """Stands in for the usual cluster. The servers and Sidekey are two users, and neither is HDFS's
    superuser."""
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        hdfs = stack.enter_context(running_hdfs(folder / "hdfs", patch))
        hdfs.share_settings(folder / "hbase")
        patch.setenv("SIDEKEY_TEST_CLUSTER", str(folder / "hbase"))
        patch.setenv("HADOOP_USER_NAME", "hbase")
        address = control("start", *ON_HDFS, *settings, SERVERS=str(servers), PORT="0")
        stack.callback(control, "stop")
        java = JavaClient()
        stack.callback(java.close)
        patch.setenv("HADOOP_USER_NAME", "builder")
        sidekey = Sidekey(f"{address}?namespace={NAMESPACE}&lease_ms=200")
        stack.callback(sidekey.close)
        yield hdfs, sidekey, java
