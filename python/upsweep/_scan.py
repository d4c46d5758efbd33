"""cumsum, scan and offsets."""

from __future__ import annotations

import struct
from math import prod

from . import _core
from ._call import ALL_LIVE, ONE_SEGMENT, Call, converted, parse_dtype, require_fit, scalar_of
from ._libraries import HOST, shortcut_of_class
from ._operands import Operand, operand, resolve_axis
from ._operator import Operator, c_type, describe_operator
from ._results import Result, output
from ._types import (
    AND,
    BOOL,
    BY_KEYS,
    BY_OFFSETS,
    BY_RANGES,
    BY_ROWS,
    C128,
    F16,
    F64,
    I32,
    I64,
    LOGSUMEXP,
    MAX,
    NAMES,
    NO_TYPE,
    OPS,
    PART_BYTES,
    PRODUCT,
    SUM,
    U64,
    converts,
    integer_range,
    kind,
    promoted,
    widened,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal, TypeAlias

    Op: TypeAlias = Literal["sum", "product", "min", "max", "and", "or", "xor", "logsumexp"]

NO_OPERATOR = (None, None, 0, 0)
NO_INIT = (None, NO_TYPE)


def cumsum(x: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> Any:
    """Running sums, by the rules of `numpy.cumsum`, as an array of x's library and device.

    With no `axis` the array is flattened. Small integers are widened unless `dtype` or `out` says
    otherwise. `out` may be `x`.

    >>> upsweep.cumsum([[1, 2], [3, 4]])
    array([ 1,  3,  6, 10])
    >>> upsweep.cumsum([[1, 2], [3, 4]], axis=0, dtype="float64")
    array([[1., 2.],
           [4., 6.]])
    """
    if (dtype is None or out is None) and (library := shortcut_of_class.get(type(x))):
        result = library.plain_scan(x, out, dtype, axis, SUM, False, False)
        if result is not None:
            return result
    source = operand(x, "x").require_numbers()
    with Call(source) as call:
        job = Scan(call, source, axis, SUM, out)
        if dtype is not None:
            code = parse_dtype(dtype, source.library)
        elif job.out is not None:
            code = promoted(source.type, job.out.type)
        else:
            code = widened(source.type, source.library.default_integer())
        return job.run(code)


def scan(
    x: Any,
    op: Op | Operator = "sum",
    *,
    axis: int | None = -1,
    exclusive: bool = False,
    reverse: bool = False,
    init: Any = None,
    offsets: Any = None,
    keys: Any = None,
    decay: Any = None,
    dtype: Any = None,
    out: Any = None,
    return_totals: bool = False,
    live: Any = None,
    check: bool = True,
) -> Any:
    """Gives each item the combination of all items up to it along `axis`, within its segment.

    Args:
        op: "sum", "product", "min", "max", "and", "or", "xor", "logsumexp", or an `Operator`.
        axis: None flattens the array.
        exclusive: Each result leaves out its own item.
        reverse: Each segment is scanned from its end.
        init: Comes first in each segment. A number, or an array that broadcasts to the totals.
        offsets: Cuts the axis into segments: one array, or `(begins, ends)` for a 1-D array.
        keys: Or, for a 1-D array, each run of equal keys is a segment.
        decay: Makes a sum `out[i] = decay[i] * out[i - 1] + x[i]`. It broadcasts to x.
        dtype: What the items are converted to first. By default that of `out`, or else of x,
            which sums and products widen as NumPy's do.
        out: Receives the result, and may be x.
        return_totals: Also returns each segment's total: an array shaped like x without the axis,
            or with one entry along it for each segment of `offsets`.
        live: Only this many items along the axis count. It may be an array on the GPU.
        check: With `offsets` or `live` a GPU call waits, to raise if they are bad. If this is
            False it does not, and `synchronize` raises.

    >>> upsweep.scan([3, 1, 4, 1, 5], "max")
    array([3, 3, 4, 4, 5])
    >>> upsweep.scan([1, 2, 3, 4, 5], offsets=[0, 2, 5], exclusive=True, return_totals=True)
    (array([0, 1, 0, 3, 7]), array([ 3, 12]))
    >>> upsweep.scan([8.0, 0.0, 1.0], decay=0.5)
    array([8., 4., 3.])
    """
    operation = OPS.get(op) if isinstance(op, str) else op if isinstance(op, Operator) else None
    if operation is None:
        mistake = ValueError if isinstance(op, str) else TypeError
        raise mistake(f"op is {op!r}, but must be an Operator or one of {', '.join(OPS)}")
    exclusive, reverse = bool(exclusive), bool(reverse)
    is_plain = init is offsets is keys is decay is live is None and not return_totals
    is_plain = is_plain and (dtype is None or out is None)
    if is_plain and type(operation) is int and (library := shortcut_of_class.get(type(x))):
        result = library.plain_scan(x, out, dtype, axis, operation, exclusive, reverse)
        if result is not None:
            return result

    source = operand(x, "x").require_numbers()
    with Call(source, check) as call:
        job = Scan(call, source, axis, operation, out)
        code = choose_type(source, operation, dtype, job.out, decay is not None)
        job.exclusive, job.reverse = exclusive, reverse
        job.cut(offsets, keys, live)
        return job.run(code, init, decay, return_totals)


def choose_type(
    x: Operand, op: int | Operator, dtype: Any, out: Operand | None, decays: bool
) -> int:
    if dtype is not None:
        code = parse_dtype(dtype, x.library)
        if out is not None and out.type != code:
            raise out.refuse_dtype(f"have the dtype given, {NAMES[code]}")
    elif out is not None:
        code = out.type
        if not converts(x.type, code):
            raise out.refuse_dtype(f"be able to hold x's {NAMES[x.type]}, unless dtype is given")
    else:
        code = widened(x.type, x.library.default_integer()) if op in (SUM, PRODUCT) else x.type
    if decays and (op != SUM or code == BOOL):
        raise ValueError("decay is given, but goes only with a sum of numbers")
    if isinstance(op, int) and op > PRODUCT:
        least, most = (F16, F64) if op == LOGSUMEXP else (BOOL, U64 if op >= AND else F64)
        if not least <= code <= most:
            needs = "real" if op == LOGSUMEXP else "ordered" if op <= MAX else "bool or integer"
            raise TypeError(
                f"op is {list(OPS)[op]!r}, which needs {needs} items, "
                f"but x is scanned as dtype {NAMES[code]}"
            )
    return code


class Scan:
    """Sees the array as [outer][length][columns], which is how the C library takes any axis."""

    def __init__(self, call: Call, x: Operand, axis: Any, op: int | Operator, out: Any) -> None:
        self.call, self.op, self.given_out = call, op, out
        self.exclusive = self.reverse = False
        self.item: tuple[int, ...] = ()  # the last axis, if it makes an Operator's item
        if isinstance(op, Operator):
            if x.device == HOST:
                raise TypeError(
                    "op is an Operator, which runs only on GPU arrays, but x is on the host"
                )
            self.item = (op.width,) if op.width > 1 else ()
            if self.item and x.shape[-1:] != self.item:
                raise ValueError(f"x has shape {x.shape}, but must end in op's width, {op.width}")
        shape = x.shape[: len(x.shape) - len(self.item)]
        self.shape = (prod(shape),) if axis is None or not shape else shape
        self.axis = 0 if axis is None else resolve_axis(axis, len(self.shape), "x")
        self.x = x.reshaped(self.shape + self.item)
        self.out = None if out is None else output(out, x, self.x.shape).require_numbers()
        self.length = self.shape[self.axis]
        self.segments: _core.Segments = ONE_SEGMENT
        self.live = ALL_LIVE

    def cut(self, offsets: Any, keys: Any, live: Any) -> None:
        if offsets is not None and keys is not None:
            raise ValueError("offsets and keys are both given, but a scan takes only one of them")
        if offsets is not None:
            self.segments = self.call.bounds(offsets, self.length)
        self.live = self.call.live(live)
        if keys is not None:
            runs = self.call.companion(keys, "keys").require_numbers()
            if runs.shape != (self.length,):
                raise ValueError(f"keys has shape {runs.shape}, but must have {(self.length,)}")
            runs = self.call.reads(runs.ready())
            self.segments = (BY_KEYS, runs.type, 0, 0, 0, 0, runs.address)
        if prod(self.shape) != self.length:
            self.require_counted_segments(f"x has shape {self.x.shape}")

    def require_counted_segments(self, because: str) -> None:
        if self.segments[0] in (BY_KEYS, BY_RANGES):
            form = "keys" if self.segments[0] == BY_KEYS else "offsets as (begins, ends)"
            raise ValueError(f"{because}, which does not go with {form}")

    def operand_like(self, value: Any, name: str, code: int, shape: tuple[int, ...]) -> Operand:
        array = self.call.companion(value, name, code).require_numbers()
        if kind(array.type) > kind(code):
            raise array.refuse_dtype(f"be of a kind that {NAMES[code]} holds")
        return (array if array.type == code else converted(array, code)).broadcast(shape)

    def one_init(self, init: Any, code: int) -> tuple[bytes | None, int]:
        """An `init` that is the same everywhere, as bytes and their type, or else NO_INIT."""
        is_item = self.item and isinstance(init, list | tuple) and (len(init),) == self.item
        numbers = [scalar_of(part) for part in (init if is_item else [init] * prod(self.item))]
        if any(number is None for number in numbers):
            return NO_INIT
        for number in numbers:
            require_fit(number, code, "init")
        if isinstance(self.op, Operator):
            return struct.pack(f"{len(numbers)}{c_type(code)[1]}", *numbers), NO_TYPE
        number = numbers[0]
        if code <= U64:
            return (
                (struct.pack("q", number), I64) if number < 0 else (struct.pack("Q", number), U64)
            )
        if code <= F64:
            return struct.pack("d", float(number)), F64
        return struct.pack("dd", number.real, number.imag), C128

    def run(self, code: int, init: Any = None, decay: Any = None, with_totals: bool = False) -> Any:
        call, axis, shape = self.call, self.axis, self.shape
        outer, columns = prod(shape[:axis]), prod(shape[axis + 1 :])
        move = (0, 0)
        # Segments and `live` cut every line alike, so the lines become columns.
        if outer != 1 and (call.risky or self.length == 0):
            move, outer, columns = (axis, 0), 1, outer * columns
        segments = self.segments if outer == 1 else (BY_ROWS, NO_TYPE, 0, 0, 0, self.length, 0)

        custom: Any = NO_OPERATOR
        op, read_as, alignment = self.op, self.x.type if converts(self.x.type, code) else code, 1
        if isinstance(op, Operator):
            custom = describe_operator(op, code, PART_BYTES[code])
            op, read_as, alignment = SUM, code, custom[3]
            if self.exclusive and init is None:
                raise ValueError("exclusive is set, but an Operator has no identity: give init")
        source = call.reads(self.x.moved(*move).ready(read_as, alignment))

        counted = segments[0] == BY_OFFSETS
        per_segment = (
            *shape[:axis],
            *([segments[4]] if counted else []),
            *shape[axis + 1 :],
            *self.item,
        )
        totals_move = move if counted else (0, 0)
        first = NO_INIT if init is None else self.one_init(init, code)
        inits = decays = 0
        if init is not None and first is NO_INIT:
            self.require_counted_segments("init is an array")
            starts = self.operand_like(init, "init", code, per_segment).moved(*totals_move)
            inits = call.reads(starts.ready(code, alignment)).address
        if decay is not None:
            factors = self.operand_like(decay, "decay", code, call.first.shape)
            decays = call.reads(factors.reshaped(shape).moved(*move).ready(code)).address

        result = Result(call, source, code, self.out, move, alignment=alignment)
        totals = None
        if with_totals:
            self.require_counted_segments("return_totals is set")
            seen = list(per_segment)
            if counted:
                seen.insert(move[1], seen.pop(move[0]))
            # An Operator leaves an empty segment's total unwritten, and bad offsets leave them all.
            if custom is not NO_OPERATOR or (call.risky and not call.reports_errors()):
                totals = source.full(tuple(seen), 0, code)
            else:
                totals = source.empty(tuple(seen), code)

        if outer and columns:
            types = (read_as, code) if custom is NO_OPERATOR else (NO_TYPE, NO_TYPE)
            call.run(
                _core.scan,
                *(segments, self.live, source.address, types[0], result.space.address, types[1]),
                *(outer * self.length, columns, op, custom, self.exclusive, self.reverse),
                *(first, inits, totals.address if totals else 0, decays),
            )
        scanned = result.finish(self.given_out)
        return (scanned, totals.moved(*totals_move[::-1]).ready().array) if totals else scanned


def offsets(counts: Any, *, dtype: Any = None, out: Any = None, check: bool = True) -> Any:
    """Turns n counts into the n + 1 offsets of their segments, the total last.

    The result is int64 unless `dtype` or `out` says otherwise. A negative count raises ValueError,
    and a total that does not fit raises OverflowError. A GPU call waits to find out, unless `check`
    is False, when `synchronize` raises instead. `counts` may be `out[:-1]`.

    >>> upsweep.offsets([2, 0, 3])
    array([0, 2, 2, 5])
    """
    source = operand(counts, "counts")
    with Call(source, check) as call:
        call.risky = True
        if len(source.shape) != 1:
            raise ValueError(f"counts has shape {source.shape}, but must be one-dimensional")
        shape = (source.size + 1,)
        target = None if out is None else output(out, source, shape)
        code = source.library.default_integer() if target is None else target.type
        if dtype is not None:
            code = parse_dtype(dtype, source.library)
            if not I32 <= code <= U64:
                raise TypeError(f"dtype is {NAMES[code]}, but must be a 32- or 64-bit integer")
        if target is not None and not I32 <= target.type == code <= U64:
            raise target.refuse_dtype("hold 32- or 64-bit integers, of the dtype if one is given")
        if source.size == 0 and isinstance(counts, list | tuple | range):
            source = source.ready(code)
        if not BOOL <= source.type <= U64:
            raise source.refuse_dtype("hold integers")

        source = call.reads(source.ready())
        wide = code if converts(source.type, code) else I64
        if wide != code and not call.reports_errors():
            raise source.refuse_dtype(f"be no wider than {NAMES[code]} in a call that cannot wait")
        result = Result(call, source, wide, target, shape=shape)
        call.run(
            _core.offsets, source.address, source.type, result.space.address, wide, source.size
        )
        if wide == code:
            return result.finish(out)
        if (total := int(result.space.array[-1])) not in integer_range(code):
            raise OverflowError(f"counts add up to {total}, which does not fit dtype {NAMES[code]}")
        return result.space.copy(code).array if out is None else result.finish(out)
