"""Clusters of a test's own that ask for Kerberos or TLS, with their KDC and their certificates."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import PATIENCE, ROOT, Sidekey, Word, wait_until
from java_client import JavaClient

SCRIPTS = ROOT / "tests" / "cluster"
PASSWORD = "open sesame"
USERS = ["alice", "reader", "writer", "mallory"]
PRINCIPALS = {"hbase": "hbase/localhost", "daemon": "sidekey/localhost"} | {u: u for u in USERS}
ACCESS_CONTROL = "org.apache.hadoop.hbase.security.access.AccessController"
HADOOP_2 = "--add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED"  # under HBase 2.4

Settings = dict[str, Word]


def run(*words: Word, **variables: str) -> str:
    done = subprocess.run(
        words,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def properties(settings: Settings) -> str:
    return "".join(
        f"<property><name>{name}</name><value>{value}</value></property>\n"
        for name, value in settings.items()
    )


def write_site(path: Path, settings: Settings) -> str:
    path.write_text(f"<configuration>\n{properties(settings)}</configuration>\n")
    return str(path)


class Kdc:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.variables = {
            "KRB5_CONFIG": str(folder / "krb5.conf"),
            "KRB5_KDC_PROFILE": str(folder / "kdc.conf"),
            "KRB5RCACHEDIR": str(folder),
            "JAVA_TOOL_OPTIONS": f"-Djava.security.krb5.conf={folder / 'krb5.conf'} {HADOOP_2}",
        }

    def control(self, command: str, *words: str) -> None:
        run(SCRIPTS / "kdc", command, self.folder, *words)

    def keytab(self, user: str) -> Path:
        return self.folder / f"{user}.keytab"

    def kinit(self, cache: Path, user: str, *options: str) -> str:
        """Returns a value for $KRB5CCNAME."""
        keytab = self.keytab(user)
        run("kinit", "-c", cache, *options, "-kt", keytab, PRINCIPALS[user], **self.variables)
        return str(cache)


class Authority:
    """Its certificate is `own`. `pem` and `p12` hold one for localhost, with its key."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.folder, self.own = folder, folder / "ca.pem"
        self.pem, self.p12 = folder / "host.pem", folder / "host.p12"
        self.issue("ca", f"/CN={folder.name}")
        self.pem.write_text(self.issue_for("localhost").read_text())
        export = "-in", self.pem, "-out", self.p12, "-passout", f"pass:{PASSWORD}"
        run("openssl", "pkcs12", "-export", *export)

    def issue(self, name: str, subject: str, *options: Word) -> None:
        key = "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"
        files = "-keyout", self.folder / f"{name}.key", "-out", self.folder / f"{name}.pem"
        run("openssl", "req", "-x509", "-days", "30", "-subj", subject, *key, *files, *options)

    def issue_for(self, host: str) -> Path:
        """Returns a key store."""
        issuer = "-CA", self.own, "-CAkey", self.folder / "ca.key"
        names = "-addext", f"subjectAltName=DNS:{host}", "-addext", "basicConstraints=CA:FALSE"
        self.issue(host, f"/CN={host}", *issuer, *names)
        store = self.folder / f"{host}.pem"
        store.write_text((self.folder / f"{host}.key").read_text() + store.read_text())
        return store


def keytool(*words: Word) -> None:
    run("keytool", "-J-XX:TieredStopAtLevel=1", "-noprompt", *words)


def kerberos_settings(kdc: Kdc, protection: str) -> Settings:
    settings: Settings = {
        "hbase.security.authentication": "kerberos",
        "hbase.rpc.protection": protection,
    }
    for role in ("master", "regionserver"):
        settings[f"hbase.{role}.kerberos.principal"] = "hbase/_HOST@TEST.LOCAL"
        settings[f"hbase.{role}.keytab.file"] = kdc.keytab("hbase")
    return settings


def tls_settings(authority: Authority) -> Settings:
    return {
        "hbase.server.netty.tls.enabled": "true",
        "hbase.server.netty.tls.supportplaintext": "false",
        "hbase.client.netty.tls.enabled": "true",
        "hbase.client.netty.tls.handshaketimeout": "60000",
        "hbase.rpc.tls.keystore.location": authority.p12,
        "hbase.rpc.tls.keystore.password": PASSWORD,
        "hbase.rpc.tls.truststore.location": authority.own,
    }


def access_settings(*coprocessors: str) -> Settings:
    classes = ",".join([ACCESS_CONTROL, *coprocessors])
    return {
        "hbase.security.authorization": "true",
        "hbase.coprocessor.master.classes": classes,
        "hbase.coprocessor.region.classes": classes,
        "hbase.coprocessor.regionserver.classes": ACCESS_CONTROL,
    }


