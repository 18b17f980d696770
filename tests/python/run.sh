#!/usr/bin/env bash
# Runs pytest on the package in Bazel's runfiles. The first argument is the interpreter.
set -euo pipefail
export PYTHONPATH=$PWD/python PYTHONDONTWRITEBYTECODE=1
exec "$1" -m pytest -q -rs -p no:cacheprovider "--junitxml=$XML_OUTPUT_FILE" tests/python "${@:2}"
