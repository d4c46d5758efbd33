"""Runs clang-tidy on every source in a build's compile_commands.json: tidy.py BUILD [REGEX]."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def cuda_flags(stubs: Path) -> list[str]:
    """What lets clang read a toolkit newer than it knows, whose texture headers are gone."""
    for header in ("texture_fetch_functions.h", "curand_mtgp32_kernel.h"):
        (stubs / header).touch()
    toolkit = Path(shutil.which("nvcc") or "").resolve().parent.parent
    return [
        *("-xcuda", "-std=c++17", "--cuda-host-only", f"--cuda-path={toolkit}", "-nocudalib"),
        *("-Wno-unknown-cuda-version", "-Xclang", "-fcuda-allow-variadic-functions"),
        *("-D__CLANG_CUDA_TEXTURE_INTRINSICS_H__", f"-isystem{stubs}"),
        f"-isystem{toolkit}/include/cccl",
    ]


def commands(build: Path, pattern: str, stubs: Path) -> list[list[str]]:
    """A file that is built several ways, as kernels are, is checked in its first and its last."""
    ways: dict[str, list[list[str]]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if build in Path(entry["file"]).parents or not re.search(pattern, entry["file"]):
            continue
        compiler, *flags = shlex.split(entry["command"])
        if Path(compiler).name == "nvcc":
            flags = cuda_flags(stubs) + [flag for flag in flags if flag.startswith(("-I", "-D"))]
        else:
            flags = flags[: flags.index("-o")]
        ways.setdefault(entry["file"], []).append(flags)
    return [
        ["clang-tidy", "--quiet", file, "--", *all_flags[way]]
        for file, all_flags in ways.items()
        for way in {0, len(all_flags) - 1}
    ]


def passes(command: list[str]) -> bool:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main(build: str, pattern: str = "") -> int:
    with tempfile.TemporaryDirectory() as stubs, ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, commands(Path(build).resolve(), pattern, Path(stubs))))
    print(f"clang-tidy: {sum(results)} of {len(results)} clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
