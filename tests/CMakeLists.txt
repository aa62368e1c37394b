find_package(Catch2 REQUIRED)
include(Catch)

add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC predstate_program Catch2::Catch2)
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

add_library(test_allocations STATIC support/allocations.cpp)
target_include_directories(test_allocations PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_allocations PRIVATE predstate_program)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(test_allocations INTERFACE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=_Znwm)
  target_compile_definitions(test_allocations PUBLIC COUNTS_ALLOCATIONS)
endif()

function(predstate_register_tests name)
  catch_discover_tests(test_${name} TEST_PREFIX "${name}: " PROPERTIES LABELS ${name})
  set_property(GLOBAL APPEND PROPERTY predstate_unit_tests ${name})
endfunction()

# Makes the program test_NAME from the current folder's sources, as one translation unit so that the
# library's headers are compiled once. Further arguments are libraries to link.
function(predstate_add_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  set_target_properties(test_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(test_${name} PRIVATE test_main predstate::compiled ${ARGN})
  predstate_register_tests(${name})
endfunction()

predstate_add_folders()

# For .ci/run, which runs these programs under sanitizers.
get_property(names GLOBAL PROPERTY predstate_unit_tests)
list(JOIN names " " names)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/unit_tests.txt "${names}\n")
