"""Each system's copy of a dataset: how it is created, loaded and indexed.

All have the same four regions, ROW_INDEX_V1 blocks and a ROW bloom filter. Sidekey lays out its
indexes itself; the others get four regions per index.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from cluster import NAMESPACE, Cluster
from interfaces import INTERFACES
from shapes import AMOUNT, KEY_SPLITS, OWNER, STATE, TIME, Dataset
from workers import Engine, Worker

SUFFIXES = {OWNER: "by_owner", STATE: "by_state"}


class Table(ABC):
    def __init__(self, cluster: Cluster, data: Dataset, variant: str) -> None:
        self.cluster, self.data, self.variant = cluster, data, variant
        self.name = f"{data.name}_{variant}"
        self.stored_name = f"{NAMESPACE}:{self.name}"

    @abstractmethod
    def create(self) -> None:
        """Replaces the table with one that is loaded and indexed."""

    @abstractmethod
    def engine(self, name: str = "") -> Engine:
        """By default, one that reads through the indexes."""

    @property
    def serials(self) -> dict[str, int]:
        return self.cluster.ledger[self.name]

    @property
    def rows(self) -> int:
        return self.data.rows + self.serials.get("INSERT", 0)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """If the run stops inside, the next one loads the table again."""
        serials = self.cluster.ledger.pop(self.name, {})
        self.cluster.save()
        yield
        self.cluster.ledger[self.name] = serials
        self.cluster.save()

    def load(self, engine: Engine) -> None:
        engine.run("LOAD", 0, self.data.rows, threads=4)


class SqlTable(Table):
    """One whose indexes a system builds and verifies."""

    worker: Worker
    types: ClassVar[dict[str, str]]

    @abstractmethod
    def create_index(self, column: int) -> None: ...

    @abstractmethod
    def drop_index(self, column: int) -> None: ...

    def sql(self, statement: str) -> None:
        self.worker.ask("sql", statement)

    @abstractmethod
    def keyed_by_owner(self, columns: list[str]) -> list[str]:
        """The columns' definitions, with a key that starts with the owner."""

    def column_list(self) -> str:
        columns = [f"{c.name} {self.types.get(c.type, c.type)}" for c in self.data.shape.columns]
        if self.data.shape.keyed_by_owner:
            return ", ".join(self.keyed_by_owner(columns))
        return ", ".join([f"{columns[0]} PRIMARY KEY", *columns[1:]])

    def index_name(self, column: int) -> str:
        return f"{self.name}_{SUFFIXES[column]}"

    def index_definition(self, column: int) -> str:
        names = [c.name for c in self.data.shape.columns]
        include = f" INCLUDE ({names[STATE]}, {names[AMOUNT]})" if column == OWNER else ""
        lead = f"{names[OWNER]}, " if self.data.shape.keyed_by_owner else ""
        key = f"({lead}{names[column]}, {names[TIME]} DESC)"
        return f"INDEX {self.index_name(column)} ON {self.name} {key}{include}"

    def verify(self) -> int:
        return int(self.worker.ask("verify", self.name))


class SidekeyTable(SqlTable):
    """The variant is the maintenance mode."""

    types: ClassVar = {"DECIMAL": "DECIMAL(12,2)"}

    def __init__(self, cluster: Cluster, data: Dataset, variant: str) -> None:
        super().__init__(cluster, data, variant)
        self.worker = cluster.sidekey

    def engine(self, name: str = "") -> Engine:
        if name == "stock":
            return Engine(self.cluster.java, name, self.stored_name, self.data)
        if name in INTERFACES:
            return self.cluster.interfaces.engine(name, self.name, self.data)
        return Engine(self.worker, name or "calls", self.name, self.data)

    def create(self) -> None:
        self.sql(f"DROP TABLE IF EXISTS {self.name}")
        self.cluster.java.ask("create", self.stored_name, *KEY_SPLITS)
        self.load(self.engine("stock"))
        mode = f"maintenance = '{self.variant}'"
        self.sql(f"CREATE TABLE {self.name} ({self.column_list()}) WITH ({mode})")
        for column in self.data.shape.indexed:
            self.create_index(column)

    def keyed_by_owner(self, columns: list[str]) -> list[str]:
        key, owner, *others = columns
        width = self.data.shape.columns[OWNER].width
        return [f"{key} PRIMARY KEY", f"{owner} FROM KEY slice(0, {width})", *others]

    def create_index(self, column: int) -> None:
        kind = "LOCAL " if self.data.shape.keyed_by_owner else ""
        self.sql(f"CREATE {kind}{self.index_definition(column)}")

    def drop_index(self, column: int) -> None:
        self.sql(f"DROP INDEX {self.index_name(column)}")


