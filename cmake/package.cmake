# Lets find_package(hardtack) find the build folder, and what `cmake --install` makes of it.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/hardtack-config-version.cmake
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
set(package_files ${PROJECT_BINARY_DIR}/hardtack-config-version.cmake)
foreach(file hardtack-config.cmake hardtack_add_model.cmake)
  configure_file(cmake/${file} ${file} COPYONLY)
  list(APPEND package_files ${PROJECT_BINARY_DIR}/${file})
endforeach()
install(TARGETS hardtack DESTINATION bin)
install(PROGRAMS ${PROJECT_BINARY_DIR}/model-compiler DESTINATION bin)
install(FILES ${package_files} DESTINATION share/cmake/hardtack)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/hardtack)
install(DIRECTORY ${PROJECT_BINARY_DIR}/licenses DESTINATION share/doc/hardtack)
