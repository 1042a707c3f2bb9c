# The target hardtack_python leaves an importable package at python/hardtack in the build folder.
set(python_package ${PROJECT_BINARY_DIR}/python/hardtack)

set(call_sources array.c describe.c failure.c growing.c hardtack_pool.c narrow.c packing.c pages.c
                 session.c)
list(TRANSFORM call_sources PREPEND runtime/program/)
add_library(hardtack_call MODULE runtime/python/call.c runtime/common/threading.c ${call_sources})
target_include_directories(hardtack_call PRIVATE runtime runtime/program runtime/common)
target_compile_options(hardtack_call PRIVATE -O2 -fvisibility=hidden)
target_link_libraries(hardtack_call PRIVATE Threads::Threads)
set_target_properties(hardtack_call PROPERTIES
  PREFIX "" OUTPUT_NAME _call LIBRARY_OUTPUT_DIRECTORY ${python_package}/_runtime)

# Links to the sources, so that an edit needs no build.
function(stage_python from to)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${from} ${from}/*.py ${from}/*.typed)
  foreach(name IN LISTS names)
    get_filename_component(folder ${to}/${name} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${from}/${name} ${to}/${name} SYMBOLIC)
  endforeach()
endfunction()
file(GLOB_RECURSE old_links ${python_package}/*.py)
file(REMOVE ${old_links} ${python_package}/bin/hardtack)
stage_python(${PROJECT_SOURCE_DIR}/python/hardtack ${python_package})
stage_python(${PROJECT_SOURCE_DIR}/runtime/python ${python_package}/_runtime)
stage_python(${PROJECT_SOURCE_DIR}/runtime/solana/host ${python_package}/solana)
file(MAKE_DIRECTORY ${python_package}/bin)
file(CREATE_LINK ../../../hardtack ${python_package}/bin/hardtack SYMBOLIC)

add_custom_target(hardtack_python ALL DEPENDS hardtack_call)
# The command converts .pt2 files with that package.
add_dependencies(hardtack hardtack_python)