def encryption_settings(folder: Path) -> Settings:
    store = folder / "master.jceks"
    key = "-genseckey", "-alias", "hbase", "-keyalg", "AES", "-keysize", "128", "-keypass", "secret"
    keytool(*key, "-keystore", store, "-storetype", "jceks", "-storepass", "secret")
    return {
        "hbase.crypto.keyprovider.parameters": f"jceks://{store}?password=secret",
        "hbase.crypto.master.key.name": "hbase",
    }


class SecuredCluster:
    """Users are named as in PRINCIPALS. `hbase` may do anything."""

    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self.folder, self.cleanup = folder / "cluster", cleanup
        self.kdc, self.authority = Kdc(folder / "kdc"), Authority(folder / "authority")
        self.has_kerberos = False
        self.sites = 0

    def start_kdc(self) -> None:
        self.kdc.control("start")
        self.cleanup.callback(self.kdc.control, "stop")
        for user, principal in PRINCIPALS.items():
            self.kdc.control("add", user, principal)
        (self.folder / "conf").mkdir(parents=True)
        hadoop: Settings = {"hadoop.security.authentication": "kerberos"}
        write_site(self.folder / "conf" / "core-site.xml", hadoop)
        self.has_kerberos = True

    def start(self, settings: Settings, servers: int) -> None:
        if "hbase.security.authentication" in settings:
            self.start_kdc()
        pairs = [f"{name}={value}" for name, value in settings.items()]
        shape = {"PORT": "0", "SERVERS": str(servers), "HEAP": "1g"}
        if "hbase.server.netty.tls.enabled" in settings:
            shape["HBASE"] = ""  # the usual version, as TLS came with 2.6
        self.address = run(
            SCRIPTS / "cluster", "start", self.folder, *pairs, **shape, **self.variables()
        ).strip()
        self.cleanup.callback(run, SCRIPTS / "cluster", "stop", self.folder)

    def variables(self) -> dict[str, str]:
        return self.kdc.variables if self.has_kerberos else {}

    def site(self, changes: Settings | None = None) -> str:
        """Writes the servers' own hbase-site.xml, with these changes."""
        self.sites += 1
        path = self.folder / f"site{self.sites}.xml"
        text = (self.folder / "conf" / "hbase-site.xml").read_text()
        end = "</configuration>"
        path.write_text(text.replace(end, properties(changes or {}) + end))
        return str(path)

    def sidekey(self, user: str | None, changes: Settings | None = None, **more: str) -> Sidekey:
        """Without a user, it takes the ticket cache. `more` are settings of the address."""
        settings = {"lease_ms": "200"} | more
        if user and self.has_kerberos:
            settings = {
                "keytab": str(self.kdc.keytab(user)),
                "principal": PRINCIPALS[user],
            } | settings
        query = "&".join(f"{key}={value}" for key, value in settings.items())
        program = Sidekey(f"{self.site(changes)}?{query}")
        self.cleanup.callback(program.close)
        return program

    def java(self, user: str) -> JavaClient:
        variables = self.variables() | {"SIDEKEY_TEST_CLUSTER": str(self.folder)}
        if self.has_kerberos:
            variables["KRB5CCNAME"] = self.kdc.kinit(self.folder / f"{user}.tickets", user)
        client = JavaClient(**variables)
        self.cleanup.callback(client.close)
        return client

    def install(self, sidekey: Sidekey) -> None:
        sidekey.ok("install", "--to", (self.folder / "coprocessor").as_uri())


@contextmanager
def secured_cluster(
    folder: Path, settings: Callable[[SecuredCluster], Settings], servers: int = 0
) -> Iterator[SecuredCluster]:
    """While it lasts, every program that a test starts uses its KDC."""
    with ExitStack() as cleanup:
        cluster = SecuredCluster(folder, cleanup)
        cluster.start(settings(cluster), servers)
        for name in ("KRB5_CONFIG", "KRB5RCACHEDIR"):
            os.environ[name] = cluster.kdc.variables[name]
            cleanup.callback(os.environ.pop, name)
        yield cluster


def denied(java: JavaClient, *words: str) -> bool:
    """Whether HBase refuses a command for lack of rights."""
    try:
        java(*words)
    except AssertionError as failure:
        assert "AccessDeniedException" in str(failure)
        return True
    return False


def await_access_control(java: JavaClient) -> None:
    """HBase makes its table of grants only after it has started."""
    wait_until(lambda: "hbase:acl" in java("tables", "hbase"))
    java("count", "hbase:acl")


def eventually(sidekey: Sidekey, *words: Word, status: int = 0, stdin: str = "") -> None:
    """A grant takes a moment to reach the servers."""
    wait_until(lambda: sidekey.run(*words, stdin=stdin).status == status)


def fails_for_protection(sidekey: Sidekey) -> str:
    """Cyrus SASL leaks four bytes when it finds no protection in common."""
    return sidekey.fails("status", env=os.environ | {"LSAN_OPTIONS": "detect_leaks=0"})
