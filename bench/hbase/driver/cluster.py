"""The one cluster that all contestants share, their workers, and what is known to be loaded."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from interfaces import Interfaces
from workers import Worker

ROOT = Path(__file__).resolve().parents[3]
SCRIPT = ROOT / "tests" / "cluster" / "cluster"
JAVA = ROOT / "build" / "bench-hbase"
NAMESPACE = "bench"
HOUR_MS = 3_600_000

# For servers and clients alike. Phoenix's lazy third phase stays off, as by default: it leaves
# entries unverified, and every read then repairs them.
SETTINGS = {
    "phoenix.index.population.wait.time": 0,
    "phoenix.index.repair.logging.percent": 0,
    "phoenix.index.useServerMetadata": "false",
    "phoenix.mutate.batchSize": 1000,
    "phoenix.query.timeoutMs": HOUR_MS,
    # Together they must fit the old generation, two thirds of the heap, or it is collected all day.
    "hfile.block.cache.size": 0.35,
    "hbase.regionserver.global.memstore.size": 0.15,
    "hbase.rpc.timeout": HOUR_MS,
    "hbase.client.scanner.timeout.period": HOUR_MS,
    "mapreduce.local.map.tasks.maximum": 4,  # IndexTool reads all regions at once, ...
    "mapreduce.client.completion.pollinterval": 50,  # ... and is not waited for longer than it runs
    "mapreduce.client.progressmonitor.pollinterval": 50,
}


class Cluster:
    def __init__(self, folder: Path, build: Path) -> None:
        self.folder, self.build = folder, build
        port = (folder / "shape").read_text().split()[0]
        self.address = f"hbase+zk://127.0.0.1:{port}/hbase?namespace={NAMESPACE}"
        env = {**os.environ, "CLASSPATH": f"{JAVA}/classes:{JAVA}/jars/*"}
        java: list[str | Path] = [SCRIPT, "java", folder, "-Xms1g", "-Xmx2g", "-Duser.timezone=UTC"]
        java += [f"-Djava.io.tmpdir={folder}/tmp", "Worker"]
        self.java = Worker("Java", java, env)
        self.phoenix = Worker("Phoenix", java, env)
        self.sidekey = Worker("Sidekey", [build / "bench" / "bench_hbase", self.address])
        self.interfaces = Interfaces(ROOT, build, self.address, java, env)
        # For each table that is loaded and whole, the next serial number of each kind of write.
        self.ledger_file = folder / "bench.json"
        self.ledger: dict[str, dict[str, int]] = {}
        if self.ledger_file.exists():
            self.ledger = json.loads(self.ledger_file.read_text())

    def save(self) -> None:
        self.ledger_file.write_text(json.dumps(self.ledger))

    def server_seconds(self) -> float:
        """The processor time that the region servers have used so far."""
        ticks = 0
        for file in self.folder.glob("rs*.pid"):
            fields = Path("/proc", file.read_text().strip(), "stat").read_text().split()
            ticks += int(fields[13]) + int(fields[14])
        return ticks / os.sysconf("SC_CLK_TCK")

    def install(self) -> None:
        """Has the cluster run the coprocessor as it is now built."""
        command: list[str | Path] = [self.build / "sidekey", "--store", self.address]
        jar, installed = (
            self.build / "sidekey-coprocessor.jar",
            self.folder / "bench-installed.jar",
        )
        if not installed.exists():
            target = (self.folder / "coprocessor").as_uri()
            subprocess.run([*command, "install", "--to", target], check=True, stdout=2)
        elif installed.read_bytes() != jar.read_bytes():
            subprocess.run([*command, "upgrade"], check=True, stdout=2)
        shutil.copyfile(jar, installed)


def is_running(folder: Path) -> bool:
    try:
        pid = (folder / "master.pid").read_text().strip()
        return f"{folder}/conf:" in Path("/proc", pid, "cmdline").read_text()
    except FileNotFoundError:
        return False


@contextmanager
def open_cluster(kept: Path | None, build: Path) -> Iterator[Cluster]:
    """A cluster in the folder `kept` is started if need be, and left running."""
    with ExitStack() as stack:
        folder = Path(kept or stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        if not is_running(folder):
            env = {"PORT": "0", "HEAP": "6g", **os.environ, "PHOENIX": "1"}
            # A heap that starts small grows by full collections, in the middle of someone's round.
            env["JAVA_TOOL_OPTIONS"] = "-XX:InitialRAMPercentage=50"
            pairs = [f"{key}={value}" for key, value in SETTINGS.items()]
            start: list[str | Path] = [SCRIPT, "start", folder, *pairs]
            subprocess.run(start, check=True, env=env, stdout=2, start_new_session=bool(kept))
        if not kept:
            stack.callback(lambda: subprocess.run([SCRIPT, "stop", folder], check=True))
        cluster = Cluster(folder, build.resolve())
        for worker in (cluster.java, cluster.phoenix, cluster.sidekey, cluster.interfaces):
            stack.callback(worker.close)
        yield cluster
