"""From a public function's arguments to an operation's, and from its results to the function's."""

from __future__ import annotations

import operator
from typing import Any

import upsweep

from .derivatives import items_inside
from .framework import Framework, Named, along
from .operations import OPERATIONS, combined_dtype, has_gaps, result_names

CUMSUM = {"op": "sum", "check": True}
UNTRACEABLE_OPERATOR = "op is an Operator, which cannot be differentiated, batched or traced"


def call_traced(framework: Framework, name: str, given: Named) -> Any:
    """Does what the public function of that name does."""
    out = given.get("out")
    is_cumsum = name == "cumsum"
    if is_cumsum:
        name, given = "scan", given | CUMSUM
    call = read_arguments(framework, name, given)
    first = call[OPERATIONS[name].arrays[0]]
    if out is not None and "dtype" in call and call["dtype"] is None:
        promote = framework.xp.promote_types
        call["dtype"] = promote(first.dtype, out.dtype) if is_cumsum else out.dtype
    is_0d = "axis" in call and read_axis(framework, call, OPERATIONS[name].arrays[0])

    results = framework.apply(name, call)
    if is_0d and name != "reduce" and call["offsets"] is None and call.get("k", 1) == 1:
        results = {key: each if key == "totals" else each[0] for key, each in results.items()}
    if name == "runs":
        return finish_runs(framework, given, results)
    if len(results) == 1 and out is None:
        return results.popitem()[1]
    returned = [results[key] for key in result_names(name, call)]
    if out is not None:
        write_out(framework, name, call, returned, out if isinstance(out, tuple) else (out,))
    return returned[0] if len(returned) == 1 else tuple(returned)


def plain_call(framework: Framework, name: str, given: Named) -> tuple[str, Named | None]:
    """The operation's name, and its arguments if it takes and gives the function's own arrays."""
    if name == "cumsum":
        name, given = "scan", given | CUMSUM
    call, arrays = read_arguments(framework, name, given), OPERATIONS[name].arrays
    if "axis" in call:
        if call["axis"] is None:
            return name, None
        read_axis(framework, call, arrays[0])
    is_same = all(call[key] is None or call[key] is given[key] for key in arrays)
    return name, call if is_same and name != "runs" and given.get("out") is None else None


def read_arguments(framework: Framework, name: str, given: Named) -> Named:
    """Leaves every check that it can to the call in C, which comes when the operation runs."""
    operation = OPERATIONS[name]
    call: Named = {key: given.get(key) for key in operation.arguments}
    for key in operation.flags:
        call[key] = bool(call[key])
    if "op" in call:
        call["op"] = read_op(call["op"])
    if call.get("dtype") is not None:
        call["dtype"] = framework.library.dtype_of(framework.library.read_dtype(call["dtype"]))
    if (bits := call.get("bits")) is not None:
        if not isinstance(bits, tuple | list) or len(bits) != 2:
            raise TypeError(f"bits is {bits!r}, but must be (begin, end)")
        call["bits"] = tuple(read_integer(framework, "bits", end) for end in bits)
    if name == "top_k" or call.get("size") is not None:
        key = "k" if name == "top_k" else "size"
        call[key] = read_integer(framework, key, call[key])
        if call[key] < 0:
            raise ValueError(f"{key} is {call[key]}, but must not be negative")

    pair = call.get("offsets")
    if isinstance(pair, tuple) and len(pair) == 2 and not isinstance(pair[0], int):
        call["offsets"], call["ends"] = pair
    if name == "reduce":
        call["init_number"] = read_number(framework, given["init"])
    first = operation.arrays[0]
    for key in operation.arrays:
        value = call[key]
        if value is not None and not isinstance(value, framework.array_class):
            call[key] = read_untyped(framework, call, key, None if key == first else call[first])
    return call


def read_op(op: Any) -> str:
    if isinstance(op, str):
        return "product" if op == "prod" else op
    if isinstance(op, upsweep.Operator):
        raise TypeError(UNTRACEABLE_OPERATOR)
    raise TypeError(f"op is {op!r}, but must be an Operator or the name of one")


