if(NOT TARGET predstate_reports)
  message(STATUS "Skipping the papers' experiments: they read and plot with the command's code")
  return()
endif()

add_library(predstate_papers STATIC results.cpp tagged_logs.cpp)
set_target_properties(predstate_papers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(predstate_papers PUBLIC predstate::compiled predstate_reports)

# Makes the program paper_NAME from paper_NAME.cpp. Further arguments are libraries to link.
function(predstate_add_paper name)
  add_executable(paper_${name} paper_${name}.cpp)
  target_link_libraries(paper_${name} PRIVATE predstate_papers ${ARGN})
endfunction()

predstate_add_paper(wall predstate_robots)
predstate_add_paper(robots predstate_robots)
predstate_add_paper(ocr)
predstate_add_paper(faq)
