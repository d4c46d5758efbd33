"""Prefix scans and stable segmented sorts of NumPy, PyTorch, CuPy and other DLPack arrays.

A result is an array of the input's library, on its device.

>>> import numpy
>>> offsets = upsweep.offsets(numpy.array([2, 0, 3]))
>>> upsweep.sort(numpy.array([5, 1, 9, 7, 8]), offsets=offsets)
array([1, 5, 7, 8, 9])
"""

from __future__ import annotations

from . import _core
from ._call import synchronize
from ._operator import Operator
from ._scan import cumsum, offsets, scan
from ._sort import argsort, sort

__all__ = [
    "Operator",
    "argsort",
    "cumsum",
    "info",
    "offsets",
    "scan",
    "sort",
    "synchronize",
    "trim",
]
__version__: str = _core.VERSION


def info() -> dict[str, object]:
    """What there is to run on. This starts CUDA, if there is a driver.

    Of "gpu", its name, and "why_no_gpu", one is None.

    >>> list(upsweep.info())
    ['version', 'back_ends', 'instruction_set', 'gpu', 'why_no_gpu']
    >>> "cpu" in upsweep.info()["back_ends"]
    True
    """
    instruction_set, has_gpu, gpu = _core.describe()
    return {
        "version": __version__,
        "back_ends": ("cpu", "cuda") if has_gpu else ("cpu",),
        "instruction_set": instruction_set,
        "gpu": gpu if has_gpu else None,
        "why_no_gpu": None if has_gpu else gpu.replace("usw_cpu()", "host arrays"),
    }


def trim() -> None:
    """Frees the scratch that calls on host arrays keep for the next one.

    >>> upsweep.trim()
    """
    _core.trim(None)
