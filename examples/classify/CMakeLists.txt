cmake_minimum_required(VERSION 3.20)
project(classify C)

set(MODEL ${PROJECT_SOURCE_DIR}/resnet18.onnx CACHE FILEPATH "An ImageNet classifier")

find_package(hardtack REQUIRED)
# stb_image is one header, so this machine's copy also serves a cross build.
find_path(STB_FOLDER stb_image.h PATHS /usr/include PATH_SUFFIXES stb REQUIRED NO_CMAKE_FIND_ROOT_PATH)

add_executable(classify classify.c)
target_include_directories(classify SYSTEM PRIVATE ${STB_FOLDER})
target_link_libraries(classify PRIVATE m)

# ImageNet's mean and deviation, for pixels that run to 255.
hardtack_add_model(classify ${MODEL} NAME classifier THREADS
  --pixels image=u8:hwc:rgb --resize crop
  --mean 123.675,116.28,103.53 --scale 1/58.395,1/57.12,1/57.375)
