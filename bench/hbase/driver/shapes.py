"""The tables of the benchmark.

The first six columns of each have the same roles:

    key     16 hex digits, spread evenly over four regions
    owner   row N belongs to owner N modulo their number
    state   one of a few values, at random
    time    rises with N
    amount  at random
    note    NULL until it is updated, and in no index

There are two indexes: (owner, time DESC) INCLUDE (state, amount), and (state, time DESC).

A table that is *keyed by owner* has the owner as the first 8 digits of its key, and one local index
instead: (owner, state, time DESC). Its lookups are of one owner's rows.

Writes never change what a read returns, so the contestants' tables stay comparable however much
each has written, also from one run to the next. Owners come in blocks of one covered range. Writes
keep to the odd blocks and to the later half of the rows. Covered reads keep to the even blocks, and
lookups to the earlier half.
"""

from dataclasses import dataclass

REGIONS = 4
RANGE_ROWS = 10_000
KEY_SPLITS = ("4", "8", "c")
OWNER, STATE, TIME, AMOUNT = 1, 2, 3, 4


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    width: int = 0  # of TEXT, which is hex digits


@dataclass(frozen=True)
class Shape:
    name: str
    columns: tuple[Column, ...]
    rows_per_owner: int
    states: int
    clustered: bool  # an owner's rows lie together; otherwise keys are random
    keyed_by_owner: bool = False

    @property
    def indexed(self) -> tuple[int, ...]:
        """The columns that its indexes are named after."""
        return (STATE,) if self.keyed_by_owner else (OWNER, STATE)


SHAPES = {
    shape.name: shape
    for shape in (
        Shape(
            "orders",
            (
                Column("order_id", "TEXT", 16),
                Column("user_id", "TEXT", 6),
                Column("status", "TEXT", 6),
                Column("create_time", "TIMESTAMP"),
                Column("amount", "DECIMAL"),
                Column("note", "TEXT", 12),
            ),
            rows_per_owner=50,
            states=5,
            clustered=False,
        ),
        Shape(
            "readings",
            (
                Column("reading_id", "TEXT", 16),
                Column("device", "BIGINT"),
                Column("severity", "BIGINT"),
                Column("taken", "TIMESTAMP"),
                Column("pressure", "BIGINT"),
                Column("remark", "TEXT", 40),
                Column("site", "TEXT", 8),
                Column("voltage", "DECIMAL"),
                Column("uptime", "BIGINT"),
                Column("payload", "TEXT", 200),
            ),
            rows_per_owner=125,
            states=8,
            clustered=True,
        ),
        Shape(
            "contacts",
            (
                Column("contact_id", "TEXT", 16),
                Column("user_id", "TEXT", 8),
                Column("circle", "TEXT", 6),
                Column("added", "TIMESTAMP"),
                Column("balance", "DECIMAL"),
                Column("note", "TEXT", 12),
                Column("name", "TEXT", 12),
                Column("phone", "TEXT", 11),
            ),
            rows_per_owner=250,
            states=4,
            clustered=True,
            keyed_by_owner=True,
        ),
    )
}


@dataclass(frozen=True)
class Dataset:
    shape: Shape
    rows: int

    @staticmethod
    def allows(rows: int) -> bool:
        """Whether the rows make whole pairs of blocks, in every shape."""
        unit = 5000 if rows < 20 * RANGE_ROWS else 2 * RANGE_ROWS
        return rows > 0 and rows % unit == 0

    @property
    def name(self) -> str:
        return f"{self.shape.name}_{self.rows}"

    @property
    def owners(self) -> int:
        return self.rows // self.shape.rows_per_owner

    @property
    def range_rows(self) -> int:
        return min(RANGE_ROWS, self.rows // 20)

    def index_splits(self, column: int) -> list[int]:
        """The values of OWNER or STATE at which its index's regions start."""
        count = self.owners if column == OWNER else self.shape.states
        return [count * part // REGIONS for part in range(1, REGIONS)]

    def fields(self) -> list[object]:
        """As the workers read it."""
        shape = self.shape
        block = self.range_rows // shape.rows_per_owner
        head = [self.rows, self.owners, shape.states, block, int(shape.clustered)]
        head.append(int(shape.keyed_by_owner))
        columns = [field for c in shape.columns for field in (c.name, c.type, c.width)]
        return [*head, len(shape.columns), *columns]
