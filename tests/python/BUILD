load("@blockcrs_python//:interpreter.bzl", "PYTHON")

sh_test(
    name = "python_test",
    srcs = ["run.sh"],
    args = [PYTHON],
    data = glob(["*.py"]) + [
        "//:docs/python.md",
        "//examples:bundle_adjust.py",
        "//python",
    ],
    tags = ["python"],
)
