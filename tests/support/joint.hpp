#pragma once

// In the joint program, a case's name begins with its folder's; see .cmake/joint_tests.cmake.

#include "support/catch.hpp"

#undef TEST_CASE
#undef TEMPLATE_TEST_CASE
#define TEST_CASE(...) INTERNAL_CATCH_TESTCASE(TEST_FOLDER ": " __VA_ARGS__)
#define TEMPLATE_TEST_CASE(...) INTERNAL_CATCH_TEMPLATE_TEST_CASE(TEST_FOLDER ": " __VA_ARGS__)
