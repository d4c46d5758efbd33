"""What differs between array libraries. Each is looked up only once one of its arrays is seen."""

from __future__ import annotations

import sys

from ._core import MOST_PLAIN_ITEMS, plain_scan, plain_tensor_scan
from ._types import C64, I32, I64, NAMES, NO_TYPE, PRODUCT, converts, widened

TYPE_CHECKING = False  # importing typing would take longer than all of this package
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

HOST = -1
SUM_TYPES = [widened(code, I64) for code in range(len(NAMES))]


class Library:
    """Any library of the array API standard. Its streams are unknown, so its GPU calls wait."""

    is_foreign = True
    # Whether memory that is freed during a capture stays with the graph.
    keeps_graph_memory = False
    # The shortcuts take arrays of exactly this class, with one of `plain_types`.
    plain_class: Any = None
    # Gives what `_core` can read of an array: a buffer, or a DLPack capsule.
    export: Callable[[Any], object]

    def __init__(self, xp: Any, find_dtype: Callable[[str], Any] | None = None) -> None:
        self.xp = xp
        self.name: str = xp.__name__.partition(".")[0]
        self.export = export_and_wait
        find_dtype = find_dtype or (lambda name: getattr(xp, name, None))
        self.dtypes = [find_dtype(name) for name in NAMES]

    def type_of(self, dtype: Any) -> int:
        matches = (c for c, known in enumerate(self.dtypes) if known is not None and known == dtype)
        return next(matches, NO_TYPE)

    def dtype_of(self, code: int) -> Any:
        dtype = self.dtypes[code]
        if dtype is None:
            raise TypeError(f"dtype is {NAMES[code]}, which {self.name} does not have")
        return dtype

    def default_integer(self) -> int:
        """JAX has no 64-bit types unless it is told to."""
        describe = getattr(self.xp, "__array_namespace_info__", None) if self.is_foreign else None
        narrow = describe and self.type_of(describe().default_dtypes()["integral"]) == I32
        return I32 if narrow else I64

    def adopt(self, array: Any, name: str) -> Any:
        """Refuses an array that means more than its memory shows."""
        return array

    def is_literal(self, array: Any) -> bool:
        """Whether the bytes in memory are the values."""
        return True

    def placement(self, like: Any) -> dict[str, Any]:
        """The keywords that make a new array on the device of `like`."""
        return {"device": like.device}

    def empty(self, shape: tuple[int, ...], dtype: Any, like: Any) -> Any:
        return self.xp.empty(shape, dtype=dtype, **self.placement(like))

    def dense_copy(self, array: Any, dtype: Any) -> Any:
        in_order = self.xp.reshape(self.xp.reshape(array, (-1,)), array.shape)
        return self.xp.astype(in_order, dtype, copy=True)

    def enter(self, device: int) -> Any:
        """Makes a GPU current, and returns the context manager to leave, if there is one."""
        return None

    def stream(self, device: int) -> int:
        return 0

    def stream_owner(self, device: int) -> object:
        """What keeps the current stream from being destroyed."""
        return None

    def is_capturing(self) -> bool:
        return False

    def current_device(self) -> int:
        """HOST if the library has not started CUDA."""
        return HOST

    def wait_for_device(self) -> None:
        pass


def export_and_wait(array: Any) -> object:
    """With no stream named, the data is ready for the legacy default stream."""
    try:
        return array.__dlpack__(max_version=(1, 0))
    except TypeError:  # it predates versioned capsules
        return array.__dlpack__()


