"""The external repositories, for WORKSPACE files and for MODULE.bazel.

Nothing is downloaded, and a library is looked for only when a target needs it. The core needs @cuda,
and the headers of @eigen.
"""

load(":ceres_build.bzl", "ceres_build")
load(":cuda_toolkit.bzl", "cuda_toolkit")
load(":python.bzl", "python_environment")
load(":system_library.bzl", "system_library")

_CERES_PROBE = """#include <ceres/ordered_groups.h>
#include <ceres/problem.h>
#include <ceres/solver.h>
int main() {
  ceres::Problem problem;
  problem.HasManifold(nullptr);                              // Ceres 2.1 or newer is needed.
  ceres::Solve({}, &problem, nullptr);                       // Links all that a static Ceres needs.
  return ceres::ParameterBlockOrdering().MinNonZeroGroup();  // Links glog or abseil.
}
"""

_MPI_PROBE = """#include <mpi.h>
int main() { return MPI_Barrier(MPI_COMM_WORLD); }
"""

_LIBRARIES = {
    "benchmark": dict(
        debian = "libbenchmark-dev",
        headers = ["benchmark"],
        main = "benchmark_main",
        static = ["benchmark"],
    ),
    "bzip2": dict(debian = "libbz2-dev", headers = ["bzlib.h"], static = ["bz2"]),
    "ceres": dict(
        cmake_part = "ceres",
        debian = "libceres-dev",
        defines = ["GLOG_USE_GLOG_EXPORT"],
        deps = ["@eigen"],
        headers = ["ceres"],
        optional = True,
        optional_headers = ["absl", "gflags", "glog"],
        probe = _CERES_PROBE,
        shared = ["ceres", "glog"],
    ),
    "cholmod": dict(
        debian = "libsuitesparse-dev",
        headers = ["suitesparse"],
        optional = True,
        shared = ["cholmod"],
    ),
    "cli11": dict(debian = "libcli11-dev", headers = ["CLI"]),
    "eigen": dict(
        debian = "libeigen3-dev",
        headers = ["Eigen", "unsupported"],
        include_directories = ["include/eigen3"],
    ),
    "fast_float": dict(debian = "libfast-float-dev", headers = ["fast_float"]),
    "googletest": dict(
        debian = "libgtest-dev libgmock-dev",
        headers = ["gtest", "gmock"],
        main = "gmock_main",
        static = ["gmock", "gtest"],
    ),
    "mpi": dict(
        cmake_part = "mpi",
        debian = "libopenmpi-dev openmpi-bin",
        defines = ["MPICH_SKIP_MPICXX", "OMPI_SKIP_MPICXX"],
        headers = ["mpi.h"],
        include_directories = ["include", "lib/{multiarch}/openmpi/include"],
        optional = True,
        optional_headers = ["mpi_portable_platform.h", "mpi_proto.h", "mpio.h"],
        probe = _MPI_PROBE,
        shared = ["mpi"],
    ),
    "zlib": dict(debian = "zlib1g-dev", headers = ["zlib.h", "zconf.h"], static = ["z"]),
}

# buildifier: disable=unnamed-macro
def blockcrs_repositories():
    """Declares each repository that the workspace has not declared already."""

    def declare(rule, name, **attributes):
        if not native.existing_rule(name):
            rule(name = name, **attributes)

    declare(cuda_toolkit, "cuda")
    declare(ceres_build, "ceres_cuda")
    declare(python_environment, "blockcrs_python")
    for name, attributes in _LIBRARIES.items():
        declare(system_library, name, target = name, **attributes)

system = module_extension(implementation = lambda _: blockcrs_repositories())
