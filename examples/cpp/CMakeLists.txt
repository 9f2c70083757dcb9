# Builds each example twice, against an installed kid: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(kid_examples CXX)

find_package(kid 0.1 REQUIRED)
find_package(Threads REQUIRED)

foreach(example frames service)
  add_library(${example}_code OBJECT ${example}.cpp)
  target_link_libraries(${example}_code PRIVATE kid::kid Threads::Threads)

  add_executable(${example} $<TARGET_OBJECTS:${example}_code>)
  target_link_libraries(${example} PRIVATE kid::kid Threads::Threads)

  add_executable(${example}_static $<TARGET_OBJECTS:${example}_code>)
  target_link_libraries(${example}_static PRIVATE kid::static Threads::Threads)
endforeach()
