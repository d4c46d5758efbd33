"""Times random calls that nothing was tuned for beside PyTorch and CuPy, and lists the worst."""

import argparse
import importlib
import math
import random
import sys
import time
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from bench import Pace, Work, compare

import upsweep

QUICK = Pace(turns=3, turn_seconds=0.002, least_calls=1)
WORST = 10
# Products and log-sums are rare and of one dtype, as NVRTC takes a second over each kernel.
WEIGHTS = {"cumsum": 36, "cummax": 14, "cumprod": 3, "logcumsumexp": 3, "sort": 24, "argsort": 20}
OPS: dict[str, Any] = {"cummax": "max", "cumprod": "product", "logcumsumexp": "logsumexp"}
DTYPES = ["int8", "uint8", "int16", "int32", "int64", "float16", "float32", "float32", "float64"]


class Case(NamedTuple):
    library: str
    function: str
    dtype: str
    shape: tuple[int, ...]
    axis: int
    layout: str


def draw(roll: random.Random, libraries: list[str], most: int) -> Case:
    function = roll.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
    library = roll.choice(libraries)
    if library == "cupy" and function in ("cummax", "logcumsumexp"):  # which it lacks
        library = "torch"
    dtypes = DTYPES + ["bfloat16"] * (library == "torch") + ["bool"] * (function == "cumsum")
    dtype = "float32" if function in ("cumprod", "logcumsumexp") else roll.choice(dtypes)
    size = 100 * (most / 100) ** roll.random()
    shares = [roll.expovariate(1) for _ in range(roll.randint(1, 4))]
    shape = tuple(int(size ** (share / sum(shares))) for share in shares)
    layouts = ["contiguous"] * 3 + ["misaligned", "strided"] + ["transposed"] * (len(shape) > 1)
    axis = roll.choice([axis for axis, length in enumerate(shape) if length > 1])
    return Case(library, function, dtype, shape, axis, roll.choice(layouts))


def make_input(case: Case, xp: Any, pool: Any) -> Any:
    """`pool` is an array of `xp`, uniform in (-1, 1)."""
    n = math.prod(case.shape)
    values = pool[: 2 * n if case.layout == "strided" else n + 1]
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


def our_call(case: Case, x: Any, wide: dict[str, Any]) -> Work:
    if case.function == "cumsum":
        return partial(upsweep.cumsum, x, case.axis, **wide)
    if case.function == "sort":  # torch.sort always gives indices
        return partial(upsweep.sort, x, axis=case.axis, return_indices=case.library == "torch")
    if case.function == "argsort":
        return partial(upsweep.argsort, x, axis=case.axis)
    return partial(upsweep.scan, x, OPS[case.function], axis=case.axis)


def peer_call(case: Case, x: Any, wide: dict[str, Any]) -> Work:
    if case.library == "numpy" and case.function in ("cummax", "logcumsumexp"):
        ufunc = np.maximum if case.function == "cummax" else np.logaddexp
        return partial(ufunc.accumulate, x, case.axis)
    function = getattr(importlib.import_module(case.library), case.function)
    if case.library == "torch" and "sort" in case.function:
        return partial(function, x, dim=case.axis, stable=True)
    if case.library == "numpy" and case.function == "argsort":
        return partial(function, x, case.axis, kind="stable")
    return partial(function, x, case.axis, **wide)


def measure(name: str, case: Case, xp: Any, pool: Any, wait: Work) -> float:
    """Returns our time over the peer's. Inputs are made and results compared in `xp`, because CuPy
    would compile a kernel for each step."""
    library = importlib.import_module(case.library)
    x = make_input(case, xp, pool)
    given = library.from_dlpack(x) if case.library == "cupy" else x
    widens = case.function == "cumsum" and "float" not in case.dtype
    wide = {"dtype": library.int64} if widens else {}
    ours, peer = our_call(case, given, wide), peer_call(case, given, wide)

    def first_array(result: Any) -> Any:
        result = result[0] if isinstance(result, tuple) else result
        return xp.from_dlpack(result) if case.library == "cupy" else result

    got = first_array(ours())
    if "float" in case.dtype and case.function in ("cumsum", "logcumsumexp"):
        # The peers round at every step, so their own answer is no reference.
        precise = xp.asarray(x, dtype=xp.float64)
        want = peer_call(case._replace(library=xp.__name__), precise, {})()
        right = abs(got - want).max() <= 0.01 * abs(want).max()
    else:
        right = (got == first_array(peer())).all()
    if not right:
        raise ValueError("wrong result")
    return 1 / compare(f"{name:76}", ours, case.library, peer, wait, QUICK)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--only", type=int, help="run just the case of this number")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no case after this")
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

    ratios, failures = {}, 0
    deadline = time.monotonic() + options.seconds
    for number in range(options.cases) if options.only is None else [options.only]:
        if time.monotonic() > deadline:
            break
        case = draw(random.Random(f"{options.seed}/{number}"), libraries, most)
        shape = "x".join(map(str, case.shape))
        name = f"{number} {' '.join(case[:3])} {shape} axis={case.axis} {case.layout}"
        try:
            ratios[name] = measure(name, case, xp, pool, wait)
        except Exception as error:
            print(f"{name}  FAILED: {error!r}")
            failures += 1
    print("\nWorst times over the peer's")
    for name in sorted(ratios, key=ratios.__getitem__, reverse=True)[:WORST]:
        print(f"{ratios[name]:7.2f}  {name}")
    print(f"\n{len(ratios) + failures} cases, {failures} refused or wrong.")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