def read_integer(framework: Framework, name: str, value: Any) -> Any:
    """It may be a symbol, as the length of a dynamic axis is."""
    if type(value) is int:
        return value
    if not hasattr(value, "__index__") or isinstance(value, bool | framework.array_class):
        raise TypeError(f"{name} is {value!r}, but must be a Python integer")
    return value if isinstance(value, framework.number_classes) else operator.index(value)


def read_number(framework: Framework, init: Any) -> Any:
    if init is None or isinstance(init, framework.number_classes):
        return init
    if isinstance(init, framework.array_class) or getattr(init, "shape", None) != ():
        raise TypeError("init must be a number when reduce is differentiated, batched or traced")
    return init.item()


def read_untyped(framework: Framework, call: Named, key: str, first: Any) -> Any:
    """A number, a list or another library's array."""
    value = call[key]
    is_number = isinstance(value, framework.number_classes)
    if key in ("init", "decay"):
        if is_number:
            call[key + "_number"] = value
            return None
        dtype = combined_dtype(framework, call)
        if isinstance(value, list | tuple) and framework.is_float(dtype):
            return framework.asarray(value, first, dtype)
    if key == "live" and is_number:
        return framework.full((), read_integer(framework, key, value), framework.index_dtype, first)
    return framework.asarray(value, first)


def read_axis(framework: Framework, call: Named, first: str) -> bool:
    """Flattens the arrays if there is no axis. Returns whether the results must be 0-d."""
    axis, shape = call["axis"], call[first].shape
    rank = max(len(shape), 1)
    if axis is not None:
        if not -rank <= (axis := int(read_integer(framework, "axis", axis))) < rank:
            raise upsweep.AxisError(f"axis is {axis}, but {first} has {len(shape)} dimensions")
        if shape:
            call["axis"] = axis % rank
            return False
    call["axis"], call[first] = 0, call[first].flatten()
    if (values := call.get("values")) is not None:
        if values.shape[: len(shape)] != shape:
            raise ValueError(
                f"values has shape {tuple(values.shape)}, but must start with keys' {tuple(shape)}"
            )
        call["values"] = values.reshape((*call[first].shape, *values.shape[len(shape) :]))
    if (decay := call.get("decay")) is not None and decay.ndim:
        call["decay"] = framework.xp.broadcast_to(decay, shape).flatten()
    return axis is not None and framework.library.keeps_0d


def finish_runs(framework: Framework, given: Named, results: Named) -> Any:
    values, count, offsets = given["values"], results.get("count"), results["offsets"]
    if values is not None:
        if not isinstance(values, framework.array_class):
            values = framework.asarray(values, offsets)
        length = len(keys) if isinstance(keys := given["keys"], list | tuple) else keys.shape[0]
        if not values.ndim or values.shape[0] != length:
            shape = tuple(values.shape)
            raise ValueError(f"values has shape {shape}, but must start with ({length},)")
        values = upsweep.reduce(
            values, given["op"], axis=0, offsets=offsets, partial=True, check=False
        )
        if count is not None:
            is_run = framework.arange(values.shape[0], values) < count
            values = framework.xp.where(
                along(is_run, 0, values.ndim), values, framework.zeros(values)
            )
    return upsweep.Runs(results["keys"], offsets, values, results.get("segment_offsets"), count)


def write_out(
    framework: Framework, name: str, call: Named, results: list[Any], outs: tuple[Any, ...]
) -> None:
    """Copies the results into `outs`, which then take their places."""
    if len(outs) != (1 if name in ("scan", "reduce") else len(results)):
        raise ValueError(f"out has {len(outs)} arrays, but the call has {len(results)} results")
    for place, (result, out) in enumerate(zip(results, outs, strict=False)):
        if out is None:
            continue
        if out.shape != result.shape:
            raise ValueError(
                f"out has shape {tuple(out.shape)}, but must have {tuple(result.shape)}"
            )
        if name in ("scan", "sort") and has_gaps(call):
            result = framework.xp.where(items_inside(framework, call, result), result, out)
        results[place] = framework.library.assign(out, result)
