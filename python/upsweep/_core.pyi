"""The C calls. Arrays are addresses, 0 for none, and a stream of None is the CPU."""

from typing import TypeAlias

VERSION: str
MOST_PLAIN_ITEMS: int

# An address and a size. With no address, the size is the most that the library may allocate: a
# call that needs more does nothing, and returns how much. Otherwise it returns 0.
Scratch: TypeAlias = tuple[int, int]
# The fields of usw_segments: cut, type, begins, ends, count, length, keys.
Segments: TypeAlias = tuple[int, int, int, int, int, int, int]
# An address and a type.
Live: TypeAlias = tuple[int, int]

def scan(
    stream: int | None,
    scratch: Scratch,
    segments: Segments,
    live: Live,
    source: int,
    type: int,
    out: int,
    out_type: int,
    n: int,
    columns: int,
    op: int,
    body_item_bytes_alignment: tuple[str | None, str | None, int, int],
    exclusive: bool,
    reverse: bool,
    init_and_type: tuple[bytes | None, int],
    inits: int,
    totals: int,
    decay: int,
    /,
) -> int: ...
def offsets(
    stream: int | None, scratch: Scratch, counts: int, type: int, out: int, out_type: int, n: int, /
) -> int: ...
def sort(
    stream: int | None,
    scratch: Scratch,
    segments: Segments,
    live: Live,
    keys: int,
    keys_out: int,
    key_type: int,
    n: int,
    values: int,
    values_out: int,
    value_bytes: int,
    indices_out: int,
    index_type: int,
    descending: bool,
    bits_given_begin_end: tuple[bool, int, int],
    /,
) -> int: ...
def plain_scan(
    stream: int | None,
    exported: object,
    type: int,
    exported_out: object,
    out_type: int,
    axis: object,
    op: int,
    exclusive: bool,
    reverse: bool,
    /,
) -> bool: ...
def plain_tensor_scan(
    exchange_table: object,
    current_device: int,
    x: object,
    out: object,
    axis: object,
    op: int,
    exclusive: bool,
    reverse: bool,
    /,
) -> bool: ...
def describe_array(exported: object, /) -> tuple[int, int, int, int, bool, bool]:
    """Address, items, bytes in an item, device (-1: the host), whether dense, whether writable."""

def wait_for(stream: int | None, /) -> None: ...
def trim(stream: int | None, /) -> None: ...
def describe() -> tuple[str, bool, str]:
    """The instruction set, whether there is a GPU, and its name or why not."""
