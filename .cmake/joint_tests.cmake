# Makes the program test_joint from all folders that call predstate_add_tests, as one translation unit. They
# use mostly the same templates, so this is about half the work. It is added by the top folder because Ninja
# starts that folder's files first, and this one takes longest.
find_package(Catch2 REQUIRED)
include(Catch)

# The lines that include what a folder's files need from outside it.
function(predstate_outer_includes result)
  set(all "")
  foreach(file IN LISTS ARGN)
    file(STRINGS ${file} lines REGEX "^#include (<|\".*/)")
    list(APPEND all ${lines})
  endforeach()
  list(REMOVE_DUPLICATES all)
  list(JOIN all "\n" ${result})
  set(${result} "${${result}}" PARENT_SCOPE)
endfunction()

function(predstate_add_joint_tests)
  set(folder ${PROJECT_BINARY_DIR}/tests)
  add_executable(test_joint ${folder}/joint.cpp)
  # The lint checks each file by itself.
  set_target_properties(test_joint PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder} EXPORT_COMPILE_COMMANDS OFF)

  # Each folder gets a namespace, so that its names clash with no other's. One that opens the library's
  # namespace cannot, and comes last.
  set(enclosed "#include \"support/joint.hpp\"\n")
  set(open "")
  get_property(names GLOBAL PROPERTY predstate_joint_tests)
  foreach(name IN LISTS names)
    file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${name}/*.?pp)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
    get_target_property(sources test_${name} SOURCES)
    list(TRANSFORM sources REPLACE ".+" "#include \"\\0\"\n")
    string(CONCAT cases "#define TEST_FOLDER \"${name}\"\n" ${sources} "#undef TEST_FOLDER\n")
    set(openings "")
    foreach(file IN LISTS files)
      file(STRINGS ${file} lines REGEX "^namespace (predstate|Catch|Eigen|std)[ :]")
      string(APPEND openings ${lines})
    endforeach()
    if(openings)
      string(APPEND open "\n${cases}")
    else()
      predstate_outer_includes(includes ${files})
      string(APPEND enclosed "\n${includes}\nnamespace ${name}_folder {\n${cases}}\n")
    endif()

    target_compile_definitions(test_joint PRIVATE $<TARGET_PROPERTY:test_${name},COMPILE_DEFINITIONS>)
    get_target_property(programs test_${name} MANUALLY_ADDED_DEPENDENCIES)
    list(REMOVE_ITEM programs test_headers)
    if(programs)
      add_dependencies(test_programs ${programs})
    endif()
  endforeach()
  file(CONFIGURE OUTPUT ${folder}/joint.cpp CONTENT "@enclosed@@open@" @ONLY)

  get_property(libraries GLOBAL PROPERTY predstate_joint_libraries)
  list(REMOVE_DUPLICATES libraries)
  target_link_libraries(test_joint PRIVATE test_main ${libraries})
  predstate_register_tests(joint "" ${libraries})
endfunction()

predstate_add_joint_tests()
