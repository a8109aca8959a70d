"""The daemon's page and metrics, and what `status` says once the daemon has stopped."""

import http.client
import json
import re
import subprocess
from collections.abc import Callable
from html.parser import HTMLParser
from pathlib import Path

import pytest

from daemons import Daemon, Daemons
from diagnosis import await_warning
from harness import PATIENCE, Sidekey, wait_until
from java_client import JavaClient

INDEX = """<img src=x onerror="document.title='taken'">\\&amp;"""
ROW_KEY = "s</code><script>document.title='taken'</script><b>"


class Site:
    def __init__(self, daemon: Daemon) -> None:
        [(self.url, self.port)] = re.findall(r"(http://127\.0\.0\.1:(\d+)/)", daemon.log())

    def ask(self, path: str, method: str = "GET", **headers: str) -> tuple[int, str]:
        connection = http.client.HTTPConnection("127.0.0.1", int(self.port), timeout=PATIENCE)
        try:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def browse(self, profile: Path, *options: str) -> str:
        """Runs Chromium, which can reach nothing else, until the page's script has drawn it."""
        command = [
            *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server"),
            *("--disable-dev-shm-usage", "--disable-background-networking"),
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            *(f"--user-data-dir={profile}", "--virtual-time-budget=2000", *options, self.url),
        ]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=True)
        return done.stdout


class Document(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.texts: list[tuple[str, str]] = []  # each with the tag that opened last
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.tags.append(tag)

    def handle_data(self, data: str) -> None:
        self.texts.append((self.tags[-1] if self.tags else "", data))


def with_load(read: Callable[[], str], sign: str) -> str:
    """Reads until the text has the sign, since a report lacks regions if the master was slow."""
    texts: list[str] = []
    wait_until(lambda: texts.append(read()) or sign in texts[-1])
    return texts[-1]


def check_page(site: Site, profile: Path) -> None:
    page = Document(with_load(lambda: site.browse(profile, "--dump-dom"), "t (the table)"))
    assert ("td", INDEX) in page.texts and ("code", ROW_KEY) in page.texts
    assert ("title", "Sidekey") in page.texts
    assert page.tags.count("script") == 1 and not {"img", "b"} & set(page.tags)
    assert ("span", "ready") in page.texts and ("span", "building") in page.texts
    assert any(re.match(r"\d+ rows read", text) for _, text in page.texts)
    assert {"progress", "polyline"} <= set(page.tags)


def check_metrics(site: Site) -> None:
    metrics = with_load(lambda: site.ask("/metrics")[1], 'sidekey_region_writes_total{table="t"')
    lint = subprocess.run(
        ["promtool", "check", "metrics"], input=metrics, text=True, capture_output=True, check=False
    )
    assert (lint.returncode, lint.stdout, lint.stderr) == (0, "", "")
    samples = [line.rsplit(" ", 1) for line in metrics.splitlines() if not line.startswith("#")]
    values = {series: float(value) for series, value in samples}
    assert len(values) == len(samples)
    labels = f'table="t",index={json.dumps(INDEX)}'
    assert values[f'sidekey_index_state{{{labels},state="ready"}}'] == 1
    assert values[f"sidekey_index_lag_seconds{{{labels}}}"] >= 0
    assert values['sidekey_index_build_rows{table="t",index="slow"}'] >= 0
    assert values[f'sidekey_warning{{level="note",trouble="unused",{labels}}}'] == 1
    assert values["sidekey_daemon_changes_total"] > 0 and values["sidekey_report_up"] == 1


@pytest.mark.hbase
def test_the_page_the_metrics_and_a_stopped_daemon(
    sidekey: Sidekey, java: JavaClient, namespace: str, daemons: Daemons, tmp_path: Path
) -> None:
    java("create", f"{namespace}:t", "splits=" + ROW_KEY.replace("=", "\\x3D"))
    java("fill", f"{namespace}:t", "2000")
    sidekey.sql("CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, g TEXT)")
    daemon = daemons.start(sidekey, "--http", "0", "--upkeep=no")
    site = Site(daemon)
    name = INDEX.replace('"', '""')
    sidekey.sql(f"""CREATE INDEX "{name}" ON t (g) WITH (maintenance = 'async')""")
    sidekey.start("sql", "--rate=1", "CREATE INDEX slow ON t (n)")

    def is_complete() -> bool:
        code, body = site.ask("/status.json")
        lines = json.loads(body) if code == 200 else []
        if [line["state"] for line in lines] != [None, "ready", "building"]:
            return False
        table, fed, slow = lines
        drawn = json.loads(site.ask("/history.json")[1])["lag"] and len(table["regions"]) == 2
        return drawn and fed["lag_ms"] is not None and slow["detail"][0].isdigit()

    wait_until(is_complete)
    assert json.loads(site.ask("/status.json")[1])[1].keys() == sidekey.index(INDEX).keys()
    check_metrics(site)
    check_page(site, tmp_path / "chromium")

    assert site.ask("/", "HEAD") == (200, "")
    assert site.ask("/", Host="localhost:1")[0] == 200
    assert site.ask("/status.json", Host="rebound.invalid")[0] == 403
    assert site.ask("/status.json", "DELETE")[0] == 405
    assert site.ask("/../page.js")[0] == 404
    assert f"--http {site.port}: cannot listen there" in sidekey.fails("serve", "--http", site.port)

    daemon.stop()
    wait_until(lambda: "no daemon" in await_warning(sidekey, "feed_stopped", INDEX)["message"])
    result = sidekey.run("status", "--check")
    assert result.status == 1 and result.err.startswith("critical (")
    assert "start sidekey serve\n    shell: sidekey serve\n" in result.err
