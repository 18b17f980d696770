# Enables the CUDA language, and sets `blockcrs_architectures`. The choices of the user, or of an
# enclosing project, come first.

# As in tools/bazel/BUILD.
set(default_architectures 75-real 80-real 90)

if(NOT CMAKE_CUDA_COMPILER_LOADED)
  # Unlike enable_language, find_package reads CUDAToolkit_ROOT and looks in /usr/local/cuda.
  if(NOT CMAKE_CUDA_COMPILER AND "$ENV{CUDACXX}" STREQUAL "")
    if(NOT CUDAToolkit_ROOT AND NOT DEFINED ENV{CUDAToolkit_ROOT} AND EXISTS "$ENV{CUDA_HOME}/bin/nvcc")
      set(CUDAToolkit_ROOT "$ENV{CUDA_HOME}")
    endif()
    find_package(CUDAToolkit REQUIRED)
    set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}" CACHE FILEPATH "The CUDA compiler" FORCE)
  endif()
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND "$ENV{CUDAARCHS}" STREQUAL "")
    set(CMAKE_CUDA_ARCHITECTURES "${default_architectures}" CACHE STRING "CUDA architectures")
  endif()
  enable_language(CUDA)
endif()

if(NOT CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA" OR CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.4)
  message(FATAL_ERROR "blockcrs needs nvcc 12.4 or newer, and ${CMAKE_CUDA_COMPILER} is "
    "${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION}. Set CMAKE_CUDA_COMPILER.")
endif()

# The kernels do not compile for cards before sm_70. CUDA 12 has those in `all`, and one of them as
# the default that an enclosing project gets.
set(blockcrs_architectures "${CMAKE_CUDA_ARCHITECTURES}")
if(blockcrs_architectures MATCHES "^all" AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
  execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE codes)
  string(REGEX MATCHALL "[0-9]+" codes "${codes}")
  if(blockcrs_architectures STREQUAL "all-major")
    list(FILTER codes INCLUDE REGEX "0$")
  endif()
  list(SORT codes COMPARE NATURAL)
  list(POP_BACK codes newest)
  list(TRANSFORM codes APPEND -real)
  set(blockcrs_architectures ${codes} ${newest})
endif()
list(FILTER blockcrs_architectures EXCLUDE REGEX "^[1-6][0-9](-|$)")
if(blockcrs_architectures STREQUAL "")
  set(blockcrs_architectures ${default_architectures})
endif()
if(NOT blockcrs_architectures STREQUAL "${CMAKE_CUDA_ARCHITECTURES}")
  message(STATUS "blockcrs is compiled for the architectures ${blockcrs_architectures}, "
    "since it cannot use all of '${CMAKE_CUDA_ARCHITECTURES}'.")
endif()