class PhoenixTable(SqlTable):
    """The variant is the kind of its indexes: global, local, or global with an UNCOVERED one by
    state. That kind is cheaper to write, but reads the row even if only its key is asked for."""

    # Phoenix's DATE holds milliseconds in 8 bytes, where its TIMESTAMP takes 12.
    types: ClassVar = {"TEXT": "VARCHAR", "DECIMAL": "DECIMAL(12,2)", "TIMESTAMP": "DATE"}
    BLOCKS = "DATA_BLOCK_ENCODING='ROW_INDEX_V1', BLOOMFILTER='ROW'"

    def __init__(self, cluster: Cluster, data: Dataset, variant: str) -> None:
        super().__init__(cluster, data, variant)
        self.worker = cluster.phoenix

    def engine(self, name: str = "") -> Engine:
        return Engine(self.worker, name or "phoenix", self.name, self.data)

    def create(self) -> None:
        self.sql(f"DROP TABLE IF EXISTS {self.name}")
        options = f"UPDATE_CACHE_FREQUENCY='NEVER', COLUMN_ENCODED_BYTES=1, {self.BLOCKS}"
        splits = ", ".join(f"'{split}'" for split in KEY_SPLITS)
        self.sql(f"CREATE TABLE {self.name} ({self.column_list()}) {options} SPLIT ON ({splits})")
        self.load(self.engine())
        for column in self.data.shape.indexed:
            self.create_index(column)

    def keyed_by_owner(self, columns: list[str]) -> list[str]:
        """A local index that starts as the primary key does is read in one region alone."""
        key, owner, *others = columns
        names = ", ".join(column.split()[0] for column in (owner, key))
        primary = f"CONSTRAINT pk PRIMARY KEY ({names})"
        return [f"{owner} NOT NULL", f"{key} NOT NULL", *others, primary]

    def create_index(self, column: int) -> None:
        definition = f"{self.index_definition(column)} {self.BLOCKS}"  # they are not inherited
        if self.variant == "local":
            self.sql(f"CREATE LOCAL {definition}")
            return
        # An index holds a number that may be NULL as a DECIMAL.
        width = self.data.shape.columns[column].width
        splits = [f"'{n:0{width}x}'" if width else f"{n}.0" for n in self.data.index_splits(column)]
        kind = "UNCOVERED " if (self.variant, column) == ("uncovered", STATE) else ""
        self.sql(f"CREATE {kind}{definition} SPLIT ON ({', '.join(splits)})")

    def drop_index(self, column: int) -> None:
        self.sql(f"DROP INDEX {self.index_name(column)} ON {self.name}")
        if self.variant == "local":  # its entries are now delete markers in the table
            tidy([self])


class PlainTable(Table):
    """No index at all: the most that HBase allows any writer."""

    def engine(self, name: str = "") -> Engine:
        return Engine(self.cluster.java, "stock", self.stored_name, self.data)

    def create(self) -> None:
        self.cluster.java.ask("create", self.stored_name, *KEY_SPLITS)
        self.load(self.engine())


class RecipeTable(Table):
    def engine(self, name: str = "") -> Engine:
        return Engine(self.cluster.java, "recipe", self.stored_name, self.data)

    def create(self) -> None:
        self.cluster.java.ask("create", self.stored_name, *KEY_SPLITS)
        for column, suffix in SUFFIXES.items():
            width = self.data.shape.columns[column].width
            splits = [
                f"{n:0{width}x}" if width else "".join(f"\\x{byte:02X}" for byte in n.to_bytes(8))
                for n in self.data.index_splits(column)
            ]
            self.cluster.java.ask("create", f"{self.stored_name}_{suffix}", *splits)
        self.load(self.engine())


def tidy(tables: list[Table], suffix: str = "") -> None:
    """Flushes, compacts and caches them and their indexes, whose names hold theirs; or one index."""
    if tables:
        names = "|".join(table.name for table in tables)
        tables[0].cluster.java.ask("tidy", f".*({names}).*{suffix}.*")
