exports_files(["install.sh"])

filegroup(
    name = "cmake_package",
    srcs = glob(["*.cmake"]),
    visibility = ["//visibility:public"],
)
