cmake_minimum_required(VERSION 3.22)

set(version_file ${CMAKE_CURRENT_SOURCE_DIR}/python/hardtack/__init__.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_file})
file(STRINGS ${version_file} version_line REGEX "^__version__ = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" hardtack_version "${version_line}")
project(hardtack VERSION ${hardtack_version} LANGUAGES C CXX)

option(HARDTACK_TESTS "Build the unit tests and the kernels' benchmark" ON)
option(HARDTACK_WERROR "Treat warnings as errors" ON)
option(HARDTACK_FUZZ "Instrument everything for libFuzzer, which needs Clang" OFF)

# Under pip. A wheel can also be packed from a folder that is built already.
if(SKBUILD)
  include(cmake/wheel.cmake)
  if(HARDTACK_BUILT)
    hardtack_wheel(${HARDTACK_BUILT})
    return()
  endif()
  hardtack_wheel(${PROJECT_BINARY_DIR})
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Contraction is off so that folded constants are the same bytes on every host.
add_compile_options(-Wall -Wextra $<$<BOOL:${HARDTACK_WERROR}>:-Werror>
                    -Wno-missing-field-initializers -ffp-contract=off)
if(HARDTACK_FUZZ)
  add_compile_options(-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
                      -fno-sanitize=vptr,function)
endif()

find_package(Threads REQUIRED)
include(cmake/libraries.cmake)
include(cmake/server_libraries.cmake)
include(cmake/layers.cmake)
include(cmake/embed_runtime.cmake)

# In order: a layer includes only itself and the layers above it.
hardtack_layer(support hardtack_libraries Threads::Threads)
hardtack_layer(ir)
hardtack_layer(eval)
hardtack_layer(ops)
hardtack_layer(import)
hardtack_layer(target)
hardtack_layer(passes)
hardtack_layer(kernel)
hardtack_layer(plan)
hardtack_layer(backend)
hardtack_layer(toolchain)
hardtack_layer(package)
hardtack_layer(driver)
hardtack_layer(run)
hardtack_layer(deploy)
hardtack_layer(cli)

hardtack_embed_runtime(hardtack_support ${server_libraries}
                       licences/hardtack.txt=${PROJECT_SOURCE_DIR}/LICENSE)
# The compiler hashes a model with the code by which the drop-in ONNX Runtime recognises it. Models
# are large, so that is optimised even in a debugging build.
target_sources(hardtack_support PRIVATE runtime/common/sha256.c)
set_source_files_properties(runtime/common/sha256.c PROPERTIES COMPILE_OPTIONS -O2)
# The compiler and the executables that it builds have one table of the narrow types.
target_sources(hardtack_ir PRIVATE runtime/program/narrow.c)
set_source_files_properties(runtime/program/narrow.c PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/runtime)
# The command reads and writes NumPy's files with the same code as the executables that it builds.
set(numpy_sources array.c crc32.c failure.c inflate.c npy.c npz_read.c npz_write.c)
list(TRANSFORM numpy_sources PREPEND ${PROJECT_SOURCE_DIR}/runtime/program/)
target_sources(hardtack_run PRIVATE ${numpy_sources})
target_include_directories(hardtack_run PUBLIC runtime)
# It asks NVIDIA's driver, where there is one, for the GPU.
target_link_libraries(hardtack_run PUBLIC ${CMAKE_DL_LIBS})
target_compile_definitions(hardtack_support PUBLIC HARDTACK_VERSION="${PROJECT_VERSION}")
# The evaluator runs whole models, so it is optimised in every kind of build.
target_compile_options(hardtack_eval PRIVATE -O3)
# So is the meter, which follows every instruction that a model runs on Solana.
set_source_files_properties(src/toolchain/sbpf/meter/meter.cpp src/toolchain/sbpf/meter/memory.cpp
                            PROPERTIES COMPILE_OPTIONS -O2)
# So is the hash, through which every byte of every build passes.
set_source_files_properties(src/support/sha256.cpp PROPERTIES COMPILE_OPTIONS -O2)
# So is calibration, which goes over every weight, and every value of every sample.
set_source_files_properties(src/passes/quantize/weights.cpp src/passes/quantize/ranges.cpp
                            src/run/calibrate/distance.cpp PROPERTIES COMPILE_OPTIONS -O2)

add_executable(hardtack src/cli/main.cpp)
target_link_libraries(hardtack PRIVATE hardtack_cli)
# The command needs only the C library and its unwinder, wherever it is copied to. The unused parts
# of libstdc++ are dropped because they ask for a newer glibc than the rest.
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ HARDTACK_HAS_STATIC_LIBSTDCXX)
if(HARDTACK_HAS_STATIC_LIBSTDCXX)
  target_link_options(hardtack PRIVATE -static-libstdc++ LINKER:--gc-sections)
endif()
# A script, since a wheel cannot hold a link.
configure_file(src/cli/glow/model-compiler model-compiler COPYONLY)
include(cmake/package.cmake)
include(cmake/python.cmake)

if(HARDTACK_TESTS)
  add_subdirectory(bench/kernels)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
