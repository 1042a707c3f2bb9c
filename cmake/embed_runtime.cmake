# hardtack_embed_runtime(TARGET [PATH=FILE...]) compiles the text of every file in runtime/ into
# TARGET, as the table that src/support/runtime_files.h declares. Each further FILE is taken as if it
# were at PATH there.
if(CMAKE_SCRIPT_MODE_FILE)
  include(${LIST})
  set(rows "")
  foreach(entry IN LISTS entries)
    string(REGEX MATCH "^([^=]+)=(.*)$" entry "${entry}")
    set(path ${CMAKE_MATCH_1})
    file(READ ${CMAKE_MATCH_2} text)
    string(APPEND rows "    {\"${path}\", R\"hardtack_file(${text})hardtack_file\"sv},\n")
  endforeach()
  file(WRITE ${OUTPUT} "#include \"support/runtime_files.h\"\n\n"
    "using std::operator\"\"sv;\n\n"
    "static const hardtack::RuntimeFile files[] = {\n${rows}};\n\n"
    "std::span<const hardtack::RuntimeFile> hardtack::runtime_files() { return files; }\n")
  return()
endif()

function(hardtack_embed_runtime target)
  set(root ${PROJECT_SOURCE_DIR}/runtime)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${root}
       ${root}/*.c ${root}/*.h ${root}/*.py ${root}/*.mk ${root}/*.sh ${root}/*.in
       ${root}/page/* ${root}/completion/*)
  list(TRANSFORM paths REPLACE "^.+$" "\\0=${root}/\\0" OUTPUT_VARIABLE entries)
  list(APPEND entries ${ARGN})
  list(TRANSFORM entries REPLACE "^[^=]+=(.*)$" "\\1" OUTPUT_VARIABLE files)

  set(list ${PROJECT_BINARY_DIR}/runtime_file_list.cmake)
  set(output ${PROJECT_BINARY_DIR}/runtime_file_table.cpp)
  file(CONFIGURE OUTPUT ${list} CONTENT "set(entries [[@entries@]])\n" @ONLY)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DLIST=${list} -DOUTPUT=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${files} ${list} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMENT "Embedding runtime/"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
