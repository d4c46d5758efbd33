"""The C calls inside the extension module, made directly with arguments built once."""

import ctypes
import math
from collections.abc import Callable
from ctypes import c_bool, c_int, c_int64, c_size_t, c_void_p
from typing import Any

from upsweep import _core

TYPES = {"int64": 8, "float16": 10, "float32": 12}
library = ctypes.CDLL(_core.__file__)


def struct(**fields: Any) -> Any:
    return type("Struct", (ctypes.Structure,), {"_fields_": list(fields.items())})


# As in <upsweep.h>.
Queue = struct(kind=c_int, threads=c_int, handle=c_void_p)
Scalar = struct(at=c_void_p, type=c_int)
Scratch = struct(data=c_void_p, bytes=c_size_t)
Segments = struct(
    **{"cut": c_int, "type": c_int, "begins": c_void_p, "ends": c_void_p, "count": c_int64},
    **{"length": c_int64, "keys": c_void_p, "equality": c_void_p},
)
ScanArgs = struct(
    **{"source": c_void_p, "out": c_void_p, "n": c_int64, "type": c_int, "out_type": c_int},
    **{"op": c_int, "user_code": c_void_p * 3, "exclusive": c_bool, "reverse": c_bool},
    **{"init": Scalar, "inits": c_void_p, "totals": c_void_p, "decay": c_void_p},
    **{"segments": Segments, "columns": c_int64, "live": Scalar, "scratch": Scratch},
)
SortArgs = struct(
    **{"keys": c_void_p, "keys_out": c_void_p, "n": c_int64, "key_type": c_int},
    **{"values": c_void_p * 2, "value_bytes": c_size_t, "indices_out": c_void_p},
    **{"index_type": c_int, "flags": c_bool * 3, "bits": c_int * 3, "spares": c_void_p * 2},
    **{"segments": Segments, "live": Scalar, "scratch": Scratch},
)
library.usw_cpu.restype = library.usw_cuda.restype = Queue
library.usw_by_rows.restype = library.usw_by_offsets.restype = Segments


def address(array: Any) -> int:
    return int(array.data_ptr() if hasattr(array, "data_ptr") else array.ctypes.data)


def type_of(array: Any) -> int:
    return TYPES[str(array.dtype).removeprefix("torch.")]


def call(function: Any, args: Any, x: Any) -> Callable[[], None]:
    queue = library.usw_cuda(None) if getattr(x, "is_cuda", False) else library.usw_cpu(0)

    def run() -> None:
        if function(queue, ctypes.byref(args)):
            raise RuntimeError(f"{function.__name__} failed")

    return run


def cumsum(x: Any, out: Any, axis: int = 0) -> Callable[[], None]:
    n, columns = math.prod(x.shape[: axis + 1]), math.prod(x.shape[axis + 1 :])
    args = ScanArgs(source=address(x), out=address(out), n=n, type=type_of(x), columns=columns)
    if axis:
        args.segments = library.usw_by_rows(c_int64(x.shape[axis]))
    return call(library.usw_scan, args, x)


def sort(x: Any, offsets: Any, out: Any) -> Callable[[], None]:
    count = c_int64(len(offsets) - 1)
    segments = library.usw_by_offsets(c_void_p(address(offsets)), type_of(offsets), count)
    args = SortArgs(address(x), address(out), len(x), type_of(x), segments=segments)
    return call(library.usw_sort, args, x)
