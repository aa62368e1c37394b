find_package(Catch2 REQUIRED)
include(Catch)

option(PREDSTATE_JOINT_TESTS "Compile the unit tests as one file: less work in all, but on one core" OFF)

# All that ctest needs.
add_custom_target(test_programs)

# A test that cannot run here prints this and the reason; see support/catch.hpp.
set(skip_mark "SKIPPED:" CACHE INTERNAL "")

add_library(test_settings INTERFACE)
target_link_libraries(test_settings INTERFACE predstate_program Catch2::Catch2)
target_include_directories(test_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})

# Catch2's runner takes long to compile, and most packages bring it ready-made.
if(TARGET Catch2::Catch2WithMain)
  add_library(test_main INTERFACE)
  target_link_libraries(test_main INTERFACE test_settings Catch2::Catch2WithMain)
else()
  add_library(test_main OBJECT support/main.cpp)
  target_link_libraries(test_main PUBLIC test_settings)
  predstate_skip_optimisation(test_main)
endif()

add_library(test_allocations STATIC support/allocations.cpp)
target_link_libraries(test_allocations PRIVATE test_settings)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(test_allocations INTERFACE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=_Znwm)
  target_compile_definitions(test_allocations PUBLIC COUNTS_ALLOCATIONS)
endif()

# Holds the precompiled header. The library stays out of it, so that an edit rebuilds only what includes it.
file(CONFIGURE OUTPUT test_headers.cpp CONTENT "")
add_library(test_headers OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/test_headers.cpp)
target_link_libraries(test_headers PRIVATE test_settings)
target_precompile_headers(test_headers PRIVATE support/catch.hpp <Eigen/Cholesky> <Eigen/Eigenvalues>
  <condition_variable> <filesystem> <fstream> <map> <optional> <span> <thread> <variant>)
predstate_skip_optimisation(test_headers)

# Makes each case of the program test_NAME a test, with a prefix to its name. Further arguments are the static
# libraries that it links.
function(predstate_register_tests name prefix)
  predstate_skip_optimisation(test_${name} ${ARGN})
  catch_discover_tests(test_${name} TEST_PREFIX "${prefix}" PROPERTIES SKIP_REGULAR_EXPRESSION ${skip_mark})
  add_dependencies(test_programs test_${name})
  set_property(GLOBAL APPEND PROPERTY predstate_unit_tests ${name})
endfunction()

# Makes the program test_NAME from the current folder's sources, as one translation unit so that each template
# is instantiated once. Further arguments are static libraries to link.
function(predstate_add_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  set_target_properties(test_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_precompile_headers(test_${name} REUSE_FROM test_headers)
  set(libraries predstate::compiled ${ARGN})
  list(REMOVE_DUPLICATES libraries)
  target_link_libraries(test_${name} PRIVATE test_main ${libraries})
  if(PREDSTATE_JOINT_TESTS)
    # The folder's own program is then built only on request.
    set_target_properties(test_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    predstate_skip_optimisation(test_${name} ${libraries})
    set_property(GLOBAL APPEND PROPERTY predstate_unit_tests ${name})
    set_property(GLOBAL APPEND PROPERTY predstate_joint_tests ${name})
    set_property(GLOBAL APPEND PROPERTY predstate_joint_libraries ${libraries})
  else()
    predstate_register_tests(${name} "${name}: " ${libraries})
  endif()
endfunction()

# A test that runs the compiler on the further arguments, and gives it only the library and Eigen.
function(predstate_add_compiler_test name)
  add_test(NAME ${name} COMMAND_EXPAND_LISTS
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++23 -I${PROJECT_SOURCE_DIR}/include
                   "-isystem$<JOIN:$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>,;-isystem>" ${ARGN})
endfunction()

predstate_add_folders()

# For .ci/run, which runs these programs under sanitizers.
get_property(names GLOBAL PROPERTY predstate_unit_tests)
list(JOIN names " " names)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/unit_tests.txt "${names}\n")
