"""Compiles .cu files to position-independent objects that the cc_* rules link."""

load("@cuda//:toolkit.bzl", "HOST_COMPILER_OPTIONS", "INCLUDE_DIRECTORY", "NVCC")
load("@rules_cc//cc:defs.bzl", "CcInfo")

_GencodeInfo = provider("The nvcc options that choose architectures.", fields = ["options"])

def _cuda_archs_flag_impl(ctx):
    archs = [arch.removeprefix("sm_") for arch in ctx.build_setting_value]
    if archs == ["native"]:
        return _GencodeInfo(options = ["-arch=native"])
    if not archs or not all([arch.isdigit() for arch in archs]):
        fail("cuda_archs takes compute capabilities such as 86,90, or native; got %s" % archs)
    archs = sorted([int(arch) for arch in archs])
    options = ["-gencode=arch=compute_{0},code=sm_{0}".format(arch) for arch in archs]
    options.append("-gencode=arch=compute_{0},code=compute_{0}".format(archs[-1]))
    return _GencodeInfo(options = options)

cuda_archs_flag = rule(
    implementation = _cuda_archs_flag_impl,
    build_setting = config.string_list(flag = True),
)

def _compiler_arguments(ctx, contexts):
    host_options = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts
    args = ctx.actions.args()
    args.add_all(HOST_COMPILER_OPTIONS)

    # nvcc knows C++23 only from 13.3 on.
    args.add_all(["-std=c++20", "--extended-lambda", "--expt-relaxed-constexpr", "-lineinfo"])
    args.add_all(ctx.attr._archs[_GencodeInfo].options)
    if ctx.var["COMPILATION_MODE"] == "opt":
        args.add_all(["-O3", "-DNDEBUG"])
    if "-Werror" in host_options and "-Wno-error" not in host_options:
        args.add("--Werror=all-warnings")

    # nvcc splits what it forwards at commas, and passes the language standard itself.
    args.add_all(
        ["-fPIC"] + [o.replace(",", "\\,") for o in host_options if not o.startswith("-std=")],
        format_each = "-Xcompiler=%s",
    )
    args.add("-isystem", INCLUDE_DIRECTORY)
    args.add_all(ctx.attr.local_defines, format_each = "-D%s")
    for context in contexts:
        args.add_all(context.defines, format_each = "-D%s")
        args.add_all(context.includes, format_each = "-I%s")
        args.add_all(context.system_includes, before_each = "-isystem")

        # Where --features=external_include_paths puts every directory of another repository.
        args.add_all(context.external_includes, before_each = "-isystem")
    return args

def _nvcc_objects_impl(ctx):
    contexts = [dep[CcInfo].compilation_context for dep in ctx.attr.deps]
    headers = [context.headers for context in contexts]
    args = _compiler_arguments(ctx, contexts)
    objects = []
    for source in ctx.files.srcs:
        output = ctx.actions.declare_file("_objs/%s/%s.o" % (ctx.label.name, source.basename))
        ctx.actions.run(
            executable = NVCC,
            arguments = [args, "-c", source.path, "-o", output.path],
            inputs = depset([source], transitive = headers),
            outputs = [output],
            mnemonic = "Nvcc",
            progress_message = "Compiling %s with nvcc" % source.short_path,
            use_default_shell_env = True,
        )
        objects.append(output)
    return DefaultInfo(files = depset(objects))

nvcc_objects = rule(
    implementation = _nvcc_objects_impl,
    attrs = {
        "copts": attr.string_list(doc = "Options for the host compiler."),
        "deps": attr.label_list(providers = [CcInfo]),
        "local_defines": attr.string_list(),
        "srcs": attr.label_list(allow_files = [".cu"]),
        "_archs": attr.label(default = ":cuda_archs"),
    },
    fragments = ["cpp"],
)