class MutableLibrary(Library):
    """One whose arrays may be written to, and whose current stream is known."""

    is_foreign = False

    def __init__(self, xp: Any, find_dtype: Callable[[str], Any] | None = None) -> None:
        super().__init__(xp, find_dtype)
        self.plain_types = {
            dtype: code for code, dtype in enumerate(self.dtypes) if dtype is not None
        }
        self.dtype_classes = {type(dtype) for dtype in self.plain_types}

    def type_of(self, dtype: Any) -> int:
        return self.plain_types.get(dtype) or super().type_of(dtype)

    def dense_copy(self, array: Any, dtype: Any) -> Any:
        copy = self.empty(array.shape, dtype, array)
        self.assign(copy, array)
        return copy

    def assign(self, target: Any, source: Any) -> None:
        self.xp.copyto(target, source, casting="unsafe")

    def note_write(self, array: Any) -> None:
        pass

    def byte_strides(self, array: Any) -> tuple[int, ...]:
        return tuple(array.strides)

    def plain_type(self, array: Any) -> int:
        """The array's type if a shortcut may take it, and otherwise NO_TYPE."""
        return self.plain_types.get(array.dtype, 0) if type(array) is self.plain_class else 0

    def plain_stream(self, array: Any) -> int | None:
        """The array's stream, None on the host, or HOST if its device is not the current one."""
        return None

    def empty_like(self, array: Any, code: int) -> Any:
        return self.xp.empty(array.shape, self.dtypes[code])

    def dense(self, array: Any) -> Any:
        """Itself if it is in C order with no gaps, and otherwise such a copy."""
        return array if array.flags.c_contiguous else array.copy(order="C")

    def is_small(self, array: Any) -> bool:
        return bool(array.size <= MOST_PLAIN_ITEMS)

    def plain_result_type(self, code: int, op: int, dtype: Any) -> int:
        """NO_TYPE if the full checks are needed."""
        if dtype is None:
            return SUM_TYPES[code] if op <= PRODUCT else code
        given = self.plain_types.get(dtype, NO_TYPE) if type(dtype) in self.dtype_classes else 0
        return given if code and converts(code, given) else NO_TYPE

    def plain_scan(
        self, x: Any, out: Any, dtype: Any, axis: Any, op: int, exclusive: bool, back: bool
    ) -> Any:
        """The shortcut for calls with no options, and not both `out` and `dtype`. None if the full
        checks are needed."""
        code = self.plain_type(x)
        if not code or (stream := self.plain_stream(x)) == HOST or not self.is_small(x):
            return None
        try:
            if out is None:
                if not (out_code := self.plain_result_type(code, op, dtype)):
                    return None
                x = self.dense(x)
                result = self.empty_like(x, out_code)
                if axis is None and x.ndim != 1:
                    result = result.ravel()
            elif out_code := self.plain_type(out):
                result = out
            else:
                return None
            export = self.export
            source, target = export(x), export(result)
        except (BufferError, RuntimeError):  # sparse, say
            return None
        if not plain_scan(stream, source, code, target, out_code, axis, op, exclusive, back):
            return None
        if out is not None:
            self.note_write(out)
        return result


def numpy_dtype(name: str) -> Any:
    """bfloat16 is there once ml_dtypes has been imported."""
    try:
        return sys.modules["numpy"].dtype(name)
    except TypeError:
        return None


class NumPyLike(MutableLibrary):
    """CuPy has NumPy's dtypes and functions."""

    def __init__(self, xp: Any) -> None:
        super().__init__(xp, numpy_dtype)
        self.plain_class = xp.ndarray
        # A dtype is often named by its class of scalars, such as numpy.int64.
        self.plain_types |= {dtype.type: code for dtype, code in self.plain_types.items()}
        self.dtype_classes.add(type)

    def type_of(self, dtype: Any) -> int:
        code = self.plain_types.get(dtype)
        if code is None:  # byte-swapped, or registered since
            code = NAMES.index(dtype.name) if dtype.name in NAMES else NO_TYPE
        return code

    def dtype_of(self, code: int) -> Any:
        if self.dtypes[code] is None:
            self.dtypes[code] = numpy_dtype(NAMES[code])
        return super().dtype_of(code)

    def placement(self, like: Any) -> dict[str, Any]:
        return {}


