"""Whether items share memory. Strided arrays may interleave without doing so."""

from __future__ import annotations

from ._libraries import MutableLibrary, numpy_library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._operands import Operand

# Deciding is NP-complete. Slices and transposes take a few steps, and this many take milliseconds.
MOST_STEPS = 100_000


class Outline:
    """Tells NumPy where an array's items are, on any device. They are never read."""

    def __init__(self, array: Operand) -> None:
        assert isinstance(array.library, MutableLibrary)
        self.__array_interface__ = {
            "version": 3,
            "data": (array.address, True),
            "typestr": f"|V{array.item_bytes}",
            "shape": array.shape,
            "strides": array.library.byte_strides(array.array),
        }


def outline(array: Operand) -> Any:
    return numpy_library().xp.asarray(Outline(array))


def share_memory(first: Any, second: Any, name: str) -> bool:
    try:
        return bool(numpy_library().xp.shares_memory(first, second, max_work=MOST_STEPS))
    except RuntimeError:  # TooHardError
        raise ValueError(f"{name} has strides too tangled to rule out an overlap") from None


def collide(first: Operand, second: Operand) -> bool:
    if first.dense and second.dense:
        return first.overlaps(second)
    is_empty = not (first.size * first.item_bytes and second.size * second.item_bytes)
    return not is_empty and share_memory(outline(first), outline(second), first.name)


def overlaps_itself(array: Operand) -> bool:
    """Items that meet still do when both move, so one may be first on the axis they part at."""
    if array.dense or not array.size * array.item_bytes:
        return False
    rest = outline(array)
    for _ in array.shape:
        if share_memory(rest[:1], rest[1:], array.name):
            return True
        rest = rest[0, ...]
    return False
