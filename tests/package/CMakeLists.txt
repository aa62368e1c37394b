foreach(route install fetch)
  add_test(NAME "package: a program outside the checkout gets the library by ${route}"
           COMMAND ${CMAKE_COMMAND} -E env CXX=${CMAKE_CXX_COMPILER}
                   ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh ${route} ${CMAKE_CURRENT_BINARY_DIR}/${route}
                   -DEigen3_DIR=${Eigen3_DIR})
endforeach()

# Only to list the consumer in the compilation database.
add_executable(package_consumer EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(package_consumer PRIVATE predstate_program)
