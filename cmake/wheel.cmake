# hardtack_wheel(BUILT) tells scikit-build-core what goes into the wheel from the build folder BUILT.
function(hardtack_wheel built)
  # The executable itself goes to the environment's bin/, so that no Python starts before it.
  install(PROGRAMS ${built}/hardtack ${built}/model-compiler
          DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
  # Its sources are links, which the packer follows.
  install(DIRECTORY ${built}/python/hardtack DESTINATION ${SKBUILD_PLATLIB_DIR} COMPONENT wheel
          PATTERN __pycache__ EXCLUDE PATTERN bin EXCLUDE)
  install(FILES ${built}/hardtack-config.cmake ${built}/hardtack-config-version.cmake
                ${built}/hardtack_add_model.cmake
          DESTINATION ${SKBUILD_DATA_DIR}/share/cmake/hardtack COMPONENT wheel)
  install(DIRECTORY ${built}/licenses DESTINATION ${SKBUILD_METADATA_DIR} COMPONENT wheel)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${CMAKE_STRIP}]]
                                [[${SKBUILD_SCRIPTS_DIR}/hardtack]]
                                [[${SKBUILD_PLATLIB_DIR}/hardtack/_runtime/_call.so]])"
          COMPONENT wheel)
endfunction()
