if(TARGET predstate_logs)
  predstate_add_tests(cli predstate_reports)
  target_compile_definitions(test_cli PRIVATE PREDSTATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
