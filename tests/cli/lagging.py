"""A table that Java writes, whose indexes are asynchronous."""

from daemons import Daemon, Daemons
from harness import Result, Sidekey, wait_until
from java_client import JavaClient
from oracle import INDEXES, Subject
from workload import Connection, Rows


def stuck(sidekey: Sidekey, cause: str, *words: str) -> Result:
    """Runs a command whose wait must time out. So short a limit may end one of its calls first."""
    results: list[Result] = []

    def blames() -> bool:
        results.append(sidekey.run("--timeout=1", *words))
        assert results[-1].err, results[-1]
        return cause in results[-1].err

    wait_until(blames)
    return results[-1]


class Lagging(Subject):
    """Gives the program `async` as its default mode."""

    def __init__(self, sidekey: Sidekey, java: JavaClient, namespace: str, *splits: int) -> None:
        assert sidekey.store
        sidekey.store += "&maintenance=async"
        super().__init__(sidekey, java, namespace, *splits)

    def serve(self, daemons: Daemons) -> Daemon:
        return daemons.start(self.sidekey)

    def ask(self, connection: Connection, indexed: bool) -> dict[str, Rows]:
        answers = {}
        for index in self.indexes:
            for query in INDEXES[index][1:]:
                plan = str(connection(f"EXPLAIN {query}"))
                assert not indexed or f"index {index} " in plan, f"{query}: {plan}"
                answers[query] = connection(query)
        return answers

    def wait(self) -> None:
        self.sidekey.ok("wait", "t", "--timeout=250")

    def settle(self) -> None:
        """After a wait, every query equals a scan."""
        self.wait()
        self.check()

    def keys(self, group: str, *options: str) -> list[str]:
        return self.sidekey.sql(f"SELECT k FROM t WHERE g = '{group}'", *options).split()[1:]

    def index_table(self, index: str) -> str:
        return min(n for n in self.java("tables", self.namespace) if f":sidekey_t_{index}_" in n)

    def entries(self, index: str) -> int:
        return int(self.java("count", self.index_table(index))[0])

    def replicated(self) -> set[str]:
        lines = map(str.split, self.do("describe"))
        return {words[1] for words in lines if words[2:] == ["REPLICATION_SCOPE", "1"]}
