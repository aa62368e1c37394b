set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
predstate_add_folders()

foreach(name own_learner own_feature_map)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE predstate_robots)
endforeach()
