# libFuzzer's entries. Every build compiles them, so that they keep up with the code. Only one with
# HARDTACK_FUZZ links them, and it instruments just the layers and files that they need.
if(NOT HARDTACK_FUZZ)
  file(GLOB entries CONFIGURE_DEPENDS *.cpp)
  add_library(fuzz_entries OBJECT ${entries})
  target_link_libraries(fuzz_entries PRIVATE hardtack_support)
  target_compile_options(fuzz_entries PRIVATE -O0)
  return()
endif()

set(src ${PROJECT_SOURCE_DIR}/src)
set(runtime ${PROJECT_SOURCE_DIR}/runtime)

function(hardtack_fuzzer name)
  add_executable(fuzz_${name} ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer,address,undefined)
  target_include_directories(fuzz_${name} PRIVATE ${runtime} ${runtime}/program)
  if(harness.cpp IN_LIST ARGN)
    target_link_libraries(fuzz_${name} PRIVATE hardtack_import)
  endif()
endfunction()

hardtack_fuzzer(onnx harness.cpp onnx.cpp)
hardtack_fuzzer(paddle harness.cpp paddle.cpp)
hardtack_fuzzer(manifest harness.cpp manifest.cpp ${src}/package/manifest.cpp
                ${src}/package/accuracy_json.cpp)

set(readers cells.cpp csv.cpp exif.cpp json.cpp layout.cpp numbers.cpp table.cpp unicode.cpp wav.cpp)
list(TRANSFORM readers PREPEND ${src}/run/data/)
hardtack_fuzzer(data_files harness.cpp data_files.cpp ${readers})
hardtack_fuzzer(numpy numpy.c ${numpy_sources} ${runtime}/program/narrow.c)

# Instrumented code is slow to compile.
target_compile_options(hardtack_eval PRIVATE -O1)
foreach(layer ops import)
  target_precompile_headers(hardtack_${layer} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/precompiled.h>")
endforeach()
