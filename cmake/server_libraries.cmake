# The parsers that go into every model server. hardtack does not link them: it carries their source,
# and compiles that for each target. Without them it is built all the same, and makes no servers.

# hardtack_server_library(NAME VERSION DEBIAN <package> SYSTEM <file>...
#                         URL <url> SHA256 <hash> ARCHIVE <file>...)
# Adds the files, and the licence, to the list `server_libraries` as PATH_IN_RUNTIME=FILE.
function(hardtack_server_library name version)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "DEBIAN;URL;SHA256" "SYSTEM;ARCHIVE")
  set(files ${arg_SYSTEM})
  set(licence /usr/share/doc/${arg_DEBIAN}/copyright)
  list(GET files 0 first)
  if(HARDTACK_FETCH STREQUAL "all" OR NOT EXISTS ${first} OR NOT EXISTS ${licence})
    set(folder "${PROJECT_BINARY_DIR}/libraries/${name}/${name}")
    set(problem "HARDTACK_FETCH is none.")
    if(NOT HARDTACK_FETCH STREQUAL "none")
      string(CONFIGURE "${arg_URL}" url @ONLY)
      hardtack_fetch(${name}-${version}.tar.gz "${url}" ${arg_SHA256} "${folder}" problem)
    endif()
    if(problem)
      message(WARNING "This hardtack will make no servers, since it lacks ${name} (on Debian, "
                      "${arg_DEBIAN}). ${problem}")
      return()
    endif()
    list(TRANSFORM arg_ARCHIVE PREPEND "${folder}/" OUTPUT_VARIABLE files)
    file(GLOB licence "${folder}/LICENSE*")
  endif()

  _hardtack_keep_licence(${name} ${licence})
  list(APPEND server_libraries "licences/${name}.txt=${PROJECT_BINARY_DIR}/licenses/${name}.txt")
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME leaf)
    list(APPEND server_libraries "server/${leaf}=${file}")
  endforeach()
  set(server_libraries "${server_libraries}" PARENT_SCOPE)
endfunction()

hardtack_server_library(jsmn 1.1.0
  DEBIAN libjsmn-dev SYSTEM /usr/include/jsmn.h
  URL https://github.com/zserge/jsmn/archive/refs/tags/v@version@.tar.gz
  SHA256 5f0913a10657fe7ec8d5794ccf00a01000e3e1f2f1e1f143c34a0f7b47edcb38
  ARCHIVE jsmn.h)
hardtack_server_library(llhttp 9.2.1
  DEBIAN node-llhttp
  SYSTEM /usr/share/include/llhttp/llhttp.h /usr/share/llhttp/api.c /usr/share/llhttp/http.c
         /usr/share/llhttp/llhttp.c
  URL https://github.com/nodejs/llhttp/archive/refs/tags/release/v@version@.tar.gz
  SHA256 3c163891446e529604b590f9ad097b2e98b5ef7e4d3ddcf1cf98b62ca668f23e
  ARCHIVE include/llhttp.h src/api.c src/http.c src/llhttp.c)
