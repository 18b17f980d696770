# Each component links with nothing but what its target brings.
set(COMPONENTS eigen handles product ceres mpi CACHE STRING "The components to check")

# A shared library with hidden visibility exports nothing of ours.
add_library(plugin SHARED quickstart.cc)
set_target_properties(plugin PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(plugin PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,blockcrs::blockcrs>")
add_custom_command(TARGET plugin POST_BUILD VERBATIM
  COMMAND sh -c "! nm -DC --defined-only '$<TARGET_FILE:plugin>' | grep blockcrs")

file(CONFIGURE OUTPUT main.cc CONTENT "int main() {}\n")
foreach(component IN LISTS COMPONENTS)
  add_executable(link_${component} "${CMAKE_BINARY_DIR}/main.cc")
  target_link_libraries(link_${component} PRIVATE
    "$<LINK_LIBRARY:WHOLE_ARCHIVE,blockcrs::${component}>")
endforeach()
