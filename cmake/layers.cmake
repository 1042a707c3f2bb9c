# hardtack_layer(NAME [LIBRARY...]) makes the library hardtack_NAME from src/NAME. It stands on the
# layer declared before it, and the build fails if it includes a layer declared after it.
function(hardtack_layer name)
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  get_property(earlier GLOBAL PROPERTY HARDTACK_LAYERS)
  set_property(GLOBAL APPEND PROPERTY HARDTACK_LAYERS ${name})

  set(stamp ${PROJECT_BINARY_DIR}/${name}.includes-checked)
  string(JOIN "|" allowed ${earlier} ${name} runtime)
  add_custom_command(
    OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} "-DALLOWED=(${allowed})"
            -P ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS ${files}
    COMMENT "Checking the includes of src/${name}"
    VERBATIM)

  list(FILTER files EXCLUDE REGEX "/main\\.cpp$")
  add_library(hardtack_${name} STATIC ${files} ${stamp})
  set_target_properties(hardtack_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(hardtack_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
  target_link_libraries(hardtack_${name} PUBLIC ${ARGN})
  if(earlier)
    list(GET earlier -1 previous)
    target_link_libraries(hardtack_${name} PUBLIC hardtack_${previous})
  endif()
endfunction()
