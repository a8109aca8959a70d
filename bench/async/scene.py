"""The processes of one run: a fresh cluster, the Java writer, the daemon and perhaps a broker."""

import json
import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

HERE = Path(__file__).resolve().parent
SCRIPTS = HERE.parents[1] / "tests" / "cluster"
BROKER_PORT = 21990
COLUMNS = "(k TEXT PRIMARY KEY, g TEXT, n BIGINT, pad TEXT)"

Command = list[str | Path]


class Talker:
    """A process that answers each line with some lines, and then with `end`."""

    def __init__(self, command: Command, end: str) -> None:
        self.end = end
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __call__(self, request: str) -> list[str]:
        assert self.process.stdin and self.process.stdout
        print(request, file=self.process.stdin, flush=True)
        lines: list[str] = []
        for line in self.process.stdout:
            if line.strip() == self.end:
                return lines
            if line.startswith("error "):
                break
            lines.append(line)
        raise RuntimeError(f"no answer to: {request}")

    def close(self) -> None:
        self.process.communicate()


class Scene:
    """Table `plain` has no index, and `indexed` has an asynchronous one. Each has four regions."""

    def __init__(self, stack: ExitStack, sidekey: Command, folder: Path, options: Command) -> None:
        self.sidekey, self.options = sidekey, options
        self.start_daemon()
        stack.callback(self.stop_daemon)
        tool = Talker([SCRIPTS / "cluster", "tool", folder], "ok")
        for table in ("plain", "indexed"):
            tool(f"create {table} splits=2,4,6")
        tool.close()
        java: Command = [SCRIPTS / "cluster", "java", folder, "-Xmx1g", HERE / "Writer.java"]
        self.writer = Talker(java, "done")
        stack.callback(self.writer.close)
        self.sql = Talker([*sidekey, "sql", "--format=json"], '[{"done":1}]')
        stack.callback(self.sql.close)
        self.query(f"CREATE TABLE indexed {COLUMNS}")
        self.query("CREATE INDEX by_g ON indexed (g, n) WITH (maintenance = 'async')")

    def query(self, statement: str) -> list[dict[str, int]]:
        answer = "".join(self.sql(f"{statement}; SELECT 1 AS done;"))
        rows: list[dict[str, int]] = json.loads(answer or "[]")
        return rows

    def wait(self) -> None:
        subprocess.run([*self.sidekey, "wait", "indexed", "--timeout=600"], check=True, stdout=2)

    def start_daemon(self) -> None:
        self.daemon = subprocess.Popen([*self.sidekey, "serve", *self.options])

    def stop_daemon(self) -> None:
        self.daemon.terminate()
        self.daemon.wait()

    def daemon_peak_bytes(self) -> int:
        status = Path(f"/proc/{self.daemon.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024

    def daemon_cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.daemon.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def start_broker(stack: ExitStack, folder: Path) -> Command:
    """Returns the options of a daemon that both publishes and consumes."""
    socket.create_server(("127.0.0.1", BROKER_PORT)).close()  # fails if the port is taken
    broker = subprocess.Popen([SCRIPTS / "kafka", "run", folder, str(BROKER_PORT)], stdout=2)
    stack.callback(broker.wait)
    stack.callback(broker.kill)
    address = f"127.0.0.1:{BROKER_PORT}"
    while subprocess.run(
        ["kcat", "-b", address, "-L"], check=False, capture_output=True
    ).returncode:
        if broker.poll() is not None:
            raise RuntimeError("the broker ended as it started")
        time.sleep(0.2)
    return ["--publish=changes", "--consume=changes", f"--brokers={address}"]


@contextmanager
def open_scene(program: Path, settings: list[str], through_kafka: bool) -> Iterator[Scene]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        start: Command = [SCRIPTS / "cluster", "start", folder, *settings]
        address = subprocess.check_output(start, env={"PORT": "0", **os.environ}, text=True)
        stack.callback(lambda: subprocess.run([SCRIPTS / "cluster", "stop", folder], check=True))
        options = start_broker(stack, folder / "kafka") if through_kafka else []
        yield Scene(stack, [program, "--store", address.strip()], folder, options)
