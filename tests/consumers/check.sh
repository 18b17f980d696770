#!/usr/bin/env bash
# Builds and runs examples/quickstart.cc as a user's project would, outside the checkout.
#   check.sh cmake PREFIX         CMake, against an installed prefix, with $CXX or g++; any further
#                                 arguments go to cmake
#   check.sh fetch PREFIX         CMake's FetchContent, of the commit at HEAD, which it then installs
#                                 in PREFIX; further arguments go to cmake
#   check.sh workspace | module   Bazel, against the commit at HEAD; further arguments go to bazel.
#                                 It analyses the whole library, and compiles a sample
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=tools/bazel/setup.sh
source "$here/../../tools/bazel/setup.sh"
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cp "$root/examples/quickstart.cc" "$project"

# name_commit FILE...: fills in the placeholders that the docs use.
name_commit() {
  sed -i -E "s|\bURL\b|file://$root|; s|\bCOMMIT\b|$(git -C "$root" rev-parse HEAD)|" "$@"
}

# fake_ceres VERSION: a prefix, $project/ceres, with a package of that version and useless headers.
fake_ceres() {
  local package=$project/ceres/lib/cmake/Ceres
  mkdir -p "$package" "$project/ceres/include/ceres"
  echo '#error too old' >"$project/ceres/include/ceres/problem.h"
  echo 'add_library(Ceres::ceres INTERFACE IMPORTED)' >"$package/CeresConfig.cmake"
  echo "set(PACKAGE_VERSION $1)" >"$package/CeresConfigVersion.cmake"
  ceres_option=-DCeres_DIR=$package
}

log_has() {
  grep -qF "$1" <(tr -s ' \n' ' ' <"$project/log") && return
  cat "$project/log"
  say "expected this to say: $1"
  exit 1
}

# build_with_cmake FOLDER ARGUMENT...
build_with_cmake() {
  cp "$here/$1"/* "$here/links.cmake" "$project"
  name_commit "$project/CMakeLists.txt"
  CXX=${CXX:-g++} cmake -S "$project" -B "$project/build" \
    -DCMAKE_CXX_STANDARD=20 -DCMAKE_CXX_EXTENSIONS=OFF --log-level=WARNING \
    -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF "${@:2}"
  cmake --build "$project/build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
  "$project/build/quickstart"
}

cmake_consumer() {
  build_with_cmake cmake -DCMAKE_PREFIX_PATH="$(realpath "$1")" "${@:2}"
  [[ -e $1/lib/libblockcrs_ceres.a ]] || return 0
  fake_ceres 2.99.0
  if cmake "$project/build" "$ceres_option" -DCOMPONENTS=ceres &>"$project/log"; then
    say "the package should refuse another Ceres than it was built on"
    exit 1
  fi
  log_has "not on 2.99"
}

fetch_consumer() {
  build_with_cmake fetch -DBLOCKCRS_INSTALL=ON "${@:2}"
  cmake --install "$project/build" --prefix "$1" >/dev/null
  fake_ceres 2.0.0
  cmake "$project/build" "$ceres_option" -DCOMPONENTS=eigen >"$project/log"
  log_has "blockcrs::ceres is left out: it needs Ceres 2.1 or newer, and found 2.0."
}

# With no registry to reach, every module that Bazel itself asks for needs a local stand-in.
override_modules() {
  local module modules=$project/.modules
  mkdir "$modules"
  cp -r "$("${bazel[@]}" info --noenable_bzlmod install_base)/platforms" "$modules"
  for module in platforms rules_{cc,java,license,proto,python} apple_support buildozer protobuf zlib; do
    [[ -d $modules/$module ]] || cp -r "$root/tools/bazel/offline" "$modules/$module"
    echo "module(name = '$module')" >"$modules/$module/MODULE.bazel"
    echo "common --override_module=$module=$modules/$module"
  done
  cat >>"$modules/platforms/MODULE.bazel" <<<"bazel_dep(name = 'rules_license')
use_repo(use_extension('//host:extension.bzl', 'host_platform'), 'host_platform')"
  echo "common --registry=file://$modules"
}

bazel_consumer() {
  find_bazel
  cp "$here"/bazel/* "$project"
  cd "$project"
  name_commit WORKSPACE MODULE.bazel
  bazel+=(--nohome_rc "--output_base=$project/.output" --max_idle_secs=5)
  if [[ $1 == workspace ]]; then
    sed -n "s|%workspace%|$root|; s/^common:offline/common/p" "$root/.bazelrc" >.bazelrc
  else
    override_modules >.bazelrc
  fi
  "${bazel[@]}" run "${@:2}" //:context
  # These compile only their own files, and need no object of their dependencies.
  "${bazel[@]}" build "${@:2}" --output_groups=compilation_outputs //:quickstart
  "${bazel[@]}" build "${@:2}" @blockcrs//kernels:structure.cu_objects
  if find .output/external -maxdepth 1 | grep -E 'googletest|benchmark|ceres'; then
    say "the core should need none of these"
    exit 1
  fi
  fake_ceres 2.0.0
  BLOCKCRS_PREFIX_PATH=$project/ceres "${bazel[@]}" build "${@:2}" --nobuild @blockcrs//:install \
    @blockcrs//sparse/interop:all &>"$project/log" || { cat "$project/log" && exit 1; }
  log_has "Targets that need ceres are left out"
  "${bazel[@]}" clean --expunge
}

case ${1:-} in
  cmake) cmake_consumer "${2:?name the prefix}" "${@:3}" ;;
  fetch) fetch_consumer "${2:?name the prefix}" "${@:3}" ;;
  workspace | module) bazel_consumer "$@" ;;
  *) say "usage: check.sh cmake PREFIX | fetch PREFIX | workspace | module" && exit 2 ;;
esac
