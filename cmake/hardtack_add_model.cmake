# hardtack_add_model(<target> <model> [NAME <name>] [TARGET <machine>] [THREADS] [<option>...])
#
# Compiles a model into a static library and a header, <name>.h. If <target> exists, it gains the
# model; otherwise it becomes a library to link to. See docs/cmake.md.
if(CMAKE_VERSION VERSION_LESS 3.20)
  message(FATAL_ERROR "hardtack_add_model needs CMake 3.20 or later")
endif()
cmake_policy(VERSION 3.20)

# This file may be in a build folder of hardtack, in an installation, or in a checkout.
find_program(HARDTACK_EXECUTABLE hardtack
             HINTS "${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_CURRENT_LIST_DIR}/../../../bin"
                   "${CMAKE_CURRENT_LIST_DIR}/../build"
             DOC "The hardtack command" NO_CMAKE_FIND_ROOT_PATH)

# "arm" says nothing of the version, but the compiler knows what it builds for.
function(_hardtack_arm_machine result)
  include(CheckSourceCompiles)
  set(language CXX)
  if(CMAKE_C_COMPILER_LOADED)
    set(language C)
  endif()
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  check_source_compiles(${language} "char version[__ARM_ARCH >= 7 ? 1 : -1];" HARDTACK_HAS_ARMV7)
  if(HARDTACK_HAS_ARMV7)
    set(${result} linux-armv7 PARENT_SCOPE)
  else()
    set(${result} linux-armv6 PARENT_SCOPE)
  endif()
endfunction()

function(_hardtack_default_machine result)
  string(TOLOWER "${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR}" system)
  if(HARDTACK_TARGET)
    set(machine "${HARDTACK_TARGET}")
  elseif(NOT CMAKE_CROSSCOMPILING)
    set(machine host)
  elseif(system MATCHES "^linux (x86_64|amd64)$")
    set(machine linux-x86_64)
  elseif(system MATCHES "^linux (aarch64|arm64|armv8)" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    set(machine linux-aarch64)
  elseif(system MATCHES "^linux (armv[67])")
    set(machine linux-${CMAKE_MATCH_1})
  elseif(system MATCHES "^linux (arm|aarch64)")
    _hardtack_arm_machine(machine)
  elseif(system MATCHES "^linux riscv64$")
    set(machine linux-riscv64)
  elseif(system MATCHES "^generic (cortex-m[47])")
    set(machine ${CMAKE_MATCH_1})
  elseif(system MATCHES "^wasi ")
    set(machine wasm)
  else()
    message(FATAL_ERROR
            "hardtack_add_model: no target is known for ${CMAKE_SYSTEM_NAME} on "
            "'${CMAKE_SYSTEM_PROCESSOR}'. Give TARGET, or set HARDTACK_TARGET, to one of those that "
            "`hardtack targets` lists.")
  endif()
  set(${result} "${machine}" PARENT_SCOPE)
endfunction()

# As the command names a model. It refuses a keyword of C, and says what to call it instead.
function(_hardtack_default_name model result)
  # A Paddle model whose files have the usual names is called after its folder.
  string(REGEX REPLACE "/(inference|model)(\\.(pdmodel|json|pdiparams))?$|/$" "" folder "${model}")
  if(IS_DIRECTORY "${folder}")
    cmake_path(GET folder FILENAME name)
  else()
    cmake_path(GET model STEM LAST_ONLY name)
  endif()
  string(REGEX MATCHALL "[A-Za-z0-9]+" words "${name}")
  string(JOIN _ name ${words})
  if(name MATCHES "^([0-9]|ht_|hardtack_|main$)")
    string(PREPEND name m_)
  endif()
  set(${result} "${name}" PARENT_SCOPE)
endfunction()

# The files in options such as --fix table=table.npy.
function(_hardtack_files_in options result)
  set(files)
  foreach(option IN LISTS options)
    if(option MATCHES "=(.+)$")
      cmake_path(ABSOLUTE_PATH CMAKE_MATCH_1 OUTPUT_VARIABLE file)
      if(EXISTS "${file}" AND NOT IS_DIRECTORY "${file}")
        list(APPEND files "${file}")
      endif()
    endif()
  endforeach()
  set(${result} "${files}" PARENT_SCOPE)
endfunction()

# target_link_libraries() would clash with the signature that the project uses for this target.
function(_hardtack_link target library)
  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL "INTERFACE_LIBRARY")
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
  endif()
  if(NOT type STREQUAL "EXECUTABLE")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${library})
  endif()
endfunction()

