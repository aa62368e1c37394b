# Compiles each C++ block of the README and the docs as a program by itself. Programs that need MPI, which is
# optional, belong in examples/.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})

foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  file(READ ${page} text)
  set(number 0)
  while(text MATCHES "```cpp\n([^`]*(`[^`]+)*)```(.*)")
    set(program "${CMAKE_MATCH_1}")
    set(text "${CMAKE_MATCH_3}")
    math(EXPR number "${number} + 1")
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}_${number}.cpp)
    file(CONFIGURE OUTPUT ${source} CONTENT "@program@" @ONLY)
    predstate_add_compiler_test("docs: program ${number} of ${name}.md compiles with its own includes"
      ${predstate_warnings} -Wno-unused -DPREDSTATE_COMPILED -DNDEBUG -fsyntax-only ${source})
  endwhile()
endforeach()
