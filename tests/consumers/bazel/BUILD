load("@rules_cc//cc:defs.bzl", "cc_binary")

[
    cc_binary(
        name = name,
        srcs = [name + ".cc"],
        copts = ["-std=c++20"],
        deps = [library],
    )
    for name, library in {
        "context": "@blockcrs//context",
        "quickstart": "@blockcrs",
    }.items()
]
