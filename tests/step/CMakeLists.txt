predstate_add_tests(step)
find_program(PREDSTATE_C_COMPILER NAMES cc gcc clang REQUIRED)
target_compile_definitions(test_step PRIVATE C_COMPILER="${PREDSTATE_C_COMPILER}"
  MODELS_FOLDER="${PROJECT_SOURCE_DIR}/tests/models" WORK_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
