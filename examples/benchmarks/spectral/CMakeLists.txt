find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  message(STATUS "Google Benchmark was not found: spectral_benchmark is left out")
  return()
endif()

# Built only on request. It reads logs with the command's code, and so needs what the command needs.
add_executable(spectral_benchmark EXCLUDE_FROM_ALL spectral_benchmark.cpp)
target_link_libraries(spectral_benchmark PRIVATE predstate_papers predstate_robots benchmark::benchmark)
