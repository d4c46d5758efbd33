"""Where a call runs, its further arguments, and when it waits."""

from __future__ import annotations

import sys

from . import _core
from ._libraries import HOST, in_use, numpy_library
from ._operands import Operand, operand, require_together
from ._types import (
    BY_OFFSETS,
    BY_RANGES,
    I32,
    I64,
    NAMES,
    NO_TYPE,
    U64,
    WHOLE,
    integer_range,
    is_integer,
    kind,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ._libraries import Library

# As much as the C library keeps for each stream. More comes from the array library's allocator.
OWN_SCRATCH = (0, 8 << 20)
ANY_OWN_SCRATCH = (0, sys.maxsize)
ONE_SEGMENT = (WHOLE, NO_TYPE, 0, 0, 0, 0, 0)
ALL_LIVE = (0, NO_TYPE)
# Below these sizes, copying the input costs less than finding out whether offsets leave gaps.
CHEAP_HOST_COPY_BYTES, CHEAP_GPU_COPY_BYTES = 16 << 10, 32 << 20

# Streams with calls that did not wait for their checks: (device, stream) -> (library, owner). Past
# this many, the C library has passed the oldest one's error on to its device.
MOST_UNCHECKED_STREAMS = 256
unchecked: dict[tuple[int, int], tuple[Library, object]] = {}
# A graph's replay may report an error at any time, on any stream of its device.
devices_with_graphs: dict[int, Library] = {}
# For `synchronize` to raise.
set_aside: list[Exception] = []
MOST_SET_ASIDE = 16

# What the C library's messages call the arguments.
REWORDINGS = (
    ("usw_", "upsweep."),
    ("out_type", "dtype"),
    ("but ranges", "but the ranges in offsets"),
    ("USW_", ""),
)


def reworded(error: Exception) -> Exception:
    message = str(error)
    if not message.startswith("NVRTC"):  # which quotes the user's own text
        for old, new in REWORDINGS:
            message = message.replace(old, new)
    return type(error)(message)


def set_earlier_error_aside(stream: int) -> None:
    try:
        _core.wait_for(stream)
    except (ValueError, OverflowError) as error:
        if len(set_aside) < MOST_SET_ASIDE:
            set_aside.append(reworded(error))


def scalar_of(value: Any) -> Any:
    """The Python number that `value` is, or None if it is an array."""
    if isinstance(value, int | float | complex):
        return value
    numpy = sys.modules.get("numpy")
    is_numpy = numpy and (isinstance(value, numpy.generic) or type(value) is numpy.ndarray)
    is_number = is_numpy and value.ndim == 0 and numpy_library().type_of(value.dtype)
    return value.item() if is_number else None


def require_fit(number: Any, code: int, name: str) -> None:
    number_kind = 3 if isinstance(number, complex) else 2 if isinstance(number, float) else 0
    if number_kind > kind(code):
        raise TypeError(f"{name} is {number!r}, but must be of a kind that {NAMES[code]} holds")
    if code <= U64 and int(number) not in integer_range(code):
        raise OverflowError(f"{name} is {number}, but must fit {NAMES[code]}")


def converted(array: Operand, code: int) -> Operand:
    """A ready array of that type. Integers must fit it, and on a GPU their dtype must show that."""
    if array.size and is_integer(array.type) and code <= U64:
        given, allowed = integer_range(array.type), integer_range(code)
        if given[0] not in allowed or given[-1] not in allowed:
            if array.device != HOST:
                raise array.refuse_dtype(f"have one that fits {NAMES[code]}")
            numbers = numpy_library().adopt(array.ready().array, array.name)
            for extreme in (numbers.min(), numbers.max()):
                require_fit(extreme.item(), code, array.name)
    return array.ready(code)


class Call:
    """A context in which the GPU of the first array, if it has one, is current."""

    __slots__ = ("check", "cut_by", "first", "guard", "inputs", "library", "risky", "stream")

    def __init__(self, first: Operand, check: bool = True) -> None:
        self.first, self.library, self.check = first, first.library, check
        self.inputs: list[Operand] = []
        self.risky = False  # whether the data could be bad
        # Offsets and the length that they cut, or else whether items may be left out.
        self.cut_by: tuple[Operand, int] | bool = False
        self.guard: Any = None
        self.stream: int | None = None

    def __enter__(self) -> Call:
        if self.first.device != HOST:
            self.guard = self.library.enter(self.first.device)
            self.stream = self.library.stream(self.first.device)
        return self

    def __exit__(self, *error: object) -> None:
        if self.guard is not None:
            self.guard.__exit__(*error)

    def reads(self, array: Operand) -> Operand:
        """Keeps a ready array alive until the call is made, and clear of the results."""
        self.inputs.append(array)
        return array

    def companion(self, value: Any, name: str, code: int = NO_TYPE) -> Operand:
        """A further array. A number or list goes to the call's device, as `code` if it fits."""
        number = scalar_of(value)
        if number is not None and code:
            require_fit(number, code, name)
            array = self.first.full((), number, code)
            array.name = name
            return array
        array = operand(value, name)
        if not isinstance(value, list | tuple | range):
            if array.type:  # otherwise its dtype is the first thing wrong with it
                require_together(array, self.first)
            return array
        if 0 < code <= U64 and (array.size == 0 or is_integer(array.type)):
            array = converted(array, code)
        # A foreign library may narrow what it is given, so it gets only what must reach its GPU.
        stays = array.library is self.library or (self.stream is None and self.library.is_foreign)
        if stays or not array.type:
            return array
        where = self.library.placement(self.first.array)
        plain = array.copy(array.type).array  # PyTorch takes only NumPy's canonical dtypes
        return Operand(self.library, self.library.xp.asarray(plain, **where), name)

    def indices(self, value: Any, name: str) -> Operand:
        """Offsets or a count, as a type that the C library takes."""
        self.risky = True
        default = self.library.default_integer()
        array = self.companion(value, name, default)
        if not is_integer(array.type):
            raise array.refuse_dtype("hold integers")
        return array.ready(array.type if array.type >= I32 else default)

    def bounds(self, offsets: Any, length: int) -> _core.Segments:
        """The segments for an `offsets` argument."""
        is_pair = isinstance(offsets, tuple) and len(offsets) == 2 and scalar_of(offsets[0]) is None
        parts = [self.indices(part, "offsets") for part in (offsets if is_pair else (offsets,))]
        begins, ends = parts[0], parts[-1]
        if len(begins.shape) != 1 or not (is_pair or begins.size):
            raise ValueError(
                f"offsets has shape {begins.shape}, but must be one-dimensional, "
                "with one entry more than there are segments"
            )
        if not is_pair:
            self.cut_by = self.reads(begins), length
            return BY_OFFSETS, begins.type, begins.address, 0, begins.size - 1, 0, 0
        if begins.shape != ends.shape:
            raise ValueError(
                f"offsets has begins of shape {begins.shape}, but ends of shape {ends.shape}"
            )
        code = begins.type if begins.type == ends.type else I64
        begins, ends = self.reads(converted(begins, code)), self.reads(converted(ends, code))
        self.cut_by = True
        return BY_RANGES, code, begins.address, ends.address, begins.size, 0, 0

    def live(self, live: Any) -> _core.Live:
        """Comes after `bounds`."""
        if live is None:
            return ALL_LIVE
        count = self.indices(live, "live")
        if count.size != 1:
            raise ValueError(f"live has shape {count.shape}, but must be one integer")
        self.cut_by = True
        return self.reads(count).address, count.type

    def reports_errors(self) -> bool:
        """Whether bad data will raise before the call returns."""
        if self.stream is None or self.library.is_foreign:
            return True
        return bool(self.check) and not self.library.is_capturing()

    def may_leave_gaps(self) -> bool:
        """Whether some items may go unwritten. It says so unless finding out is worth its cost."""
        if isinstance(self.cut_by, tuple):
            offsets, length = self.cut_by
            cheap = CHEAP_HOST_COPY_BYTES if self.stream is None else CHEAP_GPU_COPY_BYTES
            self.cut_by = True
            is_large = self.first.size * self.first.item_bytes >= cheap
            if is_large and self.reports_errors() and hasattr(offsets.array, "tolist"):
                self.cut_by = offsets.array[:: max(offsets.size - 1, 1)].tolist() != [0, length]
        return self.cut_by

    def run(self, function: Callable[..., int], *arguments: Any) -> None:
        try:
            if self.stream is None:
                function(None, ANY_OWN_SCRATCH, *arguments)
            elif self.library.is_foreign:
                self.run_without_context(function, arguments)
            else:
                self.run_on_stream(self.stream, function, arguments, self.risky)
        except (ValueError, OverflowError) as error:
            raise reworded(error) from None

    def run_without_context(self, function: Callable[..., int], arguments: Any) -> None:
        """A foreign library's GPU cannot be made current, but a new thread is given the data's."""
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as thread:
            thread.submit(self.run_on_stream, 0, function, arguments, True).result()

    def run_on_stream(
        self, stream: int, function: Callable[..., int], arguments: Any, needs_check: bool
    ) -> None:
        library, device = self.library, self.first.device
        waits = needs_check and self.reports_errors()
        if waits and ((device, stream) in unchecked or device in devices_with_graphs):
            set_earlier_error_aside(stream)
        needed = function(stream, OWN_SCRATCH, *arguments)
        if needed and library.is_capturing() and not library.keeps_graph_memory:
            function(stream, ANY_OWN_SCRATCH, *arguments)
        elif needed:
            scratch = self.first.empty((needed // 4 + 1,), I32)
            function(stream, (scratch.address, needed), *arguments)
        if waits:
            _core.wait_for(stream)
        elif needs_check and library.is_capturing():
            devices_with_graphs[device] = library
        elif needs_check:
            unchecked[device, stream] = library, library.stream_owner(device)
            if len(unchecked) > MOST_UNCHECKED_STREAMS:
                unchecked.pop(next(iter(unchecked)), None)


def parse_dtype(dtype: Any, library: Library) -> int:
    """Takes the library's own dtypes, and whatever `numpy.dtype` does."""
    if isinstance(dtype, str) and dtype in NAMES[1:]:
        return NAMES.index(dtype)
    code = library.type_of(dtype) if type(dtype).__module__ == "torch" == library.name else 0
    if not code:
        numpy = numpy_library()
        try:
            code = numpy.type_of(numpy.xp.dtype(dtype))
        except TypeError:
            code = library.type_of(dtype) if library.is_foreign else NO_TYPE
    if not code:
        raise TypeError(f"dtype is {dtype!r}, but must be one of {', '.join(NAMES[1:])}")
    return code


def synchronize() -> None:
    """Waits for the GPU, and raises what calls that did not wait found wrong with their data.

    Those are calls with `check=False`, and replays of captured calls. Each error is raised once;
    if there are several, the others are notes on the first.

    >>> upsweep.synchronize()
    """
    waiting: dict[tuple[int, int], tuple[Library, object]] = {
        (device, 0): (library, None) for device, library in list(devices_with_graphs.items())
    }
    for library in list(in_use.values()):
        if (device := library.current_device()) != HOST:
            waiting[device, 0] = library, None
    for key in list(unchecked):
        if entry := unchecked.pop(key, None):
            waiting[key] = entry
    for (device, stream), (library, _owner) in waiting.items():
        guard = library.enter(device)
        try:
            library.wait_for_device()
            set_earlier_error_aside(stream)
        finally:
            if guard is not None:
                guard.__exit__(None, None, None)
    if set_aside:
        first, *others = set_aside
        del set_aside[: len(others) + 1]
        for other in others:
            first.add_note(f"Also: {other}")
        raise first
