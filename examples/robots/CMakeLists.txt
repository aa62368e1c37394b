add_library(predstate_robots STATIC
  bicycle.cpp cartpole.cpp helicopter.cpp hidden_markov.cpp swimmer.cpp textbook.cpp
  control.cpp kalman.cpp linearise.cpp systems.cpp)
set_target_properties(predstate_robots PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(predstate_robots PUBLIC predstate::compiled)

add_executable(robot_baselines robot_baselines.cpp)
target_link_libraries(robot_baselines PRIVATE predstate_robots)
