foreach(flag -ffast-math -Ofast -ffinite-math-only)
  set(name "flags: ${flag} is refused by name")
  predstate_add_compiler_test(${name} ${flag} -E -o /dev/null ${CMAKE_CURRENT_SOURCE_DIR}/other_file.cpp)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*${flag}.*-fno-finite-math-only")
endforeach()

# One file for this processor, and one for any.
add_library(native_file OBJECT other_file.cpp)
target_link_libraries(native_file PRIVATE predstate_program)
add_executable(mixed_vectors mixed_vectors.cpp)
target_link_libraries(mixed_vectors PRIVATE predstate_program native_file)
set_target_properties(mixed_vectors PROPERTIES PREDSTATE_PLAIN ON)
add_dependencies(test_programs mixed_vectors)

# The shell turns the abort into an exit, after which ctest reads the output.
set(name "flags: a program whose files have different vectors stops with the cause before it uses them")
add_test(NAME ${name} COMMAND sh -c "ulimit -c 0; \"$0\"; true" $<TARGET_FILE:mixed_vectors>)
set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "different processors.*-march"
                     FAIL_REGULAR_EXPRESSION "A matrix was made" SKIP_REGULAR_EXPRESSION ${skip_mark})
