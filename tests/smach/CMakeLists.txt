# These cases need the same templates as those of psim/, so they share its program.
target_sources(test_psim PRIVATE machine.cpp)