class NumPy(NumPyLike):
    def __init__(self, xp: Any) -> None:
        super().__init__(xp)
        self.export = xp.asarray
        self.allocate = xp.empty

    def adopt(self, array: Any, name: str) -> Any:
        if type(array) is not self.plain_class:
            masked = sys.modules.get("numpy.ma")
            if masked and isinstance(array, masked.MaskedArray):
                raise TypeError(f"{name} is a masked array: fill or compress it first")
            if hasattr(array, "__cuda_array_interface__"):
                raise TypeError(f"{name} is a GPU array without DLPack: wrap it in a CuPy array")
            try:
                array = self.convert(array)
            except ValueError as error:
                raise ValueError(f"{name} is not an array: {error}") from None
            except (BufferError, RuntimeError) as error:
                raise TypeError(f"{name} cannot be read as a NumPy array: {error}") from error
        if array.dtype.hasobject:
            raise TypeError(f"{name} has dtype {array.dtype}, but must not hold Python objects")
        return array

    def convert(self, array: Any) -> Any:
        only_dlpack = hasattr(array, "__dlpack__") and not hasattr(array, "__array__")
        return self.xp.from_dlpack(array) if only_dlpack else self.xp.asarray(array)

    def is_literal(self, array: Any) -> bool:
        """Items that have no type code are only moved, so their byte order does not matter."""
        return array.dtype.isnative or not self.type_of(array.dtype)

    def assign(self, target: Any, source: Any) -> None:
        target[...] = source  # torch.compile follows this too, and fails on an unsafe copyto

    def plain_scan(
        self, x: Any, out: Any, dtype: Any, axis: Any, op: int, exclusive: bool, back: bool
    ) -> Any:
        """The same without streams or exports, whose calls would outlast a small scan."""
        code = self.plain_types.get(x.dtype, NO_TYPE)
        if out is not None:
            out_code = self.plain_type(out)
        elif out_code := self.plain_result_type(code, op, dtype):
            out = self.allocate(x.size if axis is None else x.shape, self.dtypes[out_code])
        if out_code and plain_scan(None, x, code, out, out_code, axis, op, exclusive, back):
            return out
        if out_code and not x.flags.c_contiguous and self.is_small(x):
            done = plain_scan(None, self.dense(x), code, out, out_code, axis, op, exclusive, back)
            return out if done else None
        return None


class CuPy(NumPyLike):
    def __init__(self, xp: Any) -> None:
        super().__init__(xp)
        self.export = lambda array: array.__dlpack__(stream=-1)
        self.get_device = xp.cuda.runtime.getDevice
        self.get_stream = xp.cuda.get_current_stream

    def enter(self, device: int) -> Any:
        return None if device == self.get_device() else entered(self.xp.cuda.Device(device))

    def stream(self, device: int) -> int:
        return int(self.get_stream(device).ptr)

    def stream_owner(self, device: int) -> object:
        return self.get_stream(device)

    def is_capturing(self) -> bool:
        return bool(self.get_stream().is_capturing())

    def current_device(self) -> int:
        return int(self.get_device())

    def wait_for_device(self) -> None:
        self.xp.cuda.runtime.deviceSynchronize()

    def plain_stream(self, array: Any) -> int | None:
        device = array.data.device_id
        return self.get_stream(device).ptr if device == self.get_device() else HOST


