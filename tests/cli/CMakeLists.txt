if(TARGET predstate_cli)
  predstate_add_tests(cli predstate_reports)
  add_dependencies(test_cli predstate_cli)
  target_compile_definitions(test_cli PRIVATE
    PREDSTATE_COMMAND="$<TARGET_FILE:predstate_cli>" PREDSTATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
