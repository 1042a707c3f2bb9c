# hardtack_embed_runtime(TARGET) compiles the text of every file in runtime/ into TARGET, as the
# table that src/support/runtime_files.h declares.
if(CMAKE_SCRIPT_MODE_FILE)
  file(GLOB_RECURSE paths RELATIVE ${ROOT} ${ROOT}/*.c ${ROOT}/*.h ${ROOT}/*.py ${ROOT}/*.mk)
  set(rows "")
  foreach(path IN LISTS paths)
    file(READ ${ROOT}/${path} text)
    string(APPEND rows "    {\"${path}\", R\"hardtack_file(${text})hardtack_file\"},\n")
  endforeach()
  file(WRITE ${OUTPUT} "#include \"support/runtime_files.h\"\n\n"
    "static const hardtack::RuntimeFile files[] = {\n${rows}};\n\n"
    "std::span<const hardtack::RuntimeFile> hardtack::runtime_files() { return files; }\n")
  return()
endif()

function(hardtack_embed_runtime target)
  set(root ${PROJECT_SOURCE_DIR}/runtime)
  set(output ${PROJECT_BINARY_DIR}/runtime_file_table.cpp)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${root}/*.c ${root}/*.h ${root}/*.py ${root}/*.mk)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DOUTPUT=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMENT "Embedding runtime/"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
