find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  message(STATUS "Google Benchmark was not found: learner_benchmark is left out")
  return()
endif()

# Built only on request.
add_executable(learner_benchmark EXCLUDE_FROM_ALL learner_benchmark.cpp)
target_link_libraries(learner_benchmark PRIVATE predstate::compiled benchmark::benchmark)
