# A user's project. check.sh copies it out of the checkout, beside examples/quickstart.cc.
cmake_minimum_required(VERSION 4.4)
project(consumer CXX)

include(FetchContent)
FetchContent_Declare(blockcrs GIT_REPOSITORY URL GIT_TAG COMMIT)
FetchContent_MakeAvailable(blockcrs)

add_executable(quickstart quickstart.cc)
target_link_libraries(quickstart PRIVATE blockcrs::blockcrs)

include(links.cmake)

# A project can export a library that links blockcrs.
if(BLOCKCRS_INSTALL)
  add_library(exported INTERFACE)
  target_link_libraries(exported INTERFACE blockcrs::blockcrs blockcrs::eigen)
  install(TARGETS exported EXPORT consumer)
  install(EXPORT consumer DESTINATION lib/cmake/consumer COMPONENT consumer EXCLUDE_FROM_ALL)
endif()
