find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  message(STATUS "Google Benchmark was not found: speed_benchmark is left out")
  return()
endif()

# Built only on request. It uses the command's code and runs the command, and so needs what the command needs.
add_executable(speed_benchmark EXCLUDE_FROM_ALL
  features.cpp kernels.cpp logs.cpp main.cpp measure.cpp stream_step.cpp workload.cpp)
set_target_properties(speed_benchmark PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(speed_benchmark PRIVATE PREDSTATE_COMMAND="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/predstate")
target_link_libraries(speed_benchmark PRIVATE predstate_program predstate_verbs benchmark::benchmark)
