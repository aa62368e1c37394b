# Further arguments go to CMake. The stage `consumer` of .ci/run builds the programs that call `fit`.
function(predstate_add_package_test name route program)
  add_test(NAME "package: ${name}"
           COMMAND ${CMAKE_COMMAND} -E env CXX=${CMAKE_CXX_COMPILER} ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh
                   ${route} ${program} ${CMAKE_CURRENT_BINARY_DIR}/${route} -DEigen3_DIR=${Eigen3_DIR} ${ARGN})
  set_tests_properties("package: ${name}" PROPERTIES COST 10)
endfunction()

predstate_add_package_test("installed headers learn from gaps, even with -ffast-math -fno-finite-math-only"
                           install composed "-DCMAKE_CXX_FLAGS=-ffast-math -fno-finite-math-only")
predstate_add_package_test("a program gets the library by FetchContent" fetch regression)

# Only to list the consumer in the compilation database.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL consumer/automatic.cpp consumer/composed.cpp consumer/regression.cpp)
target_link_libraries(package_consumer PRIVATE predstate::compiled)
