#include <predstate/predstate.hpp>

#include "random_walk.hpp"

int main() { return judge(ps::fit(random_walks(), {.method = ps::Method::linear})); }
