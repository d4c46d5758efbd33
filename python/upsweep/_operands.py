"""A call's arrays: reading them, and preparing memory that the C library can take."""

from __future__ import annotations

from . import _core
from ._libraries import HOST, library_of
from ._types import NAMES, PART_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._libraries import Library


class AxisError(ValueError, IndexError):
    """Both, as NumPy's is."""


def as_index(value: Any, name: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} is {value!r}, but must be an integer")
    return int(value.__index__())


def resolve_axis(axis: Any, dimensions: int, name: str) -> int:
    index = as_index(axis, "axis")
    if not -dimensions <= index < dimensions:
        raise AxisError(f"axis is {index}, but {name} has {dimensions} dimensions")
    return index % dimensions


def device_name(device: int) -> str:
    return "the host" if device == HOST else f"GPU {device}"


class Operand:
    """An array and where it lies. `name` is the argument that it came from."""

    __slots__ = (
        *("address", "array", "dense", "device", "dtype", "exported", "item_bytes"),
        *("library", "name", "shape", "size", "type", "writable"),
    )

    def __init__(self, library: Library, array: Any, name: str) -> None:
        self.library, self.array, self.name = library, array, name
        try:
            self.exported = library.export(array)
            self.address, self.size, self.item_bytes, self.device, dense, self.writable = (
                _core.describe_array(self.exported)
            )
        except (BufferError, RuntimeError, TypeError) as error:
            raise TypeError(f"{name} cannot be read as a plain array: {error}") from error
        self.shape: tuple[int, ...] = tuple(array.shape)
        self.dtype = array.dtype
        self.type = library.type_of(self.dtype)
        is_aligned = not self.address % PART_BYTES[self.type]
        self.dense = dense and is_aligned and library.is_literal(array)

    def derive(self, array: Any) -> Operand:
        return Operand(self.library, array, self.name)

    def refuse_dtype(self, allowed: str) -> TypeError:
        return TypeError(f"{self.name} has dtype {self.dtype}, but must {allowed}")

    def require_numbers(self) -> Operand:
        if not self.type:
            raise self.refuse_dtype(f"have one of {', '.join(NAMES[1:])}")
        return self

    def dtype_for(self, code: int) -> Any:
        """With no type code, items are only moved, and keep whatever dtype they have."""
        return self.library.dtype_of(code) if code else self.dtype

    def made(self, array: Any, code: int) -> Operand:
        """Checks that the library has allocated what it was asked to."""
        fresh = self.derive(array)
        if fresh.type != code:
            raise TypeError(f"dtype is {NAMES[code]}, but {self.library.name} gave {array.dtype}")
        if not fresh.dense:
            raise TypeError(f"{self.name}'s library does not allocate plain memory here")
        return fresh

    def empty(self, shape: tuple[int, ...], code: int) -> Operand:
        return self.made(self.library.empty(shape, self.dtype_for(code), self.array), code)

    def full(self, shape: tuple[int, ...], value: Any, code: int) -> Operand:
        where = self.library.placement(self.array)
        filled = self.library.xp.full(shape, value, dtype=self.dtype_for(code), **where)
        return self.made(filled, code)

    def copy(self, code: int) -> Operand:
        return self.made(self.library.dense_copy(self.array, self.dtype_for(code)), code)

    def is_ready(self, code: int, alignment: int = 1) -> bool:
        return self.dense and self.type == code and not self.address % alignment

    def ready(self, code: int | None = None, alignment: int = 1) -> Operand:
        """Itself if the C library can read it as that type, and otherwise a copy."""
        code = self.type if code is None else code
        return self if self.is_ready(code, alignment) else self.copy(code)

    def reshaped(self, shape: tuple[int, ...]) -> Operand:
        if shape == self.shape:
            return self
        return self.derive(self.library.xp.reshape(self.array, shape))

    def moved(self, axis: int, place: int) -> Operand:
        if axis == place:
            return self
        return self.derive(self.library.xp.moveaxis(self.array, axis, place))

    def broadcast(self, shape: tuple[int, ...]) -> Operand:
        if shape == self.shape:
            return self
        pairs = zip(reversed(self.shape), reversed(shape), strict=False)
        if len(self.shape) > len(shape) or any(own not in (1, wanted) for own, wanted in pairs):
            raise ValueError(f"{self.name} has shape {self.shape}, but must broadcast to {shape}")
        return self.derive(self.library.xp.broadcast_to(self.array, shape))

    def overlaps(self, other: Operand) -> bool:
        """Both are dense."""
        return (
            self.address < other.address + other.size * other.item_bytes
            and other.address < self.address + self.size * self.item_bytes
        )

    def replaces(self, other: Operand) -> bool:
        return self.address == other.address and self.item_bytes == other.item_bytes


def operand(array: Any, name: str) -> Operand:
    library = library_of(array)
    return Operand(library, library.adopt(array, name), name)


def require_together(other: Operand, first: Operand) -> None:
    """Two libraries' arrays on one GPU would be ordered on two streams."""
    if other.device != first.device:
        raise ValueError(
            f"{other.name} is on {device_name(other.device)}, "
            f"but {first.name} is on {device_name(first.device)}"
        )
    if other.library is not first.library and other.device != HOST:
        raise TypeError(
            f"{other.name} is a {other.library.name} array, "
            f"but {first.name} is a {first.library.name} one"
        )
