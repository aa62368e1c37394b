# How the project's own programs are compiled. None of this reaches the exported target.
option(PREDSTATE_NATIVE "Compile the project's programs for this processor" ON)
option(PREDSTATE_WERROR "Treat warnings as errors" OFF)
option(PREDSTATE_UNITY "Compile predstate::compiled as one file: less work in all, but on one core" OFF)
set(PREDSTATE_SANITIZE "" CACHE STRING "Sanitizers for the project's programs, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 compiles much more slowly and runs no faster: the hot loops are vectorised through Eigen.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# The cheapest build that keeps assertions and gives a sanitizer's report its line numbers.
set(CMAKE_CXX_FLAGS_SANITIZE "-O1 -g1")
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_library(predstate_program INTERFACE)
target_link_libraries(predstate_program INTERFACE predstate::predstate)
target_include_directories(predstate_program INTERFACE ${PROJECT_SOURCE_DIR}/examples)
# Options structs are filled by designated initialisers, which leave most fields at their defaults.
set(predstate_warnings -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
  $<$<BOOL:${PREDSTATE_WERROR}>:-Werror>)
target_compile_options(predstate_program INTERFACE ${predstate_warnings}
  # A target with the property PREDSTATE_PLAIN is always compiled for any processor.
  $<$<AND:$<BOOL:${PREDSTATE_NATIVE}>,$<NOT:$<BOOL:$<TARGET_PROPERTY:PREDSTATE_PLAIN>>>>:-march=native>
  # Eigen's AVX-512 code trips these.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
if(PREDSTATE_SANITIZE)
  # Checking every pointer in Eigen's expressions doubles the compile time, and finds nothing that the
  # address sanitizer does not.
  target_compile_options(predstate_program INTERFACE -fsanitize=${PREDSTATE_SANITIZE}
    -fno-sanitize=null,alignment,vptr,object-size,pointer-overflow -fno-sanitize-recover=all)
  target_link_options(predstate_program INTERFACE -fsanitize=${PREDSTATE_SANITIZE})
endif()

# The library was added before these settings, and is compiled as the programs are.
target_link_libraries(predstate_compiled PUBLIC predstate_program)
set_target_properties(predstate_compiled PROPERTIES
  CXX_EXTENSIONS OFF EXPORT_COMPILE_COMMANDS ON UNITY_BUILD ${PREDSTATE_UNITY} UNITY_BUILD_BATCH_SIZE 0)

# Compiles a program without optimisation, which is much quicker, where its hot loops are in the
# given static libraries. Of the copies of an inline function the linker keeps the first, so theirs go first.
function(predstate_skip_optimisation program)
  target_compile_options(${program} PRIVATE -O0)
  foreach(library IN LISTS ARGN)
    target_link_options(${program} PRIVATE $<TARGET_OBJECTS:${library}>)
  endforeach()
endfunction()

# Adds each folder below the current one that has a CMakeLists.txt.
function(predstate_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
