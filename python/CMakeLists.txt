# The extension module, for scikit-build-core. See pyproject.toml.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS binding/*.cc)
nanobind_add_module(_core STABLE_ABI NB_DOMAIN blockcrs ${sources})
target_link_libraries(_core PRIVATE blockcrs::blockcrs)
# PyTorch and CuPy each bring a CUDA runtime of their own.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
install(TARGETS _core LIBRARY DESTINATION blockcrs)
