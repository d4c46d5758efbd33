"""A user's own operator."""

from __future__ import annotations

from ._operands import as_index
from ._types import NAMES

MAX_ITEM_BYTES = 64
# For each dtype that C has: its name there, and its letter for `struct.pack`.
C_TYPES = {
    "bool": ("bool", "?"),
    **{f"int{8 << i}": (f"int{8 << i}_t", letter) for i, letter in enumerate("bhiq")},
    **{f"uint{8 << i}": (f"uint{8 << i}_t", letter) for i, letter in enumerate("BHIQ")},
    "float32": ("float", "f"),
    "float64": ("double", "d"),
}


class Operator:
    """An associative operator in C, for `scan` on GPU arrays. It is compiled on first use.

    `body` is that of `void f(item *out, const item *a, const item *b)`, where `a` comes first in
    the scan. `item` is the array's own type unless given. With a `width` above 1, the array's last
    axis has that length and makes one item, by default `struct { T at[width]; }`.

    >>> last_nonzero = upsweep.Operator("*out = *b ? *b : *a;")
    >>> compose = upsweep.Operator(
    ...     "out->scale = a->scale * b->scale; out->shift = a->shift * b->scale + b->shift;",
    ...     item="struct { float scale, shift; }",
    ...     width=2,
    ... )
    >>> upsweep.scan([1, 0, 2], last_nonzero)
    Traceback (most recent call last):
    TypeError: op is an Operator, which runs only on GPU arrays, but x is on the host
    """

    __slots__ = ("body", "item", "width")

    def __init__(self, body: str, *, item: str | None = None, width: int = 1) -> None:
        for name, text in (("body", body), ("item", "" if item is None else item)):
            if not isinstance(text, str):
                raise TypeError(f"{name} is {text!r}, but must be C text")
            if "\0" in text:
                raise ValueError(f"{name} holds a NUL character, but must be C text")
        self.body, self.item, self.width = body, item, as_index(width, "width")
        if not 1 <= self.width <= MAX_ITEM_BYTES:
            raise ValueError(f"width is {width}, but must be from 1 to {MAX_ITEM_BYTES}")

    def __repr__(self) -> str:
        return f"Operator({self.body!r}, item={self.item!r}, width={self.width})"


def c_type(code: int) -> tuple[str, str]:
    if NAMES[code] not in C_TYPES:
        raise TypeError(f"dtype is {NAMES[code]}, but an Operator takes {', '.join(C_TYPES)}")
    return C_TYPES[NAMES[code]]


def describe_operator(op: Operator, code: int, value_bytes: int) -> tuple[str, str, int, int]:
    """The body, the item's type, its size and its alignment."""
    name, size = c_type(code)[0], op.width * value_bytes
    if size > MAX_ITEM_BYTES:
        raise ValueError(f"op has items of {size} bytes, but the limit is {MAX_ITEM_BYTES}")
    default = name if op.width == 1 else f"struct {{ {name} at[{op.width}]; }}"
    # The text is not parsed, so this is the strictest alignment that it is likely to ask for.
    return op.body, op.item or default, size, min(size & -size, 16)
