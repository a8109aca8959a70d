"""A stand-in for a region server that ships its log, to send a daemon what no real one would."""

import socket
import struct
from typing import Self

from harness import PATIENCE

PREAMBLE = b"HBas\x00\x50"
CODEC = b"org.apache.hadoop.hbase.codec.KeyValueCodecWithTags"
PUT = 4


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def sized(data: bytes) -> bytes:
    return varint(len(data)) + data


def u32(number: int) -> bytes:
    return struct.pack(">I", number)


def message(*fields: tuple[int, int | bytes]) -> bytes:
    """In Protocol Buffers, from each field's number and value."""
    return b"".join(
        varint(n << 3) + varint(v) if isinstance(v, int) else varint(n << 3 | 2) + sized(v)
        for n, v in fields
    )


def greeting(service: bytes = b"AdminService", codec: bytes = CODEC) -> bytes:
    header = message((2, service), (3, codec))
    return PREAMBLE + u32(len(header)) + header


def cell_head(row: bytes, qualifier: bytes, rest: int, value_size: int) -> bytes:
    """A put into family d, up to its value. `rest` is the size of the value and the tags."""
    key = struct.pack(">H", len(row)) + row + b"\x01d" + qualifier + struct.pack(">qB", 1, PUT)
    return u32(8 + len(key) + rest) + u32(len(key)) + u32(value_size) + key


def cell(row: bytes, qualifier: bytes = b"g", value: bytes = b"forged", tags: bytes = b"") -> bytes:
    return cell_head(row, qualifier, len(value + tags), len(value)) + value + tags


def entry(table: str | bytes, cells: int) -> bytes:
    name = table.encode() if isinstance(table, str) else table
    key = message((1, b"0" * 32), (2, name), (3, 1), (4, 1))
    return message((1, message((1, key), (3, cells))))


def call_head(entries: bytes, block_size: int, method: bytes = b"ReplicateWALEntry") -> bytes:
    """A frame up to its cells."""
    header = message((1, 7), (3, method), (4, 1), (5, message((1, block_size))))
    start = sized(header) + sized(entries)
    return u32(len(start) + block_size) + start


def call(table: str | bytes, *cells: bytes) -> bytes:
    block = b"".join(cells)
    return call_head(entry(table, len(cells)), len(block)) + block


ACKNOWLEDGED = sized(message((1, 7))) + sized(b"")


class Shipper:
    def __init__(self, address: tuple[str, int], start: bytes = greeting()) -> None:
        self.socket = socket.create_connection(address, PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.send(start)

    def send(self, data: bytes) -> None:
        """A daemon may hang up before it has read everything."""
        try:
            self.socket.sendall(data)
        except ConnectionError:
            pass

    def receive(self, size: int) -> bytes:
        data = b""
        try:
            while len(data) < size and (more := self.socket.recv(size - len(data))):
                data += more
        except ConnectionError:
            pass
        return data

    def answer(self) -> bytes:
        """The next frame; empty if the daemon has hung up."""
        return self.receive(int.from_bytes(self.receive(4)))

    def ship(self, data: bytes) -> bytes:
        self.send(data)
        return self.answer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()
