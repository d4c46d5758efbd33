"""Times random calls that nothing was tuned for beside PyTorch and CuPy, and lists the worst."""

import argparse
import csv
import importlib
import math
import random
import re
import statistics
import sys
import time
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from bench import Pace, Work, compare

import upsweep

QUICK = Pace(turns=3, turn_seconds=0.002, least_calls=1)
WORST = 10
LARGE, MOST_REPLAYED, REPLAYED_CALLS, MOST_K = 1 << 20, 1 << 21, 10, 2000
# Products and log-sums are rare and of one dtype, as NVRTC takes a second over each kernel.
WEIGHTS = {"cumsum": 24, "cummax": 8, "cumprod": 2, "logcumsumexp": 2, "sort": 14, "argsort": 12}
WEIGHTS |= {"sum": 8, "amax": 6, "select": 8, "runs": 6, "topk": 10}
IN_CUPY = ("cumsum", "cumprod", "sort", "argsort")
# These take one axis, and PyTorch's wait for their count, so they cannot be replayed.
COMPACTIONS = ("select", "runs")
# Of keys: row numbers as an embedding table meets them, expert numbers, and last frame's order.
KINDS = ["uniform", "uniform", "zipf", "16-values", "nearly-sorted"]
OPS: dict[str, Any] = {"cummax": "max", "cumprod": "product", "logcumsumexp": "logsumexp"}
DTYPES = ["int8", "uint8", "int16", "int32", "int64", "float16", "float32", "float32", "float64"]


class Case(NamedTuple):
    library: str
    function: str
    dtype: str
    shape: tuple[int, ...]
    axis: int
    layout: str
    kind: str
    share: float  # of the items that are kept, or of the axis's bits that k has
    replayed: bool

    @property
    def k(self) -> int:
        return int(min(self.shape[self.axis], MOST_K) ** self.share)

    def __str__(self) -> str:
        shape = "x".join(map(str, self.shape))
        extra = {"topk": f" k={self.k}", "select": f" {self.share:.0%}"}.get(self.function, "")
        words = f"{' '.join(self[:3])} {self.kind} {shape} axis={self.axis} {self.layout}{extra}"
        return words + " replayed" * self.replayed


def draw(roll: random.Random, libraries: list[str], most: int) -> Case:
    function = roll.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
    library = roll.choice(libraries)
    if library == "cupy" and function not in IN_CUPY:
        library = "torch"
    dtypes = DTYPES + ["bfloat16"] * (library == "torch") + ["bool"] * (function == "cumsum")
    dtype = "float32" if function in ("cumprod", "logcumsumexp") else roll.choice(dtypes)
    size = 100 * (most / 100) ** roll.random()
    shares = [
        roll.expovariate(1) for _ in range(1 if function in COMPACTIONS else roll.randint(1, 4))
    ]
    shape = tuple(int(size ** (share / sum(shares))) for share in shares)
    layouts = ["contiguous"] * 3 + ["misaligned", "strided"] + ["transposed"] * (len(shape) > 1)
    axis = roll.choice([axis for axis, length in enumerate(shape) if length > 1])
    kind = roll.choice(KINDS) if function in ("sort", "argsort", "topk", "runs") else "uniform"
    can_replay = library == "torch" and function not in COMPACTIONS and size < MOST_REPLAYED
    layout, share = roll.choice(layouts), roll.random()
    return Case(
        library,
        function,
        dtype,
        shape,
        axis,
        layout,
        kind,
        share,
        can_replay and roll.random() < 0.5,
    )


def of_kind(kind: str, xp: Any, uniform: Any) -> Any:
    """Stays within (-1, 1)."""
    if kind == "zipf":
        return xp.sin(xp.floor(1e7 ** abs(uniform))) * 0.99
    if kind == "16-values":
        return xp.floor(16 * abs(uniform) ** 1.5) / 16
    if kind == "nearly-sorted":
        places = xp.cumsum(xp.ones_like(uniform), 0, dtype=xp.float32)
        return (places + 100 * uniform * (abs(uniform) < 0.1)) / (1.01 * len(uniform) + 20)
    return uniform


