"""A repository for a Python that has nanobind, and what the package's tests import."""

load(":build_file.bzl", "left_out", "write_build_file")

_ASK = """
import nanobind, numpy, pathlib, pytest, scipy, sysconfig
print(pathlib.Path(nanobind.include_dir()).parent)
print(sysconfig.get_path("include"))
"""

def _python_environment_impl(ctx):
    python = ctx.os.environ.get("BLOCKCRS_PYTHON", "python3")
    answer = ctx.execute([python, "-c", _ASK])
    ctx.file("interpreter.bzl", "PYTHON = %r\n" % python)
    if answer.return_code:
        reason = "Set BLOCKCRS_PYTHON to a Python with nanobind, NumPy, SciPy and pytest."
        write_build_file(ctx, {"nanobind": left_out("nanobind", reason)})
        return
    nanobind, headers = answer.stdout.splitlines()
    ctx.symlink(nanobind, "include/nanobind")
    ctx.symlink(headers, "include/python")
    write_build_file(ctx, {"nanobind": {
        "copts": ["-std=c++23", "-fno-strict-aliasing", "-w"],
        "includes": [
            "include/nanobind/ext/robin_map/include",
            "include/nanobind/include",
            "include/python",
        ],
        "srcs": ["include/nanobind/src/nb_combined.cpp"],
    }})

python_environment = repository_rule(
    implementation = _python_environment_impl,
    environ = ["BLOCKCRS_PYTHON"],
    local = True,
)
