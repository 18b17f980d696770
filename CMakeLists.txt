# Builds and installs the library and its optional parts, alone or inside another project. The
# command, the tests and the benchmarks are built by Bazel.
cmake_minimum_required(VERSION 4.4)

file(STRINGS MODULE.bazel version REGEX "^    version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(blockcrs VERSION ${version} LANGUAGES CXX)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "blockcrs needs GCC 16 or newer, and ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_VERSION}. Set CMAKE_CXX_COMPILER.")
endif()

option(BLOCKCRS_INSTALL "Install blockcrs's headers, archives and package" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
# scikit-build-core sets SKBUILD for the subprojects of other people's wheels too.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(SKBUILD FALSE)
elseif(SKBUILD)
  set(BLOCKCRS_INSTALL FALSE)
endif()

include(tools/cmake/cuda.cmake)
include(tools/cmake/part.cmake)
include(tools/install/blockcrsNeeds.cmake)

find_package(CUDAToolkit REQUIRED)
find_package(Threads REQUIRED)
_blockcrs_find_libraries(eigen)
if(NOT TARGET Eigen3::Eigen)
  message(FATAL_ERROR "blockcrs needs Eigen's headers (on Debian or Ubuntu: libeigen3-dev).")
endif()
_blockcrs_needs(blockcrs needs missing)
_blockcrs_add_part(blockcrs
  PUBLIC blockcrs.h context/* sparse/* sparse/types/*
  PRIVATE kernels/* kernels/*/*
  EXCLUDE context/*handle*.h
  NEEDS ${needs})
target_link_libraries(blockcrs PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> ${CMAKE_DL_LIBS})

if(NOT SKBUILD)
  enable_language(C)  # The package of SuiteSparse, which that of Ceres loads, fails without it.
  _blockcrs_add_optional_part(handles PUBLIC context/*handle*.h)
  foreach(name ceres eigen mpi product)
    _blockcrs_add_optional_part(${name} PUBLIC sparse/interop/${name}.h PRIVATE sparse/interop/*${name}*)
  endforeach()
endif()

if(BLOCKCRS_INSTALL)
  include(tools/cmake/package.cmake)
endif()

if(SKBUILD)
  add_subdirectory(python)
endif()
