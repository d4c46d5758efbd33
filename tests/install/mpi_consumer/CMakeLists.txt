cmake_minimum_required(VERSION 3.21)
project(mpi_consumer C CXX)

find_package(upsweep_mpi 0.1 REQUIRED)
configure_file(main.c main.cpp COPYONLY)
add_executable(with_mpi ${CMAKE_CURRENT_BINARY_DIR}/main.cpp)
target_link_libraries(with_mpi PRIVATE upsweep::mpi)
