cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(UPSWEEP_SOURCE)
    add_subdirectory(${UPSWEEP_SOURCE} upsweep)
else()
    find_package(upsweep 0.1 REQUIRED)
endif()

add_executable(with_shared main.c)
target_link_libraries(with_shared PRIVATE upsweep::upsweep)
add_executable(with_static main.c)
target_link_libraries(with_static PRIVATE upsweep::static)
