cmake_minimum_required(VERSION 3.21)
project(cpp_consumer CXX)
set(CMAKE_CXX_STANDARD 17)
add_executable(app main.cpp)

# The test appends the block of docs/building.md that finds and links the library.
