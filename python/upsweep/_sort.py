"""sort and argsort."""

from __future__ import annotations

from math import prod

from . import _core
from ._call import ALL_LIVE, ANY_OWN_SCRATCH, ONE_SEGMENT, OWN_SCRATCH, Call
from ._libraries import HOST, shortcut_of_class
from ._operands import Operand, as_index, operand, require_together, resolve_axis
from ._overlap import collide
from ._results import Result, output
from ._types import BOOL, BY_ROWS, F64, I32, I64, NO_TYPE, U32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ALL_BITS = (False, 0, 0)


def rows_of(length: int) -> _core.Segments:
    return (BY_ROWS, NO_TYPE, 0, 0, 0, length, 0)


def plain_sort(
    keys: Any, axis: Any, descending: bool, with_keys: bool, with_indices: bool
) -> list[Any] | None:
    """The shortcut for a call with only an axis. None if the full checks are needed."""
    library = shortcut_of_class.get(type(keys))
    if library is None or type(axis) is not int:
        return None
    code = library.plain_type(keys)
    if not BOOL <= code <= F64 or (stream := library.plain_stream(keys)) == HOST:
        return None
    export, describe = library.export, _core.describe_array
    results, keys_out, indices_out, index_type = [], 0, 0, NO_TYPE
    try:
        if not -keys.ndim <= axis < keys.ndim:
            return None
        is_last = axis in (-1, keys.ndim - 1)
        keys = library.dense(keys if is_last else keys.swapaxes(axis, -1))
        address, size, item_bytes, _, dense, _ = describe(export(keys))
        if not (dense and size) or address % item_bytes:
            return None
        if with_keys:
            results.append(library.empty_like(keys, code))
            keys_out = describe(export(results[-1]))[0]
        if with_indices:
            results.append(library.empty_like(keys, I64))
            indices_out, index_type = describe(export(results[-1]))[0], I64
    except (BufferError, RuntimeError):  # sparse, say
        return None
    arguments = (
        *(rows_of(keys.shape[-1]), ALL_LIVE, address, keys_out, code, size, 0, 0, 0),
        *(indices_out, index_type, descending, ALL_BITS),
    )
    if _core.sort(stream, ANY_OWN_SCRATCH if stream is None else OWN_SCRATCH, *arguments):
        with Call(Operand(library, keys, "keys")) as call:
            call.run(_core.sort, *arguments)
    return results if is_last else [library.dense(each.swapaxes(axis, -1)) for each in results]


def sort(
    keys: Any,
    values: Any = None,
    *,
    axis: int | None = -1,
    offsets: Any = None,
    descending: bool = False,
    bits: tuple[int, int] | None = None,
    out: Any = None,
    return_indices: bool = False,
    live: Any = None,
    check: bool = True,
) -> Any:
    """Sorts stably along `axis`, or each segment of a 1-D array. NaNs are the greatest keys.

    Returns the keys, or a tuple of them with the values and indices asked for.

    Args:
        values: Move with their keys. They have any dtype and the keys' shape, and further axes
            make one value.
        axis: None flattens the array.
        offsets: Cuts a 1-D array into segments: one array, or `(begins, ends)`.
        bits: `(begin, end)`. Only those bits of each key are compared.
        out: Receives the result: an array, or a tuple like the one returned, in which None asks
            for a new array. Each may be its input.
        return_indices: Also returns where each item came from, as `argsort` does.
        live: Only this many items of a 1-D array count. It may be an array on the GPU.
        check: With `offsets` or `live` a GPU call waits, to raise if they are bad. If this is
            False it does not, and `synchronize` raises.

    >>> upsweep.sort([5, 1, 9, 7, 8], offsets=[0, 2, 5])
    array([1, 5, 7, 8, 9])
    >>> upsweep.sort([1, 1, 0, 1], [10, 20, 30, 40], descending=True)
    (array([1, 1, 1, 0]), array([10, 20, 40, 30]))
    """
    if values is offsets is bits is out is live is None:
        results = plain_sort(keys, axis, descending, True, return_indices)
    else:
        results = None
    if results is None:
        source = operand(keys, "keys")
        with Call(source, check) as call:
            job = Sort(call, source, axis)
            job.carry(values)
            results = job.run(offsets, live, descending, bits, return_indices, out)
    return results[0] if len(results) == 1 else tuple(results)


def argsort(
    keys: Any,
    *,
    axis: int | None = -1,
    offsets: Any = None,
    descending: bool = False,
    bits: tuple[int, int] | None = None,
    check: bool = True,
) -> Any:
    """The indices that sort the keys stably. The arguments are those of `sort`.

    They count along the axis, or with `offsets` from the array's start, so that `keys[order]` is
    sorted.

    >>> upsweep.argsort([[3, 1, 2], [0, 9, 0]])
    array([[1, 2, 0],
           [0, 2, 1]])
    >>> upsweep.argsort([5, 1, 9, 7, 8], offsets=[0, 2, 5])
    array([1, 0, 3, 4, 2])
    """
    if offsets is bits is None and (results := plain_sort(keys, axis, descending, False, True)):
        return results[0]
    source = operand(keys, "keys")
    with Call(source, check) as call:
        job = Sort(call, source.reshaped(source.shape or (1,)), axis)
        return job.run(offsets, None, descending, bits, True, None)[0]


