option(PREDSTATE_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)
if(NOT PREDSTATE_FUZZ)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "PREDSTATE_FUZZ needs Clang: configure with -DCMAKE_CXX_COMPILER=clang++-22")
endif()

# Makes fuzz_NAME from NAME.cpp and any further sources.
function(predstate_add_fuzzer name)
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(fuzz_${name} ${name}.cpp ${ARGN})
  set_target_properties(fuzz_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(fuzz_${name} PRIVATE -g -O1 -D_GLIBCXX_ASSERTIONS ${sanitizers})
  target_link_options(fuzz_${name} PRIVATE ${sanitizers})
  target_link_libraries(fuzz_${name} PRIVATE predstate_program)
endfunction()

predstate_add_fuzzer(model_loader)

if(TARGET predstate_logs)
  # The reader is compiled again, with coverage counters.
  get_target_property(reader_sources predstate_logs SOURCES)
  predstate_add_fuzzer(log_reader ${reader_sources})
  target_include_directories(fuzz_log_reader SYSTEM PRIVATE ${LIBCSV_INCLUDE_DIR})
  target_link_libraries(fuzz_log_reader PRIVATE ${LIBCSV_LIBRARY})
endif()
