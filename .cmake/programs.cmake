# How the project's own programs are compiled. None of this reaches the exported target.
option(PREDSTATE_NATIVE "Compile the project's programs for this processor" ON)
option(PREDSTATE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 compiles much more slowly and runs no faster: the hot loops are vectorised through Eigen.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_library(predstate_program INTERFACE)
target_link_libraries(predstate_program INTERFACE predstate::predstate)
target_include_directories(predstate_program INTERFACE ${PROJECT_SOURCE_DIR}/examples)
# Options structs are filled by designated initialisers, which leave most fields at their defaults.
target_compile_options(predstate_program INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
  $<$<BOOL:${PREDSTATE_WERROR}>:-Werror>
  $<$<BOOL:${PREDSTATE_NATIVE}>:-march=native>
  # GCC 12's own AVX-512 header trips these.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)

# Adds each folder below the current one that has a CMakeLists.txt.
function(predstate_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
