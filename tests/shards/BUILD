load("//tools/bazel:defs.bzl", "blockcrs_test")

SUPPORT = [
    "//:blockcrs",
    "//tests/context:helpers",
    "//tests/support:backends",
    "//tests/support:compare",
    "//tests/support:oracle",
    "//tests/support:shapes",
]

blockcrs_test(
    name = "shards_test",
    srcs = [
        "shards_test.cc",
        "stacking.h",
    ],
    deps = SUPPORT,
)

blockcrs_test(
    name = "mpi_test",
    srcs = [
        "mpi_main.cc",
        "mpi_step_test.cc",
        "mpi_test.cc",
        "ranks.h",
        "stacking.h",
    ],
    # mpirun listens on every interface; in the sandbox, loopback is then the only one.
    tags = ["block-network"],
    deps = SUPPORT + [
        "//sparse/interop:mpi",
        "//sparse/interop:product",
    ],
)
