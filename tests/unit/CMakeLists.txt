# One test program for each layer that has a folder here.
find_package(GTest REQUIRED)

get_property(layers GLOBAL PROPERTY HARDTACK_LAYERS)
foreach(layer IN LISTS layers)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(sources)
    add_executable(${layer}_test ${sources})
    target_link_libraries(${layer}_test PRIVATE hardtack_${layer} GTest::gtest_main)
    # Optimising test bodies costs more time than it saves.
    target_compile_options(${layer}_test PRIVATE -O0)
    if(NOT layer STREQUAL "backend")
      add_test(NAME ${layer} COMMAND ${layer}_test)
    endif()
  endif()
endforeach()

# It compiles the heavy kernels for every instruction set, so its tests are dealt out to run at once.
foreach(shard RANGE 3)
  add_test(NAME backend_${shard} COMMAND backend_test)
  set_tests_properties(backend_${shard} PROPERTIES
    LABELS slow ENVIRONMENT "GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${shard}")
endforeach()
