predstate_add_tests(learners)

# Routes malloc, calloc and operator new through the counter in conformance.cpp.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(test_learners PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=_Znwm)
  target_compile_definitions(test_learners PRIVATE COUNTS_ALLOCATIONS)
endif()