def parse_bits(bits: Any, key_bits: int) -> tuple[bool, int, int]:
    if bits is None:
        return ALL_BITS
    if not isinstance(bits, tuple | list) or len(bits) != 2:
        raise TypeError(f"bits is {bits!r}, but must be (begin, end)")
    begin, end = (as_index(bound, "a bound in bits") for bound in bits)
    if not 0 <= begin <= end <= key_bits:
        raise ValueError(f"bits is {bits}, but must have 0 <= begin <= end <= {key_bits}")
    return True, begin, end


class Sort:
    """Moves the axis to the end of the keys' shape, where the C library sorts rows."""

    def __init__(self, call: Call, keys: Operand, axis: Any) -> None:
        if not BOOL <= keys.type <= F64:
            raise keys.refuse_dtype("be bool, integer or real")
        self.call, self.given_shape = call, keys.shape
        self.keys = keys.reshaped((keys.size,)) if axis is None else keys
        dimensions = len(self.keys.shape)
        self.move = (0 if axis is None else resolve_axis(axis, dimensions, "keys"), dimensions - 1)
        self.carried: list[Operand] = []  # what is returned in order: the keys, then the values

    def carry(self, values: Any) -> None:
        """Asks for the sorted keys, and for the values if there are any."""
        self.carried.append(self.keys)
        if values is None:
            return
        payload, shape = self.call.companion(values, "values"), self.given_shape
        if payload.shape[: len(shape)] != shape:
            raise ValueError(f"values has shape {payload.shape}, but must start with keys' {shape}")
        require_together(payload, self.keys)
        self.carried.append(payload.reshaped(self.keys.shape + payload.shape[len(shape) :]))

    def outputs(self, out: Any, count: int) -> list[tuple[Any, Operand | None]]:
        """For each result, the array given for it and that array checked."""
        given = out if isinstance(out, tuple) else (None,) * count if out is None else (out,)
        if len(given) != count:
            raise ValueError(f"out has {len(given)} arrays, but the call has {count} results")
        checked: list[Operand | None] = []
        for index, array in enumerate(given):
            is_indices = index == len(self.carried)
            like = self.keys if is_indices else self.carried[index]
            name = "out" if count == 1 else f"out[{index}]"
            target = None if array is None else output(array, like, like.shape, name)
            if target is not None:
                if is_indices and target.type not in (I32, U32, I64):
                    raise target.refuse_dtype("be int32, uint32 or int64, to hold indices")
                same = like.type == target.type and (like.type or like.dtype == target.dtype)
                if not (is_indices or same):
                    raise target.refuse_dtype(f"have that of {like.name}, {like.dtype}")
                for other in checked:
                    if other is not None and collide(target, other):
                        raise ValueError(f"{name} overlaps {other.name}")
            checked.append(target)
        return list(zip(given, checked, strict=True))

    def positions(self, code: int) -> Operand:
        library = self.keys.library
        where = library.placement(self.keys.array)
        return self.keys.derive(library.xp.arange(self.keys.size, **where)).ready(code)

    def run(
        self, offsets: Any, live: Any, descending: bool, bits: Any, with_indices: bool, out: Any
    ) -> list[Any]:
        call, move = self.call, self.move
        bit_range = parse_bits(bits, 8 * self.keys.item_bytes)
        outs = self.outputs(out, len(self.carried) + bool(with_indices))
        if (offsets is not None or live is not None) and len(self.keys.shape) != 1:
            raise ValueError(
                f"keys has shape {self.keys.shape}, but offsets and live need one dimension"
            )
        length = self.keys.shape[move[0]]
        segments = rows_of(length) if offsets is None else call.bounds(offsets, length)
        live_count = call.live(live)

        sources = [call.reads(array.moved(*move).ready()) for array in self.carried or [self.keys]]
        keys = sources[0]
        results = [
            Result(call, sources[index], sources[index].type, outs[index][1], move)
            for index in range(len(self.carried))
        ]
        addresses = [result.space.address for result in results]
        values = (0, 0, 0)
        if len(sources) == 2 and sources[1].size * sources[1].item_bytes:
            value_bytes = prod(sources[1].shape[len(keys.shape) :]) * sources[1].item_bytes
            values = (sources[1].address, addresses[1], value_bytes)
        indices = (0, NO_TYPE)
        if with_indices:
            target = outs[-1][1]
            code = keys.library.default_integer() if target is None else target.type
            results.append(Result(call, keys, code, target, move, backdrop=self.positions))
            indices = (results[-1].space.address, code)

        call.run(
            _core.sort,
            *(segments if keys.size or call.risky else ONE_SEGMENT, live_count, keys.address),
            *(addresses[0] if addresses else 0, keys.type, keys.size, *values, *indices),
            *(descending, bit_range),
        )
        arrays = [result.finish(given) for result, (given, _) in zip(results, outs, strict=True)]
        for index, like in enumerate(self.carried):
            if outs[index][0] is None and arrays[index].dtype != like.dtype:
                arrays[index] = arrays[index].astype(like.dtype)  # it was byte-swapped
        return arrays
