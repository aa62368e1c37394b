add_executable(test_models model_files.cpp)
target_include_directories(test_models PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_models PRIVATE test_main)
predstate_register_tests(models "models: ")
# The models were written by a build for one processor, and are read by a build for any.
set_target_properties(test_models PROPERTIES PREDSTATE_PLAIN ON)
target_compile_definitions(test_models PRIVATE MODELS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

add_executable(model_writer EXCLUDE_FROM_ALL writer/main.cpp)
target_include_directories(model_writer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(model_writer PRIVATE predstate::compiled predstate_robots)
add_custom_target(write_models COMMAND model_writer ${CMAKE_CURRENT_SOURCE_DIR})
