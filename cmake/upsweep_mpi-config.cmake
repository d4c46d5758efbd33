include(CMakeFindDependencyMacro)
find_dependency(upsweep HINTS ${CMAKE_CURRENT_LIST_DIR}/../upsweep)
find_dependency(MPI COMPONENTS C)
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)
