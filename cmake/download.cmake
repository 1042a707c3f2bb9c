# Downloads pinned archives. docs/installing.md describes the settings.

# _hardtack_setting(NAME DEFAULT HELP) is a cache variable whose first value may come from the
# environment, which is the easiest way through pip.
function(_hardtack_setting name default help)
  if(NOT "$ENV{${name}}" STREQUAL "")
    set(default "$ENV{${name}}")
  endif()
  set(${name} "${default}" CACHE STRING "${help}")
endfunction()

_hardtack_setting(HARDTACK_FETCH missing "Which libraries to download: missing, all or none")
_hardtack_setting(HARDTACK_MIRROR "" "A URL or a folder that holds the libraries' archives")
if(NOT HARDTACK_FETCH MATCHES "^(missing|all|none)$")
  message(FATAL_ERROR "HARDTACK_FETCH is '${HARDTACK_FETCH}'. It must be missing, all or none.")
endif()

# Sets `problem` to what went wrong, or to nothing.
function(_hardtack_download url file problem)
  # curl reads this one variable in lower case only.
  if("$ENV{http_proxy}" STREQUAL "" AND NOT "$ENV{HTTP_PROXY}" STREQUAL "")
    set(ENV{http_proxy} "$ENV{HTTP_PROXY}")
  endif()
  file(DOWNLOAD "${url}" "${file}" STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 60)
  list(POP_FRONT status code)
  if(code EQUAL 0)
    set(status "")
  endif()
  string(REPLACE "\"" "" status "${status}")
  set(${problem} "${status}" PARENT_SCOPE)
endfunction()

# hardtack_fetch(ARCHIVE URL SHA256 FOLDER PROBLEM) makes FOLDER the top folder of the archive, which
# a mirror holds under the name ARCHIVE. It sets PROBLEM to a sentence if it cannot.
function(hardtack_fetch archive url sha256 folder problem)
  set(${problem} "" PARENT_SCOPE)
  set(stamp "${folder}/.unpacked-${sha256}")
  if(EXISTS "${stamp}")
    return()
  endif()

  set(scratch "${folder}.download")
  set(file "${scratch}/${archive}")
  file(REMOVE_RECURSE "${folder}" "${scratch}")
  if(HARDTACK_MIRROR)
    string(REGEX REPLACE "/+$" "" url "${HARDTACK_MIRROR}")
    string(APPEND url "/${archive}")
  endif()
  string(REGEX REPLACE "://[^/]*@" "://" shown "${url}") # A mirror's password stays out of logs.

  set(reason "")
  if(url MATCHES "^[a-z]+://")
    message(STATUS "Downloading ${shown}")
    _hardtack_download("${url}" "${file}" reason)
  elseif(IS_ABSOLUTE "${url}" AND EXISTS "${url}")
    set(file "${url}")
  else()
    set(reason "there is no such file, or its path is not absolute")
  endif()
  if(NOT reason)
    file(SHA256 "${file}" found)
    if(NOT found STREQUAL sha256)
      set(reason "its SHA-256 is ${found}, not ${sha256}")
    endif()
  endif()

  if(reason)
    set(${problem} "Cannot get ${shown}: ${reason}." PARENT_SCOPE)
  else()
    file(ARCHIVE_EXTRACT INPUT "${file}" DESTINATION "${scratch}/unpacked")
    file(GLOB top RELATIVE "${scratch}/unpacked" "${scratch}/unpacked/*")
    file(RENAME "${scratch}/unpacked/${top}" "${folder}")
    file(TOUCH "${stamp}")
  endif()
  file(REMOVE_RECURSE "${scratch}")
endfunction()
