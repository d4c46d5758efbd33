# <upsweep.hpp> needs the CUDA runtime's headers, and neither nvcc nor the runtime itself.
if(NOT UPSWEEP_HAS_CUDA OR NOT CMAKE_CXX_COMPILER)
    return()
endif()
enable_language(CXX)

add_library(cpp_machine STATIC ../reference/items.c ../table/machine.c)
set_target_properties(cpp_machine PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(cpp_machine PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_include_directories(cpp_machine SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cpp_machine PRIVATE upsweep_internal)

# One object serves the simulator and the product. Optimizing it would only slow the build.
foreach(test program extras)
    add_library(cpp_${test}_object OBJECT ${test}.cpp)
    target_compile_options(cpp_${test}_object PRIVATE -O0 -Wpedantic)
    target_link_libraries(cpp_${test}_object PUBLIC cpp_machine)
    add_executable(cpp_${test} $<TARGET_OBJECTS:cpp_${test}_object>)
    target_link_libraries(cpp_${test} PRIVATE cpp_machine upsweep::upsweep)
    add_executable(cpp_${test}_checked $<TARGET_OBJECTS:cpp_${test}_object>)
    target_link_libraries(cpp_${test}_checked PRIVATE cpp_machine upsweep_simulated)
    add_test(NAME cpp_${test}_cpu COMMAND cpp_${test} cpu)
    add_test(NAME cpp_${test}_simulator COMMAND cpp_${test}_checked sim)
    add_test(NAME cpp_${test}_gpu COMMAND cpp_${test} gpu)
    set_tests_properties(cpp_${test}_gpu PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)
endforeach()

set(includes ${PROJECT_SOURCE_DIR}/include ${CUDAToolkit_INCLUDE_DIRS})
list(TRANSFORM includes PREPEND -I)
set(compile ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only ${includes})
set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME cpp_names COMMAND ${compile} ${here}/names.cpp)
add_test(NAME cpp_names_nvcc COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -x cu -c
                                     -I${PROJECT_SOURCE_DIR}/include ${here}/names.cpp)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS refused.cpp)
file(STRINGS refused.cpp cases REGEX "if defined")
foreach(case IN LISTS cases)
    string(REGEX MATCH "defined\\((.*)\\) +/\\* (.*) \\*/" case "${case}")
    set(test cpp_refuses_${CMAKE_MATCH_1})
    add_test(NAME ${test} COMMAND ${compile} -D${CMAKE_MATCH_1} ${here}/refused.cpp)
    set_tests_properties(${test} PROPERTIES
                         PASS_REGULAR_EXPRESSION "static.assert[^\n]*${CMAKE_MATCH_2}")
endforeach()
