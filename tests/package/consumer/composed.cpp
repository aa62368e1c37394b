#include <predstate/smach/smach.hpp>

#include "random_walk.hpp"

int main() {
  return judge(ps::Smach{ps::Psim{ps::Ridge(), ps::Identity()}, ps::Ridge()}.fit(random_walks()));
}
