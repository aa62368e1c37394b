cmake_minimum_required(VERSION 3.21)
project(predstate VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Filters, smoothers and taggers learned from example trajectories")

include(GNUInstallDirs)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)

add_library(predstate INTERFACE)
add_library(predstate::predstate ALIAS predstate)
target_compile_features(predstate INTERFACE cxx_std_20)
target_link_libraries(predstate INTERFACE Eigen3::Eigen Threads::Threads)
target_include_directories(predstate INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

include(.cmake/compiled.cmake)
predstate_add_compiled(${PROJECT_SOURCE_DIR}/include)

# As a subproject, the two targets above are all that is added.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

include(.cmake/install.cmake)
include(.cmake/programs.cmake)

option(PREDSTATE_EXAMPLES "Build the command and the examples" ON)
option(PREDSTATE_TESTS "Build the tests" ON)
if(PREDSTATE_EXAMPLES)
  add_subdirectory(examples)
endif()
if(PREDSTATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(PREDSTATE_JOINT_TESTS)
    include(.cmake/joint_tests.cmake)
  endif()
endif()
