# Installs the licence and the CMake package, from the same files as tools/install/install.bzl.

set(VERSION ${PROJECT_VERSION})
string(REGEX MATCH "^[0-9]+\\.[0-9]+" CUDA_VERSION "${CMAKE_CUDA_COMPILER_VERSION}")
file(GLOB templates RELATIVE "${PROJECT_SOURCE_DIR}/tools/install" tools/install/*.cmake)
foreach(template IN LISTS templates)
  configure_file(tools/install/${template} package/${template} @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/package/${template}" DESTINATION lib/cmake/blockcrs)
endforeach()
install(FILES LICENSE DESTINATION share/doc/blockcrs)

# Never installed. It tells the install(EXPORT) of an enclosing project what the targets are called.
install(EXPORT blockcrs NAMESPACE blockcrs:: DESTINATION lib/cmake/blockcrs
  FILE unused.cmake COMPONENT blockcrs_unused EXCLUDE_FROM_ALL)
