#!/usr/bin/env bash
# Installs the package from a Git URL, and from a wheel built from the sdist, and runs each outside
# the checkout. To be quick, these builds are barely optimised and hold one kernel.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1
python3 -m venv venv
PATH=$work/venv/bin:$PATH
quick=(--config-settings=cmake.define.CMAKE_C_FLAGS_RELEASE=-Og
       --config-settings=cmake.define.UPSWEEP_CUDA_ARCHITECTURES=90
       --config-settings=cmake.define.UPSWEEP_KERNELS=^segments)

check_and_remove() {
    python - <<'END'
from importlib.resources import files

import upsweep

assert upsweep.cumsum([1, 2, 3]).tolist() == [1, 3, 6]
assert upsweep.sort([5, 1, 9, 7], offsets=[0, 2, 4]).tolist() == [1, 5, 7, 9]
assert (files(upsweep) / "py.typed").is_file() and (files(upsweep) / "_core.pyi").is_file()
assert "without the CUDA toolkit" not in str(upsweep.info())
print("installed in", files(upsweep))
END
    pip uninstall --yes upsweep
}

pip install "${quick[@]}" "git+file://$root"
check_and_remove

# As on a machine with no toolkit, where the kernels are built by NVIDIA's wheels.
pip install build scikit-build-core
python -m build --sdist --no-isolation --skip-dependency-check --outdir . "$root" >/dev/null
pip wheel --no-deps "${quick[@]}" upsweep-*.tar.gz \
    --config-settings=cmake.define.CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON
pip install upsweep-*-cp311-abi3-*.whl
check_and_remove
