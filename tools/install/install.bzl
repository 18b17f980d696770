"""A program that copies headers, libraries, commands and a CMake package into a prefix."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("@cuda//:toolkit.bzl", "CUDA_VERSION")
load("@rules_cc//cc:defs.bzl", "CcInfo")

_VERSION = "0.1.0"  # As in MODULE.bazel.

def optional_part(library, condition):
    """An entry of an install's `libraries` that is there only if `condition` holds."""
    return select({
        condition: {library: "blockcrs_" + library.partition(":")[2]},
        "//conditions:default": {},
    })

def _is_ours(ctx, label):
    return label.workspace_name == ctx.label.workspace_name

def _headers(ctx, library):
    return {
        "include/blockcrs/" + header.path.removeprefix(ctx.label.workspace_root + "/"): header
        for header in library[CcInfo].compilation_context.headers.to_list()
        if header.is_source and _is_ours(ctx, header.owner)
    }

def _objects(ctx, library):
    return [
        object
        for linker_input in library[CcInfo].linking_context.linker_inputs.to_list()
        if _is_ours(ctx, linker_input.owner)
        for part in linker_input.libraries
        for object in part.pic_objects or part.objects
    ]

def _archive(ctx, name, objects):
    toolchain = find_cpp_toolchain(ctx)
    archive = ctx.actions.declare_file("%s.files/lib%s.a" % (ctx.label.name, name))
    ctx.actions.run(
        executable = toolchain.ar_executable,
        # Unlike r, q keeps objects that have the same file name.
        arguments = ["qcsD", archive.path] + [object.path for object in objects],
        inputs = depset(objects, transitive = [toolchain.all_files]),
        outputs = [archive],
        mnemonic = "InstallArchive",
    )
    return archive

def _install_impl(ctx):
    files = {"bin/" + command.basename: command for command in ctx.files.commands}
    files["share/doc/blockcrs/LICENSE"] = ctx.file._license
    archived = []
    for library, name in ctx.attr.libraries.items():
        objects = [object for object in _objects(ctx, library) if object not in archived]
        archived += objects
        files["lib/lib%s.a" % name] = _archive(ctx, name, objects)
        files.update(_headers(ctx, library))
    for template in ctx.files._cmake_package:
        output = ctx.actions.declare_file("%s.files/%s" % (ctx.label.name, template.basename))
        ctx.actions.expand_template(
            template = template,
            output = output,
            substitutions = {"@CUDA_VERSION@": CUDA_VERSION, "@VERSION@": _VERSION},
        )
        files["lib/cmake/blockcrs/" + output.basename] = output

    executable = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = executable, target_file = ctx.file._script, is_executable = True)
    tree = {"prefix/" + path: file for path, file in files.items()}
    return DefaultInfo(executable = executable, runfiles = ctx.runfiles(root_symlinks = tree))

install = rule(
    implementation = _install_impl,
    attrs = {
        "commands": attr.label_list(),
        "libraries": attr.label_keyed_string_dict(
            doc = "Each library's archive name. An archive leaves out what earlier ones hold.",
            providers = [CcInfo],
        ),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
        "_cmake_package": attr.label(default = ":cmake_package"),
        "_license": attr.label(default = "//:LICENSE", allow_single_file = True),
        "_script": attr.label(default = ":install.sh", allow_single_file = True),
    },
    executable = True,
    toolchains = use_cpp_toolchain(),
)
