# The package that find_package(predstate) reads.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/predstate)

write_basic_package_version_file(predstateConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS predstate EXPORT predstateTargets)
install(EXPORT predstateTargets NAMESPACE predstate:: DESTINATION ${package_dir})
install(FILES .cmake/predstateConfig.cmake .cmake/compiled.cmake ${PROJECT_BINARY_DIR}/predstateConfigVersion.cmake
        DESTINATION ${package_dir})
