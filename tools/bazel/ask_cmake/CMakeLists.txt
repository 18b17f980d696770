# The project that ask_cmake.bzl configures, to learn how CMake would use the libraries of PART.
cmake_minimum_required(VERSION 3.16...4.1)
project(ask CXX)

include(../../install/blockcrsNeeds.cmake)
set(MPI_CXX_SKIP_MPICXX TRUE CACHE BOOL "")
_blockcrs_find_needs(${PART} needs missing)
if(missing)
  message(FATAL_ERROR "${missing}")
endif()
add_library(blockcrs::blockcrs INTERFACE IMPORTED)
file(TOUCH "${PROJECT_BINARY_DIR}/ask.cc")
add_executable(ask "${PROJECT_BINARY_DIR}/ask.cc")
target_link_libraries(ask PRIVATE ${needs})
