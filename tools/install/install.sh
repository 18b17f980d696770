#!/usr/bin/env bash
# Copies the tree that install.bzl lays out in the runfiles into the prefix that the user names.
set -euo pipefail
if [[ $# != 1 || -z $1 || $1 == -* || -z ${BUILD_WORKING_DIRECTORY:-} ]]; then
  echo "usage: ./bazelw run //:install -- PREFIX" >&2
  exit 2
fi
prefix=$(cd "$BUILD_WORKING_DIRECTORY" && realpath -m "$1")
cd ../prefix
find . ! -type d -print0 | while IFS= read -r -d '' file; do
  [[ $file == ./bin/* ]] && mode=755 || mode=644
  install -D -m "$mode" "$file" "$prefix/$file"
done
components=$(find lib -name 'libblockcrs_*.a' | sed 's/.*_//; s/\.a$//' | sort | xargs)
echo "Installed blockcrs in $prefix, with the components: ${components:-none}."
echo "Give CMake -DCMAKE_PREFIX_PATH=${prefix@Q}."
