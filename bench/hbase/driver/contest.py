"""Who competes, and in what."""

from dataclasses import dataclass

from shapes import Shape
from tables import PhoenixTable, PlainTable, RecipeTable, SidekeyTable, Table

COVERED = frozenset({"PAGE", "RANGE"})
LOOKUPS = frozenset({"LOOKUP_PAGE", "LOOKUP_RANGE"})
READS = COVERED | LOOKUPS
INSERTS = frozenset({"INSERT", "BATCH"})
WRITES = INSERTS | {"UPDATE", "UPDATE_HOT", "UPDATE_NOTE"}
JOBS = frozenset({"BUILD", "VERIFY"})


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    operation: str
    threads: int = 1

    @property
    def unit(self) -> str:
        return "pages" if self.operation.endswith("PAGE") else "rows"

    @property
    def family(self) -> frozenset[str]:
        """The operations that run much the same code."""
        kinds = (COVERED, LOOKUPS, WRITES, frozenset({self.operation}))
        return next(each for each in kinds if self.operation in each)


# Writes come last, as they grow the tables. Many threads come first, as they warm a JVM sooner.
WORKLOADS = (
    Workload("page", "Covered 20-row page", "PAGE", 8),
    Workload("page-1", "Covered 20-row page", "PAGE"),
    Workload("range", "Covered range", "RANGE"),
    Workload("lookup-page", "20-row page with lookups", "LOOKUP_PAGE", 8),
    Workload("lookup-page-1", "20-row page with lookups", "LOOKUP_PAGE"),
    Workload("lookup-range", "Range with lookups", "LOOKUP_RANGE"),
    Workload("build", "Build of the covering index", "BUILD"),
    Workload("verify", "Verify of both indexes", "VERIFY"),
    Workload("insert", "Single-row insert", "INSERT", 16),
    Workload("insert-1", "Single-row insert", "INSERT"),
    Workload("update", "Update of an indexed column", "UPDATE", 16),
    Workload("update-hot", "Update of an indexed column, on two rows", "UPDATE_HOT", 16),
    Workload("update-unindexed", "Update of an unindexed column", "UPDATE_NOTE", 16),
    Workload("batch", "Insert in batches of 500", "BATCH", 4),
)


@dataclass(frozen=True)
class Contestant:
    name: str
    title: str
    system: type[Table]
    variant: str
    operations: frozenset[str]
    engine: str = ""

    @property
    def is_phoenix(self) -> bool:
        return self.system is PhoenixTable

    def runs(self, workload: Workload, shape: Shape) -> bool:
        if not shape.keyed_by_owner:
            return workload.operation in self.operations
        takes_part = self.variant in ("coprocessor", "local", "plain")
        return takes_part and workload.operation in self.operations & (WRITES | {"LOOKUP_PAGE"})


ALL = READS | WRITES | JOBS
CONTESTANTS = (
    Contestant("sidekey", "the C API", SidekeyTable, "coprocessor", ALL),
    Contestant("sidekey-sql", "Sidekey's SQL", SidekeyTable, "coprocessor", READS, "sql"),
    *(
        Contestant(f"sidekey-{engine}", title, SidekeyTable, "coprocessor", operations, engine)
        for engine, title, operations in (
            ("pgjdbc", "pgJDBC and PostgreSQL", READS),
            ("pgjdbc-nulls", "the same, with PostgreSQL's order of NULLs", frozenset({"PAGE"})),
            ("psycopg", "psycopg and PostgreSQL", READS),
            ("sqlite", "sqlite-jdbc and the SQLite extension", READS),
        )
    ),
    Contestant("sidekey-java", "HBase's Java client", SidekeyTable, "coprocessor", WRITES, "stock"),
    Contestant("sidekey-client", "the C API in client mode", SidekeyTable, "client", WRITES),
    Contestant("phoenix", "global indexes, one UNCOVERED", PhoenixTable, "uncovered", ALL),
    Contestant("phoenix-hint", "a global index, by a hint", PhoenixTable, "global", LOOKUPS),
    Contestant("phoenix-in", "its keys, then IN", PhoenixTable, "global", LOOKUPS, "phoenix-in"),
    # IndexTool does not verify local indexes.
    Contestant("phoenix-local", "local indexes", PhoenixTable, "local", ALL - {"VERIFY"}),
    Contestant("recipe", "index tables kept by hand", RecipeTable, "recipe", READS | WRITES),
    Contestant("unindexed", "HBase's Java client, with no index", PlainTable, "plain", WRITES),
)
