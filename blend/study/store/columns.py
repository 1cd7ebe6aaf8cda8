"""Columns as an Arrow stream, and reading a stranger's without letting it grow in memory."""

import struct
from collections.abc import Callable
from typing import Any

import pyarrow as pa

_FILE_START = b"ARROW1\0\0"
"""Format 1 has Arrow files. After these bytes, each is a stream."""
# Places in the tables of Arrow's Message.fbs.
_MESSAGE_HEADER, _MESSAGE_METADATA, _DICTIONARY_BATCH, _BATCH_COMPRESSION = 2, 4, 1, 3


def to_stream(columns: list[Any]) -> bytes:
    table = pa.table(
        [c if isinstance(c, pa.ChunkedArray) else pa.array(c) for c in columns],
        [str(n) for n in range(len(columns))],
    )
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def from_stream(content: bytes, spend: Callable[[int], None]) -> list[pa.ChunkedArray]:
    """The columns alone, since a table's metadata could name Python types.

    `spend` is told what they take in memory beyond the stream, before they are looked into.
    """
    stream = pa.py_buffer(content)[len(_FILE_START) if content.startswith(_FILE_START) else 0 :]
    if any(map(_is_compressed, pa.ipc.MessageReader.open_stream(stream))):
        raise ValueError("compression")
    table = pa.ipc.open_stream(stream).read_all()
    table.validate()
    # A column of nulls has no bytes, and many columns can share the same ones.
    spend(max(8 * table.num_rows * table.num_columns, table.nbytes) - len(content))
    table.validate(full=True)
    return list(table.columns)


def _is_compressed(message: pa.ipc.Message) -> bool:
    """Blend compresses whole members, to a known size. Arrow would unpack its own to any size."""
    if message.type == "schema":
        return False
    flat = message.metadata.to_pybytes()
    root = int(struct.unpack_from("<I", flat)[0])
    batch = _field(flat, root, _MESSAGE_HEADER)
    if message.type == "dictionary":
        batch = _field(flat, batch, _DICTIONARY_BATCH)
    # Early versions of Arrow named the codec in the metadata.
    return bool(_field(flat, batch, _BATCH_COMPRESSION) or _field(flat, root, _MESSAGE_METADATA))


def _field(flat: bytes, table: int, place: int) -> int:
    """Where a field of a FlatBuffers table points, or 0. pyarrow does not show these fields."""
    index = table - struct.unpack_from("<i", flat, table)[0]
    entry = 4 + 2 * place
    if entry >= struct.unpack_from("<H", flat, index)[0]:
        return 0
    offset = struct.unpack_from("<H", flat, index + entry)[0]
    return int(offset and table + offset + struct.unpack_from("<I", flat, table + offset)[0])
