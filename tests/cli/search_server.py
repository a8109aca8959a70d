"""Real OpenSearch, and a proxy that tests put before it to add TLS, passwords and faults."""

import http.client
import json
import shutil
import ssl
import subprocess
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self

from harness import PATIENCE, ROOT, Sidekey

Answer = tuple[int, Any]  # an HTTP status, and JSON


class SearchServer:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="sidekey-search."))  # pytest's own are private
        self.url = ""

    def control(self, command: str) -> str:
        script = ROOT / "tests" / "cluster" / "opensearch"
        return subprocess.check_output([script, command, self.folder], text=True).strip()

    def start(self) -> None:
        self.url = self.control("start")
        self("GET", f"/_cluster/health?wait_for_status=yellow&timeout={PATIENCE}s")

    def kill(self) -> None:
        self.control("kill")

    def send(self, method: str, path: str, body: bytes, kind: str = "application/json") -> Answer:
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=PATIENCE)
        try:
            connection.request(method, path, body, {"Content-Type": kind})
            response = connection.getresponse()
            return response.status, json.load(response)
        finally:
            connection.close()

    def __call__(self, method: str, path: str, body: Any = None) -> Any:
        """Makes a call that must succeed."""
        status, answer = self.send(method, path, json.dumps(body).encode() if body else b"")
        assert status // 100 == 2, answer
        return answer

    def indexes(self) -> list[str]:
        return list(self("GET", "/sidekey*/_alias"))

    def empty(self) -> None:
        for name in self.indexes():
            self("DELETE", f"/{name}")

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.folder)


@dataclass
class Request:
    server: SearchServer
    method: str
    path: str
    headers: Message
    body: bytes

    def forward(self) -> Answer:
        kind = self.headers.get("Content-Type", "application/json")
        return self.server.send(self.method, self.path, self.body, kind)

    def items(self) -> list[bytes]:
        """Of a bulk request, each as its one or two lines."""
        lines = iter(self.body.splitlines(keepends=True))
        return [line + (next(lines) if "index" in json.loads(line) else b"") for line in lines]


def make_certificate(folder: Path, name: str) -> Path:
    """A file with a key, and a certificate for 127.0.0.1 that signs itself."""
    file = folder / f"{name}.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    words = [*command.split(), *subject, "-keyout", "-", "-out", "-"]
    file.write_bytes(subprocess.run(words, check=True, capture_output=True).stdout)
    return file


class Proxy:
    """Answers each request by its `rule`, which at first forwards it. With a `certificate` it speaks
    TLS, and with a `client` too, only to whoever shows that one."""

    def __init__(
        self, server: SearchServer, certificate: Path | None = None, client: Path | None = None
    ) -> None:
        self.rule: Callable[[Request], Answer] = Request.forward
        self.requests: list[Request] = []
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def answer(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(
                    server, self.command, self.path.removeprefix(server.url), self.headers, body
                )
                proxy.requests.append(request)
                status, answer = proxy.rule(request)
                text = json.dumps(answer).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(text)))
                if status // 100 == 3:
                    self.send_header("Location", answer)
                self.end_headers()
                self.wfile.write(text)

            do_GET = do_PUT = do_POST = do_DELETE = answer

            def log_message(self, *_: object) -> None:
                pass

        self.listener = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            if client:
                context.load_verify_locations(client)
                context.verify_mode = ssl.CERT_REQUIRED
            self.listener.socket = context.wrap_socket(self.listener.socket, server_side=True)
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.listener.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.listener.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.listener.shutdown()
        self.listener.server_close()


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def create_index(url: str, columns: str = "name", options: str = "", name: str = "names") -> str:
    """The statement, for table t."""
    return f"CREATE INDEX {name} ON t USING opensearch ({columns}) WITH (url = '{url}'{options})"


def keys(sidekey: Sidekey, where: str) -> list[str]:
    return [row[0] for row in sidekey.rows(f"SELECT k FROM t WHERE {where}")]


def found(sidekey: Sidekey, text: str, column: str = "name") -> list[str]:
    return keys(sidekey, f"{column} MATCH {quote(text)} ORDER BY k")
