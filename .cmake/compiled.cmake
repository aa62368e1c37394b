# Adds predstate::compiled from the sources below an include folder. It is always built by the project that
# uses it, since all of a program's files must have the same -march.
function(predstate_add_compiled include_folder)
  file(GLOB sources CONFIGURE_DEPENDS ${include_folder}/predstate/compiled/*.cpp)
  add_library(predstate_compiled STATIC EXCLUDE_FROM_ALL ${sources})
  add_library(predstate::compiled ALIAS predstate_compiled)
  set_target_properties(predstate_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_SCAN_FOR_MODULES OFF)
  target_link_libraries(predstate_compiled PUBLIC predstate::predstate)
  target_compile_definitions(predstate_compiled PUBLIC PREDSTATE_COMPILED)
endfunction()
