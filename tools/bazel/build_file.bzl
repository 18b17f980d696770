"""Writes the BUILD file of a repository for libraries that are on the machine."""

# NAME_is_installed is for select(). It holds by default, unless the library is left out.
_CONSTRAINT = """constraint_setting(name = "{0}_setting", default_constraint_value = {1})
constraint_value(
    name = "{0}_is_installed",
    constraint_setting = ":{0}_setting",
    visibility = ["//visibility:public"],
)"""

def left_out(name, reason):
    """The attributes of a library that is not there, so that Bazel skips what depends on it.

    Args:
      name: the library's target. An error says that `name`_is_installed is not satisfied.
      reason: a sentence for the user.

    Returns:
      Attributes for write_build_file.
    """

    # buildifier: disable=print
    print("Targets that need %s are left out. %s" % (name, reason))
    return {"target_compatible_with": [":%s_is_installed" % name]}

def write_build_file(ctx, targets):
    """Writes a public cc_library for each entry of `targets`, from name to attributes.

    Args:
      ctx: the repository's context.
      targets: a target with `includes` also gets the files under include/ as its headers.
    """
    lines = ['load("@rules_cc//cc:defs.bzl", "cc_library")']
    for name, attributes in targets.items():
        fixed = {"linkstatic": True, "name": name, "visibility": ["//visibility:public"]}
        arguments = ["%s = %r" % item for item in (fixed | attributes).items()]
        if attributes.get("includes"):
            arguments.append('textual_hdrs = glob(["include/**"])')
        lines.append("cc_library(%s)" % ", ".join(arguments))
        installed = None if "target_compatible_with" in attributes else ":%s_is_installed" % name
        lines.append(_CONSTRAINT.format(name, repr(installed)))
    ctx.file("BUILD", "\n".join(lines) + "\n")

def link_attributes(ctx, libraries):
    """The cc_library attributes that link these paths, in order: archives, then shared ones.

    Args:
      ctx: the repository's context.
      libraries: absolute paths.

    Returns:
      `srcs` and `linkopts`.
    """
    srcs, linkopts = [], []
    for library in libraries:
        if library.basename.endswith(".a"):
            ctx.symlink(library, library.basename)
            srcs.append(library.basename)
        else:
            linkopts += [str(library), "-Wl,-rpath,%s" % library.dirname]
    return {"linkopts": linkopts, "srcs": srcs}
