"""The operations, each of which is a public function with plainer arguments.

An argument is either always an array or never one, so `ends` is the second of a pair of offsets,
and a number that is `init` or `decay` has an argument of its own. `axis` counts from 0.
"""

from __future__ import annotations

from typing import Any

import upsweep

from .framework import Framework, Named, Outline, with_sides

# The options that are not flags, each with its type in a PyTorch schema.
OPTION_TYPES = {
    "axis": "int",
    "bits": "int[]?",
    "decay_number": "Scalar?",
    "dtype": "ScalarType?",
    "init_number": "Scalar?",
    "k": "SymInt",
    "length": "SymInt",
    "op": "str",
    "size": "SymInt?",
}


class Operation:
    def __init__(self, arrays: tuple[str, ...], options: tuple[str, ...]) -> None:
        """The first array is the one worked on."""
        self.arrays, self.options, self.arguments = arrays, options, arrays + options
        self.flags = tuple(key for key in options if key not in OPTION_TYPES)


def _operation(arrays: str, options: str) -> Operation:
    """Describes one that takes segments, as most do."""
    return Operation(
        (*arrays.split(), "offsets", "ends", "live"), (*options.split(), "partial", "check")
    )


OPERATIONS = {
    "scan": _operation(
        "x init decay keys",
        "op axis exclusive reverse init_number decay_number dtype return_totals",
    ),
    "sort": _operation("keys values", "axis descending nan_last bits return_indices"),
    "argsort": _operation("keys", "axis descending nan_last bits dtype"),
    "top_k": _operation("keys", "k axis smallest"),
    "reduce": _operation("x", "op axis init_number dtype return_indices"),
    "select": _operation("x mask", "size return_indices"),
    "runs": _operation("keys", "size"),  # its values are a reduction of their own
    "offsets": Operation(("counts",), ("dtype", "check")),
    "_adjoint": Operation(
        ("x", "decay", "states", "init", "starts", "offsets"),
        ("op", "axis", "exclusive", "reverse", "dtype", "return_totals"),
    ),
    "_spread": Operation(("x", "offsets"), ("length", "axis")),
}


def term(call: Named, name: str) -> Any:
    """`init` or `decay`, be it an array or a number."""
    array = call.get(name)
    return call.get(name + "_number") if array is None else array


def offsets_of(call: Named) -> Any:
    return call["offsets"] if call["ends"] is None else (call["offsets"], call["ends"])


def segments_of(call: Named) -> Named:
    """The arguments that cut a later call as this one was, which has checked them."""
    partial, live = call["partial"], call["live"]
    return {"offsets": offsets_of(call), "live": live, "partial": partial, "check": False}


def has_gaps(call: Named) -> bool:
    """Whether an item may be in no segment."""
    is_partial = call["partial"] and call["offsets"] is not None
    return bool(is_partial or call["ends"] is not None or call["live"] is not None)


def call_function(name: str, call: Named) -> list[Any]:
    """Hands an operation's arguments to the public function."""
    given = call.copy()
    if given.pop("ends", None) is not None:
        given["offsets"] = offsets_of(call)
    if (number := given.pop("init_number", None)) is not None:
        given["init"] = number
    if (number := given.pop("decay_number", None)) is not None:
        given["decay"] = number
    returned = getattr(upsweep, name)(**given)
    if not isinstance(returned, tuple):
        return [returned]
    return [result for result in returned if result is not None]


def result_names(name: str, call: Named) -> list[str]:
    """A result that is made of an argument's items has that argument's name."""
    if name in ("argsort", "offsets"):
        return ["indices" if name == "argsort" else "offsets"]
    names = [OPERATIONS[name].arrays[0]]
    if call.get("values") is not None:
        names.append("values")
    if name == "_adjoint":
        names = ["decay"] if call["op"] == "product" else ["x", "decay"]
    if call.get("return_totals"):
        names.append("totals")
    if call.get("return_indices") or name == "top_k":
        names.append("indices")
    if name == "runs":
        names.append("offsets")
    if "size" in call:
        names += ["segment_offsets"] * (call["offsets"] is not None)
        names += ["count"] * (call["size"] is not None)
    return names


def name_results(name: str, call: Named, results: Any) -> Named:
    return dict(zip(result_names(name, call), results, strict=True))


def combined_dtype(framework: Framework, call: Named) -> Any:
    """That of a scan's or a reduction's results."""
    dtype, library = call["x"].dtype, framework.library
    if call["dtype"] is not None:
        return call["dtype"]
    if framework.is_float(dtype) or call["op"] not in ("sum", "product"):
        return dtype
    if library.has_unsigned_sums and "uint" in str(dtype):
        return framework.xp.uint64 if library.has_64_bits else framework.xp.uint32
    return framework.index_dtype


def totals_dtype(framework: Framework, call: Named) -> Any:
    dtype = combined_dtype(framework, call)
    for array in (call["init"], call["decay"]):
        if array is not None and framework.is_float(array.dtype) and framework.is_float(dtype):
            dtype = framework.xp.promote_types(dtype, array.dtype)
    return dtype


def outline_results(framework: Framework, name: str, call: Named, length: Any = None) -> Named:
    """`length` is that of the results of select or runs."""
    first, index = call[OPERATIONS[name].arrays[0]], framework.index_dtype
    shape, dtype, axis = first.shape, first.dtype, call.get("axis", 0)
    offsets = call.get("offsets")
    segments: tuple[Any, ...] = (
        () if offsets is None else (offsets.shape[0] - int(call.get("ends") is None),)
    )
    if name in ("scan", "reduce"):
        dtype = combined_dtype(framework, call)
    if name == "reduce":
        shape = with_sides(shape, axis, *segments)
    elif name == "_spread":
        shape = with_sides(shape, axis, call["length"])
    elif name == "top_k":
        shape = with_sides(shape, axis, *segments, call["k"])
    elif name in ("select", "runs"):
        shape = with_sides(shape, 0, length)
    elif name in ("argsort", "offsets") and call["dtype"] is not None:
        index = call["dtype"]

    def outline(result: str) -> Outline:
        match result:
            case "values":
                return Outline(call["values"].shape, call["values"].dtype)
            case "totals":
                state = totals_dtype(framework, call) if name == "scan" else call["dtype"]
                return Outline(with_sides(shape, axis, *segments), state)
            case "indices":
                return Outline(shape[:1] if name == "select" else shape, index)
            case "offsets":
                return Outline((shape[0] + 1,), index)
            case "segment_offsets":
                return Outline((segments[0] + 1,), index)
            case "count":
                return Outline((), index)
        return Outline(shape, dtype)

    return {result: outline(result) for result in result_names(name, call)}
