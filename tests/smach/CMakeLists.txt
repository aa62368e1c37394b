predstate_add_tests(smach)
