"""Columns as an Arrow stream, and reading a stranger's without letting it grow in memory."""

import struct
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_FILE_START = b"ARROW1\0\0"
"""Format 1 has Arrow files. After these bytes, each is a stream."""
# Places in the tables of Arrow's Message.fbs.
_MESSAGE_HEADER, _MESSAGE_METADATA, _DICTIONARY_BATCH, _BATCH_COMPRESSION = 2, 4, 1, 3
_DICTIONARY_IS_DELTA = 2
_TEXT = (pa.string(), pa.large_string())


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
    if any(map(_grows_in_reading, pa.ipc.MessageReader.open_stream(stream))):
        raise ValueError("messages")
    # Bytes that many columns share would be copied for each, to turn their order.
    options = pa.ipc.IpcReadOptions(ensure_native_endian=False)
    reader = pa.ipc.open_stream(stream, options=options)
    if not all(map(_is_plain, reader.schema.types)):
        raise ValueError("types")
    table = reader.read_all()
    # Every row has an id, and that takes more than a byte.
    if table.num_rows > len(content):
        raise OverflowError(table.num_rows)
    table.validate()
    # A column of nulls has no bytes, and many columns can share the same ones.
    spend(max(8 * table.num_rows * table.num_columns, table.nbytes) - len(content))
    table.validate(full=True)
    spend(sum(_spelt_out(chunk) for column in table.columns for chunk in column.chunks))
    return list(table.columns)


def _is_plain(kind: pa.DataType) -> bool:
    """Lists, runs and views can stand for any amount, and an extension type names code."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    tests = pa.types.is_null, pa.types.is_primitive, pa.types.is_decimal
    return kind in _TEXT or any(test(kind) for test in tests)


def _spelt_out(chunk: pa.Array) -> int:
    """The bytes that a dictionary's words take once every row has its own, as in a download."""
    if not (pa.types.is_dictionary(chunk.type) and chunk.type.value_type in _TEXT):
        return 0
    return int(pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0)


def _grows_in_reading(message: pa.ipc.Message) -> bool:
    """Arrow would unpack its own compression to any size, and copy a dictionary at each delta."""
    if message.type == "schema":
        return False
    flat = message.metadata.to_pybytes()
    root = int(struct.unpack_from("<I", flat)[0])
    batch = _field(flat, root, _MESSAGE_HEADER)
    if message.type == "dictionary":
        if (is_delta := _place(flat, batch, _DICTIONARY_IS_DELTA)) and flat[is_delta]:
            return True
        batch = _field(flat, batch, _DICTIONARY_BATCH)
    # Early versions of Arrow named the codec in the metadata.
    return bool(_place(flat, batch, _BATCH_COMPRESSION) or _place(flat, root, _MESSAGE_METADATA))


def _field(flat: bytes, table: int, number: int) -> int:
    """Where a field of a FlatBuffers table points, or 0."""
    place = _place(flat, table, number)
    return int(place and place + struct.unpack_from("<I", flat, place)[0])


def _place(flat: bytes, table: int, number: int) -> int:
    """Where a field of a FlatBuffers table lies, or 0. pyarrow does not show these fields."""
    index = table - struct.unpack_from("<i", flat, table)[0]
    entry = 4 + 2 * number
    if entry >= struct.unpack_from("<H", flat, index)[0]:
        return 0
    offset = struct.unpack_from("<H", flat, index + entry)[0]
    return int(offset and table + offset)
