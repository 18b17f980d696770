# shellcheck shell=bash
# Installs what is missing, for bazelw and the other scripts. Messages go to stderr.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/blockcrs

say() { echo "${0##*/}: $*" >&2; }

# Installs those of the named Debian packages that are missing. Where it cannot, it says so and goes
# on: the target at hand may not need them, and one that does names what it lacks.
install_debian() {
  command -v dpkg-query >/dev/null || return 0
  local installed package missing=()
  installed=$(dpkg-query -W -f '${Package}=${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package; do
    grep -qxF "$package=installed" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID == 0)); then
    say "installing with apt-get: ${missing[*]}"
    apt-get update -qq >&2 || true # One unreachable source need not stop the installation.
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" \
      </dev/null >/dev/null && return
  fi
  say "some packages are missing. To install them: sudo apt-get install ${missing[*]}"
}

# install_conda NAME FILE PACKAGE...: installs conda-forge packages in $cache/NAME, unless FILE is
# there from an installation that ran to its end.
install_conda() {
  local prefix=$cache/$1 file=$2 conda
  shift 2
  [[ -e $prefix/$file && ! -e $prefix.partial ]] && return
  if ! conda=$(type -P micromamba mamba conda | head -n 1) && [[ -z $conda ]]; then
    say "cannot install $*: none of micromamba, mamba and conda is on PATH."
    say "install one of them and run this again; it will then run:"
    say "  micromamba create -p $prefix -c conda-forge $*"
    exit 1
  fi
  mkdir -p "$cache"
  (
    flock 9
    [[ -e $prefix/$file && ! -e $prefix.partial ]] && exit
    say "installing from conda-forge into $prefix: $*"
    touch "$prefix.partial"
    rm -rf "$prefix"
    "$conda" create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >&2 &&
      rm "$prefix.partial"
  ) 9>"$prefix.lock"
}

# The parts of a CUDA toolkit which the build uses, and the newest host compiler that it takes.
install_cuda() {
  install_conda cuda bin/nvcc cuda-version=13.2 cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static \
    cuda-cccl cuda-nvtx-dev libcusparse-dev libcublas-dev libcurand-dev libcusolver-dev gxx=15
}

# Exports CUDA_HOME: as it is, else the toolkit on PATH or in /usr/local, else one installed now.
find_cuda() {
  local nvcc home
  for nvcc in $(type -aP nvcc) /usr/local/cuda/bin/nvcc; do
    home=$(realpath -m "$(realpath -m "$nvcc")/../..")
    [[ -z ${CUDA_HOME:-} && -x $nvcc && -d $home/targets ]] && CUDA_HOME=$home
  done
  if [[ -z ${CUDA_HOME:-} ]]; then
    install_cuda
    CUDA_HOME=$cache/cuda
    export CUDAHOSTCXX=${CUDAHOSTCXX:-$CUDA_HOME/bin/g++}
  fi
  export CUDA_HOME
}

# The Debian packages that the repository rules name.
install_libraries() {
  local packages
  mapfile -t packages < <(grep -oP 'debian = "\K[^"]+' "$root/tools/bazel/repositories.bzl" | tr ' ' '\n')
  install_debian python3 "${packages[@]}"
}

# The option that gives clang the C++ library of g++, which may not be the distribution's.
gcc_for_clang() { echo "--gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)")"; }

# Installs the linters in $cache/lint. clangxx brings the built-in headers that clang-tidy reads.
install_lint_tools() {
  install_conda lint bin/clang-tidy clang-tools=22 clangxx=22 buildifier=8.5 ruff=0.16 mypy=2.3 \
    shellcheck=0.11
}

# Exports BLOCKCRS_PYTHON: as it is, else an environment for the Python package's tests.
find_python() {
  if [[ -z ${BLOCKCRS_PYTHON:-} ]]; then
    install_conda python bin/pytest python=3.12 pip numpy scipy pytest
    export BLOCKCRS_PYTHON=$cache/python/bin/python
    compgen -G "$cache/python/lib/*/site-packages/nanobind-3.*" >/dev/null ||
      "$BLOCKCRS_PYTHON" -m pip install --quiet --root-user-action=ignore 'nanobind>=3.1,<4' >&2
  fi
}

# Sets the array `bazel` to the command that starts Bazel.
find_bazel() {
  if [[ -n ${BLOCKCRS_BAZEL:-} ]]; then
    bazel=("$BLOCKCRS_BAZEL")
    return
  fi
  install_conda bazel bin/bazel-real bazel=7.7.1 openjdk=21
  # The package's own launcher splits arguments at spaces, and its helper programs find their
  # libraries only under this output root.
  # shellcheck disable=SC2034
  bazel=("$cache/bazel/bin/bazel-real" "--server_javabase=$cache/bazel/lib/jvm"
    "--output_user_root=$cache/bazel/share/bazel")
}