def make_input(case: Case, xp: Any, pool: Any) -> Any:
    """`pool` is an array of `xp`, uniform in (-1, 1)."""
    n = math.prod(case.shape)
    values = of_kind(case.kind, xp, pool[: 2 * n if case.layout == "strided" else n + 1])
    if case.dtype == "bool":
        values = values > 0
    elif "int" in case.dtype:
        values = abs(values) * 255 if case.dtype == "uint8" else values * most_of(case.dtype)
    elif case.function == "cumprod":
        values = xp.sign(values)
    flat = xp.asarray(values, dtype=getattr(xp, case.dtype))
    if case.layout == "strided":
        return flat.reshape(*case.shape[:-1], -1)[..., ::2]
    if case.layout == "transposed":
        *outer, rows, columns = case.shape
        return flat[:n].reshape(*outer, columns, rows).swapaxes(-1, -2)
    return (flat[1:] if case.layout == "misaligned" else flat[:n]).reshape(case.shape)


def most_of(dtype: str) -> float:
    """Small enough that no sum overflows."""
    return float(min(np.iinfo(dtype).max, 1 << 30))


def our_call(case: Case, x: Any, mask: Any, wide: dict[str, Any]) -> Work:
    if case.function in ("sum", "amax"):
        op: Any = case.function.removeprefix("a")
        return partial(upsweep.reduce, x, op, axis=case.axis, **wide)
    if case.function == "select":
        return partial(upsweep.select, x, mask)
    if case.function == "runs":
        return partial(upsweep.runs, x)
    if case.function == "topk":
        return partial(upsweep.top_k, x, case.k, axis=case.axis)
    if case.function == "cumsum":
        return partial(upsweep.cumsum, x, case.axis, **wide)
    if case.function == "sort":  # torch.sort always gives indices
        return partial(upsweep.sort, x, axis=case.axis, return_indices=case.library == "torch")
    if case.function == "argsort":
        return partial(upsweep.argsort, x, axis=case.axis)
    return partial(upsweep.scan, x, OPS[case.function], axis=case.axis)


def numpy_runs(x: Any) -> tuple[Any, Any]:
    heads = np.flatnonzero(np.concatenate(([True], x[1:] != x[:-1])))
    return x[heads], heads


def numpy_top_k(x: Any, k: int, axis: int) -> tuple[Any, Any]:
    where = np.argpartition(x, -k, axis).take(range(-k, 0), axis)
    order = np.flip(np.take_along_axis(x, where, axis).argsort(axis), axis)
    where = np.take_along_axis(where, order, axis)
    return np.take_along_axis(x, where, axis), where


def peer_call(case: Case, x: Any, mask: Any, wide: dict[str, Any]) -> Work:
    if case.function == "select":
        return lambda: x[mask]
    if case.function == "runs":
        is_numpy = case.library == "numpy"
        return (
            partial(numpy_runs, x)
            if is_numpy
            else partial(x.unique_consecutive, return_counts=True)
        )
    if case.function == "topk":
        return partial(
            partial(numpy_top_k, x) if case.library == "numpy" else x.topk, case.k, case.axis
        )
    if case.library == "numpy" and case.function in ("cummax", "logcumsumexp"):
        ufunc = np.maximum if case.function == "cummax" else np.logaddexp
        return partial(ufunc.accumulate, x, case.axis)
    function = getattr(importlib.import_module(case.library), case.function)
    if case.library == "torch" and "sort" in case.function:
        return partial(function, x, dim=case.axis, stable=True)
    if case.library == "numpy" and case.function == "argsort":
        return partial(function, x, case.axis, kind="stable")
    return partial(function, x, case.axis, **wide)


def replay_of(torch: Any, call: Work) -> Work:
    graph = torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    # torch.cuda.graph would also collect garbage, which takes longer than the whole case.
    with torch.cuda.stream(torch.cuda.Stream()):
        graph.capture_begin()
        for _ in range(REPLAYED_CALLS):
            call()
        graph.capture_end()
    return partial(graph.replay)


