#!/usr/bin/env bash
# Builds a wheel from the commit at HEAD, and tests it outside the checkout: with NumPy alone, and
# then with SciPy and PyTorch.
set -euo pipefail
# shellcheck source=tools/bazel/setup.sh
source "$(dirname "$(realpath "$0")")/../../tools/bazel/setup.sh"
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"

install_conda torch bin/pytest python=3.12 pip scipy pytest 'pytorch=*=cpu_generic*'
python=$cache/torch/bin/python
# The folders are named as FetchContent names them, for a compiler cache.
git -c advice.detachedHead=false clone --quiet "$root" blockcrs-src
CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)} \
  "$python" -m pip wheel --quiet --no-deps "-Cbuild-dir=$project/blockcrs-build" ./blockcrs-src

"$python" -m venv bare
bare/bin/pip install --quiet blockcrs-*.whl
bare/bin/python -c 'import blockcrs
j = blockcrs.Crs(blockcrs.BlockLayout([2], [1, 2], [0, 2], [0, 1]))
j.update([1, 2, 3, 4, 5, 6])
assert j.to_numpy()[2].tolist() == [1, 3, 4, 2, 5, 6]'

"$python" -m pip install --quiet --no-deps --target site blockcrs-*.whl
export PYTHONPATH=$project/site BLOCKCRS_DATA=${BLOCKCRS_DATA:-$root/../shared/data}
"$python" -m pytest -q -p no:cacheprovider "$root/tests/python"
"$python" "$root/bench/python_calls.py" --scale 0.01