# One pool serves every model, so its source is taken from the first that asks for it.
function(_hardtack_add_pool library folder)
  if(NOT TARGET hardtack_pool)
    if(NOT CMAKE_C_COMPILER_LOADED)
      message(FATAL_ERROR "hardtack_add_model: THREADS needs C among the project's languages")
    endif()
    set(source "${folder}/hardtack/hardtack_pool.c")
    add_library(hardtack_pool STATIC "${source}")
    add_dependencies(hardtack_pool ${library}_build)
    set_target_properties(hardtack_pool PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_link_libraries(hardtack_pool PUBLIC -pthread)
  endif()
  target_link_libraries(${library} INTERFACE hardtack_pool)
endfunction()

function(hardtack_add_model target model)
  cmake_parse_arguments(PARSE_ARGV 2 arg THREADS "NAME;TARGET" OPTIONS)
  set(options ${arg_UNPARSED_ARGUMENTS} ${arg_OPTIONS})
  if(arg_KEYWORDS_MISSING_VALUES MATCHES "NAME|TARGET")
    message(FATAL_ERROR "hardtack_add_model: ${CMAKE_MATCH_0} needs a value")
  endif()
  if(";${options};" MATCHES ";(--name|-t|--target|-o|--output)[;=]")
    message(FATAL_ERROR "hardtack_add_model sets ${CMAKE_MATCH_1} itself: use NAME and TARGET")
  endif()
  if(NOT HARDTACK_EXECUTABLE)
    message(FATAL_ERROR "hardtack_add_model: put hardtack on PATH, or set HARDTACK_EXECUTABLE")
  endif()

  cmake_path(ABSOLUTE_PATH model NORMALIZE)
  set(name "${arg_NAME}")
  if(name STREQUAL "")
    _hardtack_default_name("${model}" name)
  endif()
  if(NOT name MATCHES "^[A-Za-z][A-Za-z0-9_]*$")
    message(FATAL_ERROR "hardtack_add_model: give ${model} a NAME that is a C identifier")
  endif()
  set(machine "${arg_TARGET}")
  if(machine STREQUAL "")
    _hardtack_default_machine(machine)
  endif()
  if(NOT machine MATCHES "^[a-z0-9_-]+$")
    message(FATAL_ERROR "hardtack_add_model: '${machine}' is not a name from `hardtack targets`")
  endif()

  set(runtime)
  if(machine MATCHES "^(cuda|jetson-.*)$")
    if(arg_THREADS)
      message(FATAL_ERROR "hardtack_add_model: a model on a GPU has no use for THREADS")
    endif()
    # The model is compiled by the toolkit whose runtime it is linked with.
    find_package(CUDAToolkit REQUIRED)
    set(runtime CUDA::cudart_static stdc++)
    if(";${options};" MATCHES ";--cuda[;=]")
      message(FATAL_ERROR "hardtack_add_model sets --cuda itself: use CUDAToolkit_ROOT")
    elseif(NOT ";${options};" MATCHES ";--cc[;=]")
      list(APPEND options --cuda "${CUDAToolkit_BIN_DIR}/..")
    endif()
  endif()

  set(library ${target})
  if(TARGET ${target})
    set(library ${target}_${name})
    get_target_property(first ${target} INTERFACE_HARDTACK_MODEL_${name})
    if(first OR TARGET ${library})
      message(FATAL_ERROR "hardtack_add_model: ${target} has a model called ${name} already. "
                          "Give this one another NAME.")
    endif()
  endif()

  set(output "${CMAKE_CURRENT_BINARY_DIR}/${library}.hardtack")
  set(folder "${output}/${machine}")
  _hardtack_files_in("${options}" option_files)
  # The folder or the prefix of a Paddle model is no file to wait for.
  set(model_file "${model}")
  if(IS_DIRECTORY "${model}" OR EXISTS "${model}.pdiparams")
    set(model_file)
  endif()
  set(pool_files)
  if(arg_THREADS)
    set(pool_files "${folder}/hardtack/hardtack_pool.c" "${folder}/hardtack/hardtack_pool.h")
  endif()
  # The depfile names the model's external data. Its rule is for the manifest, which comes first.
  add_custom_command(
    OUTPUT "${folder}/manifest.json" "${folder}/lib${name}.a" "${folder}/${name}.h"
    BYPRODUCTS ${pool_files}
    COMMAND "${HARDTACK_EXECUTABLE}" build "${name}=${model}" -t ${machine} --emit static
            -o "${output}" --depfile "${output}/model.d" ${options}
    DEPENDS ${model_file} "${HARDTACK_EXECUTABLE}" ${option_files}
    DEPFILE "${output}/model.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling the model ${name} for ${machine}"
    VERBATIM)
  add_custom_target(${library}_build DEPENDS "${folder}/manifest.json")

  # A source makes it a target that can be built by name.
  add_library(${library} INTERFACE "${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
  add_dependencies(${library} ${library}_build)
  target_include_directories(${library} INTERFACE "${folder}")
  target_link_libraries(${library} INTERFACE "${folder}/lib${name}.a" ${runtime})
  # Of two archives with the same functions, a linker would take the first and say nothing.
  set_target_properties(${library} PROPERTIES COMPATIBLE_INTERFACE_STRING HARDTACK_MODEL_${name}
                                              INTERFACE_HARDTACK_MODEL_${name} ${library})
  if(arg_THREADS)
    _hardtack_add_pool(${library} "${folder}")
  endif()
  if(NOT library STREQUAL target)
    _hardtack_link(${target} ${library})
  endif()
endfunction()