def measure(name: str, case: Case, xp: Any, pool: Any, wait: Work) -> float:
    """Returns the speed-up. Inputs are made and results compared in `xp`, because CuPy
    would compile a kernel for each step."""
    library = importlib.import_module(case.library)
    x = make_input(case, xp, pool)
    given = library.from_dlpack(x) if case.library == "cupy" else x
    widens = case.function in ("cumsum", "sum") and "float" not in case.dtype
    wide = {"dtype": library.int64} if widens else {}
    mask = abs(pool[-len(x) :]) < case.share
    ours, peer = our_call(case, given, mask, wide), peer_call(case, given, mask, wide)

    def first_array(result: Any) -> Any:
        result = result[0] if isinstance(result, tuple) else result
        return xp.from_dlpack(result) if case.library == "cupy" else result

    got = first_array(ours())
    if "float" in case.dtype and case.function in ("cumsum", "logcumsumexp", "sum"):
        # The peers round at every step, so their own answer is no reference.
        precise = xp.asarray(x, dtype=xp.float64)
        want = peer_call(case._replace(library=xp.__name__), precise, mask, {})()
        right = abs(got - want).max() <= 0.01 * abs(want).max()
    else:
        right = (got == first_array(peer())).all()
    if not right:
        raise ValueError("wrong result")
    if case.replayed:
        ours, peer = replay_of(xp, ours), replay_of(xp, peer)
    return compare(f"{name:92}", ours, case.library, peer, wait, QUICK)


def print_standings(speed_ups: dict[str, float], cases: dict[str, Case]) -> None:
    print(f"\n{'call':13}{'items':11}{'cases':>6}{'speed-up':>9}{'peer wins':>12}{'worst':>7}")
    for size, is_large in ("under 2^20", False), ("larger", True):
        sized = [name for name in speed_ups if (math.prod(cases[name].shape) >= LARGE) == is_large]
        for function in [*WEIGHTS, "all"]:
            group = {
                name: speed_ups[name] for name in sized if function in ("all", cases[name].function)
            }
            if not group:
                continue
            mean, worst = (
                statistics.geometric_mean(group.values()),
                min(group, key=group.__getitem__),
            )
            lost = sum(ratio < 1 for ratio in group.values())
            print(f"{function:13}{size:11}{len(group):6}{mean:9.2f}", end="")
            print(f"{lost:5} ({lost / len(group):4.0%}){group[worst]:7.2f}  {worst}")


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--only", type=int, help="run just the case of this number")
    parser.add_argument("--filter", default="", help="run only the cases whose names match")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no case after this")
    parser.add_argument("--csv", help="write each case's speed-up to this file")
    parser.add_argument("--numpy", action="store_true", help="on the CPU, beside NumPy")
    return parser.parse_args()


def main() -> None:
    options = read_options()
    libraries = ["numpy"] if options.numpy else ["torch", "torch", "torch", "cupy"]
    most = 1 << 20 if options.numpy else 1 << 24
    xp = importlib.import_module(libraries[0])
    wait = int if options.numpy else xp.cuda.synchronize
    uniform = 2 * np.random.default_rng(options.seed).random(2 * most, "float32") - 1
    pool = uniform if options.numpy else xp.asarray(uniform, device="cuda")

    print(f"Microseconds per call, or per {REPLAYED_CALLS} calls where they are replayed.")
    ratios, cases, failures = {}, {}, 0
    deadline = time.monotonic() + options.seconds
    for number in range(options.cases) if options.only is None else [options.only]:
        if time.monotonic() > deadline:
            break
        case = draw(random.Random(f"{options.seed}/{number}"), libraries, most)
        name = f"{number} {case}"
        if not re.search(options.filter, name):
            continue
        cases[name] = case
        try:
            ratios[name] = measure(name, case, xp, pool, wait)
        except Exception as error:
            print(f"{name}  FAILED: {error!r}")
            failures += 1
    if options.csv:
        with open(options.csv, "w", newline="") as file:
            csv.writer(file).writerows([("case", "speed_up"), *ratios.items()])
    print("\nThe least speed-ups")
    for name in sorted(ratios, key=ratios.__getitem__)[:WORST]:
        print(f"{ratios[name]:7.2f}  {name}")
    print(f"\n{len(ratios) + failures} cases, {failures} refused or wrong.")
    print_standings(ratios, cases)
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
