# The one translation unit that compiles `fit`. The tests link it too.
add_library(predstate_training STATIC training.cpp)
target_link_libraries(predstate_training PUBLIC predstate_program)

find_package(CLI11 QUIET)
find_package(nlohmann_json QUIET)
find_path(LIBCSV_INCLUDE_DIR csv.h)
find_library(LIBCSV_LIBRARY csv)
if(NOT (CLI11_FOUND AND nlohmann_json_FOUND AND LIBCSV_INCLUDE_DIR AND LIBCSV_LIBRARY))
  message(STATUS "Skipping the predstate command: it needs CLI11, libcsv and nlohmann-json")
  return()
endif()

# A static library from a folder's sources, compiled as one translation unit.
function(predstate_add_part folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(predstate_${folder} STATIC ${sources})
  set_target_properties(predstate_${folder} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(predstate_${folder} PUBLIC ${ARGN})
endfunction()

# Nothing in logs/ or reports/ includes Eigen.
predstate_add_part(logs predstate_program ${LIBCSV_LIBRARY})
target_include_directories(predstate_logs SYSTEM PUBLIC ${LIBCSV_INCLUDE_DIR})
predstate_add_part(reports predstate_logs nlohmann_json::nlohmann_json)

predstate_add_part(verbs predstate_training predstate_reports predstate_robots)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  target_link_libraries(predstate_verbs PRIVATE MPI::MPI_CXX)
  target_compile_definitions(predstate_verbs PRIVATE PREDSTATE_WITH_MPI)
else()
  message(STATUS "Building the predstate command without MPI")
endif()
# CLI11 is slow to compile, so it has a translation unit of its own.
add_executable(predstate_cli main.cpp)
set_target_properties(predstate_cli PROPERTIES OUTPUT_NAME predstate)
target_compile_definitions(predstate_cli PRIVATE PREDSTATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(predstate_cli PRIVATE predstate_verbs CLI11::CLI11)
install(TARGETS predstate_cli OPTIONAL)
