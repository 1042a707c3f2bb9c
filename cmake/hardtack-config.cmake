# What find_package(hardtack) reads.
include("${CMAKE_CURRENT_LIST_DIR}/hardtack_add_model.cmake")
if(NOT HARDTACK_EXECUTABLE)
  set(hardtack_FOUND FALSE)
  set(hardtack_NOT_FOUND_MESSAGE
      "The hardtack command is missing. Put it on PATH, or set HARDTACK_EXECUTABLE.")
endif()
