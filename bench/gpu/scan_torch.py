"""Times scans of rows and columns beside torch.cumsum: scan_torch.py path/to/libupsweep.so"""

import ctypes
import math
import statistics
import sys
from ctypes import c_bool, c_int, c_int64, c_size_t, c_void_p

import torch

TYPES = {torch.int64: 8, torch.float16: 10, torch.float32: 12}
ITEMS = 1 << 26
ROWS = [(ITEMS // n, n) for n in (2, 8, 32, 100, 256, 1000, 4096, 16384, 1 << 17, 1 << 22)]
COLUMNS = [(ITEMS // n, n) for n in (32, 1001, 4096, 16384, 1 << 17, 1 << 20, 1 << 23, 1 << 25)]
CASES = [
    *((shape, 1, torch.float32) for shape in [*ROWS, (16, 128256), (256, 128256), (64, 512)]),
    *((shape, 0, torch.float32) for shape in [*COLUMNS, (1 << 18, 3), (512, 512), (8, 4096)]),
    *(
        (shape, 1, torch.float32)
        for shape in [(32, 2048, 1024), (1024, 300, 200), (4096, 128, 128), (1 << 20, 16, 4)]
    ),
    *(
        (shape, axis, dtype)
        for dtype in (torch.float16, torch.int64)
        for shape, axis in [((1 << 16, 1024), 1), ((8192, 8192), 0), ((64, 1 << 20), 0)]
    ),
]


def structure(**fields):
    return type("structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


Queue = structure(kind=c_int, threads=c_int, handle=c_void_p)
Scalar = structure(at=c_void_p, type=c_int)
Segments = structure(
    cut=c_int, type=c_int, begins=c_void_p, ends=c_void_p, count=c_int64, length=c_int64,
    keys=c_void_p, equality=c_void_p,
)  # fmt: skip
ScanArgs = structure(
    input=c_void_p, out=c_void_p, n=c_int64, type=c_int, out_type=c_int, op=c_int,
    custom=c_void_p, map=c_void_p, map_data=c_void_p, exclusive=c_bool, reverse=c_bool,
    init=Scalar, inits=c_void_p, totals=c_void_p, decay=c_void_p, segments=Segments,
    columns=c_int64, live=Scalar, scratch=structure(data=c_void_p, bytes=c_size_t),
)  # fmt: skip


def open_library(path):
    library = ctypes.CDLL(path)
    library.usw_cuda.argtypes, library.usw_cuda.restype = [c_void_p], Queue
    library.usw_by_rows.argtypes, library.usw_by_rows.restype = [c_int64], Segments
    library.usw_scan.argtypes = [Queue, ctypes.POINTER(ScanArgs)]
    library.usw_error.restype = ctypes.c_char_p
    return library


def time_batch(call, calls):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(calls):
        call()
    end.record()
    end.synchronize()
    return 1000 * start.elapsed_time(end) / calls


def microseconds(call):
    """The median over batches of back-to-back calls, after a warm-up."""
    call()
    once = time_batch(call, 1)
    if once > 20000:
        return once
    return statistics.median(time_batch(call, 1 + int(2000 / once)) for _ in range(3))


def measure(library, shape, axis, dtype):
    """Prints a row, and returns the speed-up."""
    # Differences of small whole numbers have exact sums in every type and order.
    levels = torch.randint(0, 128, shape, device="cuda").to(dtype)
    values = torch.diff(levels, dim=axis, prepend=torch.zeros_like(levels.narrow(axis, 0, 1)))
    out = torch.full_like(values, -1)
    queue = library.usw_cuda(torch.cuda.current_stream().cuda_stream)
    args = ScanArgs(
        input=values.data_ptr(),
        out=out.data_ptr(),
        n=math.prod(shape[: axis + 1]),
        type=TYPES[dtype],
        segments=library.usw_by_rows(shape[axis]),
        columns=math.prod(shape[axis + 1 :]),
    )

    def scan():
        if library.usw_scan(queue, args):
            sys.exit(library.usw_error().decode())

    ours = microseconds(scan)
    name = f"{str(dtype)[6:]} {'x'.join(map(str, shape))} axis {axis}"
    if not torch.equal(out, levels):
        sys.exit(f"{name}: wrong result")
    theirs = microseconds(lambda: torch.cumsum(values, axis, out=out))
    copy = microseconds(lambda: out.copy_(values))
    print(f"{name:40} {ours:9.1f} {copy:9.1f} {theirs:12.1f} {theirs / ours:9.2f}", flush=True)
    return theirs / ours


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    library = open_library(sys.argv[1])
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}. Microseconds per call.")
    print(f"{'case':40} {'upsweep':>9} {'copy':>9} {'torch.cumsum':>12} {'speed-up':>9}")
    gains = [measure(library, *case) for case in CASES]
    mean = statistics.geometric_mean(gains)
    print(f"speed-up: geometric mean {mean:.2f}, worst {min(gains):.2f}")


if __name__ == "__main__":
    main()
