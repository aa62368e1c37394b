cmake_minimum_required(VERSION 4.4)
project(predstate VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Filters, smoothers and taggers learned from example trajectories")

set(predstate_oldest_GNU 16)
set(predstate_oldest_Clang 22)
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${predstate_oldest_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "predstate needs GCC ${predstate_oldest_GNU} or Clang ${predstate_oldest_Clang}, or later; "
                      "${CMAKE_CXX_COMPILER} is version ${CMAKE_CXX_COMPILER_VERSION}")
endif()
# There are no modules, and looking for them would preprocess each file twice.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)

add_library(predstate INTERFACE)
add_library(predstate::predstate ALIAS predstate)
target_compile_features(predstate INTERFACE cxx_std_23)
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
