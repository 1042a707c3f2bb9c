# The target hardtack_libraries: the system's libraries, or else pinned ones. All of them are
# compiled into the command, so their licences are gathered in licenses/ of the build folder.
include(${CMAKE_CURRENT_LIST_DIR}/download.cmake)

add_library(hardtack_libraries INTERFACE)

# _hardtack_find(RESULT HEADER [PACKAGE VERSION]) gives the folder to include HEADER from, if the
# system has it. A library whose version matters is found by its CMake package.
function(_hardtack_find result header)
  set(${result} "" PARENT_SCOPE)
  set(search "")
  if(ARGN)
    set(target ${ARGV2}::${ARGV2})
    find_package(${ARGN} CONFIG QUIET)
    if(NOT TARGET ${target})
      return()
    endif()
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    set(search HINTS ${folders})
    # fmt's describe how its headers are configured. Its shared library is left out.
    get_target_property(definitions ${target} INTERFACE_COMPILE_DEFINITIONS)
    if(definitions AND ARGV2 STREQUAL "fmt")
      target_compile_definitions(hardtack_libraries INTERFACE ${definitions})
    endif()
  endif()
  find_path(system_headers ${header} ${search} NO_CACHE)
  set(${result} "${system_headers}" PARENT_SCOPE)
endfunction()

# Copies whichever of the given files exist. A pattern stands for the files that it matches.
function(_hardtack_keep_licence name)
  file(GLOB files ${ARGN})
  set(text "")
  foreach(file IN LISTS files)
    file(READ "${file}" part)
    string(APPEND text "${part}")
  endforeach()
  set(copy "${PROJECT_BINARY_DIR}/licenses/${name}.txt")
  if(text STREQUAL "")
    file(REMOVE "${copy}")
    message(WARNING "The system's ${name} has no licence file. To build a hardtack that you may "
                    "hand on, set HARDTACK_FETCH=all.")
  else()
    file(WRITE "${copy}" "${text}")
  endif()
endfunction()

# hardtack_library(NAME VERSION HEADER <header> [PACKAGE <name> <version>] DEBIAN <package>
#                  URL <url> SHA256 <hash> INCLUDE <folder in the archive>)
# Sets NAME_SOURCES to the unpacked archive if that is used.
function(hardtack_library name version)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "HEADER;DEBIAN;URL;SHA256;INCLUDE" PACKAGE)
  set(headers "")
  if(NOT HARDTACK_FETCH STREQUAL "all")
    _hardtack_find(headers ${arg_HEADER} ${arg_PACKAGE})
  endif()
  if(headers)
    message(STATUS "Using the system's ${name}")
    target_include_directories(hardtack_libraries SYSTEM INTERFACE "${headers}")
    string(REGEX REPLACE "[-_].*" "" stem ${name})
    _hardtack_keep_licence(${name} "${headers}/../share/doc/${arg_DEBIAN}/copyright"
                           "${headers}/../share/licenses/${stem}*/LICENSE*")
    return()
  endif()

  list(JOIN arg_PACKAGE " " wanted)
  if(NOT wanted)
    set(wanted ${name})
  endif()
  set(install "Install ${wanted} (on Debian, ${arg_DEBIAN})")
  if(HARDTACK_FETCH STREQUAL "none")
    message(FATAL_ERROR "${name} is missing, and HARDTACK_FETCH is none. ${install}.")
  endif()
  string(CONFIGURE "${arg_URL}" url @ONLY)
  string(REGEX MATCH "\\.(zip|tar\\.gz)$" extension "${url}")
  set(archive ${name}-${version}${extension})
  set(folder "${PROJECT_BINARY_DIR}/libraries/${name}/${name}")
  hardtack_fetch(${archive} "${url}" ${arg_SHA256} "${folder}" problem)
  if(problem)
    message(FATAL_ERROR
            "hardtack needs ${name}. ${problem}\n"
            "${install}, or set HTTPS_PROXY or HTTP_PROXY, or save ${url} as ${archive} and set "
            "HARDTACK_MIRROR to its folder.")
  endif()
  target_include_directories(hardtack_libraries SYSTEM INTERFACE "${folder}/${arg_INCLUDE}")
  _hardtack_keep_licence(${name} "${folder}/LICENSE" "${folder}/LICENSE.*")
  set(${name}_SOURCES "${folder}" PARENT_SCOPE)
endfunction()

hardtack_library(cli11 2.7.2
  HEADER CLI/App.hpp PACKAGE CLI11 2.1 DEBIAN libcli11-dev INCLUDE include
  URL https://github.com/CLIUtils/CLI11/archive/v@version@.tar.gz
  SHA256 46eef3101da70852ec7af026e09d485ccee81813331c8c6052d39344443b83da)
# The range is that which src/support/fmt_library.cpp can compile.
hardtack_library(fmt 12.2.0
  HEADER fmt/format-inl.h PACKAGE fmt 9...<13 DEBIAN libfmt-dev INCLUDE include
  URL https://github.com/fmtlib/fmt/archive/@version@.tar.gz
  SHA256 8b852bb5aa6e7d8564f9e81394055395dd1d1936d38dfd3a17792a02bebd7af0)
hardtack_library(nlohmann-json 3.12.0
  HEADER nlohmann/json.hpp PACKAGE nlohmann_json 3.11 DEBIAN nlohmann-json3-dev INCLUDE include
  URL https://github.com/nlohmann/json/archive/v@version@.tar.gz
  SHA256 4b92eb0c06d10683f7447ce9406cb97cd4b453be18d7279320f7b2f025c10187)
hardtack_library(protozero 1.7.1
  HEADER protozero/pbf_reader.hpp DEBIAN libprotozero-dev INCLUDE include
  URL https://github.com/mapbox/protozero/archive/refs/tags/v@version@.tar.gz
  SHA256 27e0017d5b3ba06d646a3ec6391d5ccc8500db821be480aefd2e4ddc3de5ff99)
hardtack_library(stb 013ac3beddff3dbffafd5177e7972067cd2b5083
  HEADER stb/stb_image.h DEBIAN libstb-dev INCLUDE ..
  URL https://github.com/nothings/stb/archive/@version@.zip
  SHA256 b7f476902bbef1b30f8ecc2d9d95c459c32302c8b559d09b589b5955463b7af8)
hardtack_library(zlib 1.3.2
  HEADER zlib.h DEBIAN zlib1g-dev INCLUDE .
  URL https://github.com/madler/zlib/releases/download/v@version@/zlib-@version@.tar.gz
  SHA256 bb329a0a2cd0274d05519d61c667c062e06990d72e125ee2dfa8de64f0119d16)

if(zlib_SOURCES)
  file(GLOB zlib_files ${zlib_SOURCES}/*.c)
  list(FILTER zlib_files EXCLUDE REGEX "/gz[a-z]+\\.c$") # These need zlib's configure script.
  add_library(hardtack_zlib STATIC ${zlib_files})
  target_compile_options(hardtack_zlib PRIVATE -w)
  target_link_libraries(hardtack_libraries INTERFACE hardtack_zlib)
else()
  find_library(HARDTACK_ZLIB NAMES libz.a z REQUIRED)
  target_link_libraries(hardtack_libraries INTERFACE ${HARDTACK_ZLIB})
endif()
