"""A repository for the CUDA toolkit: the one at CUDA_HOME, else on PATH, else in /usr/local."""

load(":build_file.bzl", "left_out", "link_attributes", "write_build_file")

def _find_nvcc(ctx):
    home = ctx.os.environ.get("CUDA_HOME")
    candidates = [home + "/bin/nvcc"] if home else [ctx.which("nvcc"), "/usr/local/cuda/bin/nvcc"]
    candidates = [ctx.path(candidate) for candidate in candidates if candidate]
    for nvcc in candidates:
        # The nvcc on PATH may be a wrapper that lives outside its toolkit.
        if nvcc.exists and nvcc.realpath.dirname.dirname.get_child("targets").exists:
            return nvcc.realpath
    fail("No CUDA toolkit at %s. Install CUDA 12.4 or newer, or set CUDA_HOME." % candidates)

def _find_platform(ctx, targets):
    # Arm servers have the first, and Jetson the second.
    names = ["x86_64-linux"] if ctx.os.arch == "amd64" else ["sbsa-linux", "aarch64-linux"]
    for name in names:
        if targets.get_child(name, "include", "cuda_runtime_api.h").exists:
            return targets.get_child(name)
    fail("%s has no CUDA runtime in %s. Install it, or set CUDA_HOME." % (targets, " or ".join(names)))

def _host_compiler_options(ctx):
    """nvcc keeps its own host compiler unless told: before 13.4 it refuses GCC 16."""
    chosen = ctx.os.environ.get("CUDAHOSTCXX") or ctx.os.environ.get("NVCC_CCBIN")

    # One from conda-forge does not look where the machine's libraries are.
    return ["-ccbin", chosen, "-Xcompiler=-idirafter/usr/include"] if chosen else []

def _cuda_toolkit_impl(ctx):
    nvcc = _find_nvcc(ctx)
    version = ctx.execute([nvcc, "--version"]).stdout.partition("release ")[2].partition(",")[0]
    if [int(part) for part in version.split(".") if part] < [12, 4]:
        fail("%s is release %r; CUDA 12.4 or newer is needed. Set CUDA_HOME." % (nvcc, version))
    platform = _find_platform(ctx, nvcc.dirname.dirname.get_child("targets"))
    include, lib = platform.get_child("include"), platform.get_child("lib")
    ctx.symlink(include, "include")
    constants = {
        "CUDA_VERSION": version,
        "HOST_COMPILER_OPTIONS": _host_compiler_options(ctx),
        "INCLUDE_DIRECTORY": str(include),
        "NVCC": str(nvcc),
    }
    ctx.file("toolkit.bzl", "".join(["%s = %r\n" % item for item in constants.items()]))

    def library(file):
        return link_attributes(ctx, [lib.get_child(file)])

    def optional(name):
        if not lib.get_child("lib%s.so" % name).exists:
            return left_out(name, "%s has no lib%s.so." % (lib, name))
        return library("lib%s.so" % name) | {"deps": [":runtime"]}

    write_build_file(ctx, {name: optional(name) for name in ["cublas", "cusolver", "cusparse"]} | {
        # CUDA 13 moved Thrust, CUB and libcu++ to include/cccl.
        "headers": {"includes": ["include", "include/cccl"]},
        "nvtx": {"deps": [":headers"], "linkopts": ["-ldl"]},
        "runtime": library("libcudart_static.a") | {
            "deps": [":headers"],
            "linkopts": ["-ldl", "-lrt", "-pthread"],
        },
    })

cuda_toolkit = repository_rule(
    implementation = _cuda_toolkit_impl,
    environ = ["CUDAHOSTCXX", "CUDA_HOME", "NVCC_CCBIN"],
    local = True,
)
