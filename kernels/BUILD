load("//tools/bazel:defs.bzl", "blockcrs_library")

# The tests aim at the edges of these sizes.
blockcrs_library(
    name = "tuning",
    hdrs = ["tuning.h"],
    visibility = ["//tests:__subpackages__"],
)

# A folder for each job, and the folders that it may use.
[
    blockcrs_library(
        name = folder,
        srcs = glob(
            [
                folder + "/*.cc",
                folder + "/*.cu",
            ],
            allow_empty = True,
        ),
        hdrs = glob(
            [
                folder + "/*.h",
                folder + "/*.cuh",
            ],
            allow_empty = True,
        ),
        copts = ["-fvisibility=hidden"],
        visibility = [
            "//sparse:__subpackages__",
            "//tests:__subpackages__",
        ],
        deps = deps,
    )
    for folder, deps in {
        "formats": [":layout"],
        "layout": [
            ":primitives",
            "//sparse/types",
        ],
        "normal": [":layout"],
        "primitives": [
            ":tuning",
            "//context",
        ],
        "products": [":layout"],
        "schur": [
            ":normal",
            ":products",
        ],
        "step": [":schur"],
        "structure": [":layout"],
        "values": [":layout"],
    }.items()
]