class PyTorch(MutableLibrary):
    keeps_graph_memory = True

    def __init__(self, xp: Any) -> None:
        super().__init__(xp)
        self.plain_class = xp.Tensor
        # Only complex tensors have a lazy conjugate, so the shortcuts need not ask.
        self.plain_types = {dtype: code for dtype, code in self.plain_types.items() if code < C64}
        # The public wrappers of these C functions each take about as long as a small scan.
        self.export = xp.utils.dlpack.to_dlpack
        self.increment_version = xp._C._increment_version
        self.get_device: Any = getattr(xp._C, "_cuda_getDevice", None)
        self.get_stream: Any = getattr(xp._C, "_cuda_getCurrentRawStream", None)
        self.is_jit_tracing = xp._C._is_tracing
        self.count_modes = xp._C._len_torch_dispatch_stack
        self.forward_ad = xp.autograd.forward_ad
        self.exchange_table = getattr(xp.Tensor, "__dlpack_c_exchange_api__", None)

    def adopt(self, array: Any, name: str) -> Any:
        if array.requires_grad:
            raise ValueError(f"{name} requires grad, but no gradient is computed: detach() it")
        if self.forward_ad._current_level >= 0 and self.has_tangent(array):
            raise ValueError(f"{name} has a tangent, but no gradient is computed: detach() it")
        if type(array).__torch_dispatch__ is not self.xp.Tensor.__torch_dispatch__:
            raise TypeError(f"{name} is a {type(array).__name__}, but must be a plain tensor")
        if self.is_jit_tracing() or (self.count_modes() and self.is_fx_tracing()):
            raise TypeError(f"{name} is being traced, but the trace would leave this call out")
        return array

    def is_watched(self) -> bool:
        """Whether PyTorch may be following what is done to tensors, which `adopt` looks into."""
        return self.forward_ad._current_level >= 0 or self.is_jit_tracing() or self.count_modes()

    def is_fx_tracing(self) -> bool:
        core = self.xp._C
        return core._get_dispatch_mode(core._TorchDispatchModeKey.PROXY) is not None

    def has_tangent(self, array: Any) -> bool:
        return self.forward_ad.unpack_dual(array).tangent is not None

    def is_literal(self, array: Any) -> bool:
        return not (array.is_neg() or array.is_conj())

    def assign(self, target: Any, source: Any) -> None:
        target.copy_(source)

    def note_write(self, array: Any) -> None:
        self.increment_version((array,))

    def byte_strides(self, array: Any) -> tuple[int, ...]:
        return tuple(stride * array.element_size() for stride in array.stride())

    def enter(self, device: int) -> Any:
        return None if device == self.get_device() else entered(self.xp.cuda.device(device))

    def stream(self, device: int) -> int:
        return int(self.get_stream(device))

    def is_capturing(self) -> bool:
        return bool(self.xp.cuda.is_current_stream_capturing())

    def current_device(self) -> int:
        return int(self.get_device()) if self.xp.cuda.is_initialized() else HOST

    def wait_for_device(self) -> None:
        self.xp.cuda.synchronize()

    def plain_type(self, array: Any) -> int:
        if type(array) is not self.plain_class or array.requires_grad or array.is_neg():
            return NO_TYPE
        return NO_TYPE if self.is_watched() else self.plain_types.get(array.dtype, NO_TYPE)

    def plain_stream(self, array: Any) -> int | None:
        if not array.is_cuda:
            return None
        device = array.get_device()
        return self.get_stream(device) if device == self.get_device() else HOST

    def empty_like(self, array: Any, code: int) -> Any:
        return self.xp.empty_like(array, dtype=self.dtypes[code])

    def dense(self, array: Any) -> Any:
        return array.contiguous()

    def is_small(self, array: Any) -> bool:
        return bool(array.numel() <= MOST_PLAIN_ITEMS)

    def plain_scan(
        self, x: Any, out: Any, dtype: Any, axis: Any, op: int, exclusive: bool, back: bool
    ) -> Any:
        """With nothing to allocate, the checks are much of a call, so C does most of them."""
        table = self.exchange_table
        if table is None or type(out) is not self.plain_class or self.is_watched():
            return super().plain_scan(x, out, dtype, axis, op, exclusive, back)
        if x.requires_grad or out.requires_grad or x.is_neg() or out.is_neg():
            return None
        device = self.get_device() if x.is_cuda else HOST
        if not plain_tensor_scan(table, device, x, out, axis, op, exclusive, back):
            return None
        self.increment_version((out,))
        return out


def entered(manager: Any) -> Any:
    manager.__enter__()
    return manager


in_use: dict[tuple[Any, type], Library] = {}
library_of_class: dict[type, Library] = {}
shortcut_of_class: dict[type, MutableLibrary] = {}


def library_for(module: Any, adapter: type[Library]) -> Library:
    return in_use.get((module, adapter)) or in_use.setdefault((module, adapter), adapter(module))


def numpy_library() -> Library:
    import numpy

    return library_for(numpy, NumPy)


def find_library(array: Any) -> Library:
    for module_name, class_name, adapter in (
        ("numpy", "ndarray", NumPy),
        ("torch", "Tensor", PyTorch),
        ("cupy", "ndarray", CuPy),
    ):
        module = sys.modules.get(module_name)
        if isinstance(array, getattr(module, class_name, ())):
            return library_for(module, adapter)
    if hasattr(array, "__dlpack__") and hasattr(array, "__array_namespace__"):
        return library_for(array.__array_namespace__(), Library)
    return numpy_library()


def library_of(array: Any) -> Library:
    """Lists, scalars and whatever else NumPy can convert count as NumPy's."""
    library = library_of_class.get(type(array))
    if library is None:
        library = library_of_class[type(array)] = find_library(array)
        if isinstance(library, MutableLibrary) and type(array) is library.plain_class:
            shortcut_of_class[type(array)] = library
    return library
