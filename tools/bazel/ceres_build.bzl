"""A repository for a Ceres that the user built with CUDA, internal headers included.

BLOCKCRS_CERES_BUILD names the CMake build directory of a static Ceres 2.2 or newer. Without it,
targets that depend on this repository are skipped.
"""

load(":build_file.bzl", "link_attributes", "write_build_file")
load(":system_library.bzl", "find_library")

def _read_cmake_cache(ctx, path):
    if not path.exists:
        fail("BLOCKCRS_CERES_BUILD must name a CMake build directory: %s is missing." % path)
    entries = [line.split("=", 1) for line in ctx.read(path).splitlines() if "=" in line]
    return {key.split(":")[0]: value for key, value in entries}

def _ceres_build_impl(ctx):
    build = ctx.os.environ.get("BLOCKCRS_CERES_BUILD")
    if not build:
        skipped = {"target_compatible_with": ["@platforms//:incompatible"]}
        write_build_file(ctx, {"ceres_cuda": skipped})
        return
    cache = _read_cmake_cache(ctx, ctx.path(build + "/CMakeCache.txt"))
    source = cache["CMAKE_HOME_DIRECTORY"]
    directories = {
        "generated": build + "/include",
        "internal": source + "/internal",
        "public": source + "/include",
    }
    libraries = [ctx.path("%s/lib/lib%s.a" % (build, n)) for n in ["ceres", "ceres_cuda_kernels"]]

    # SuiteSparse and LAPACK, if it was built with them.
    libraries += [
        ctx.path(path)
        for key, path in cache.items()
        if key.startswith(("SuiteSparse_", "BLAS_", "LAPACK_")) and path.endswith(".so")
    ]
    if cache.get("MINIGLOG") == "ON":
        directories["miniglog"] = source + "/internal/ceres/miniglog"
    else:
        libraries.append(find_library(ctx, "glog", [".so"]))
    for name, directory in directories.items():
        ctx.symlink(directory, "include/" + name)
    write_build_file(ctx, {"ceres_cuda": link_attributes(ctx, libraries) | {
        "deps": ["@cuda//:cublas", "@cuda//:cusolver", "@cuda//:cusparse", "@eigen"],
        "includes": ["include/" + name for name in directories],
    }})

ceres_build = repository_rule(
    implementation = _ceres_build_impl,
    attrs = {"debian": attr.string(default = "libgoogle-glog-dev")},
    environ = ["BLOCKCRS_CERES_BUILD", "BLOCKCRS_PREFIX_PATH"],
    local = True,
)
