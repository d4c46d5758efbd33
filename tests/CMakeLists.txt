# The whole library with small tiles and the sanitizers.
if(UPSWEEP_HAS_CUDA)
    set(checked_library upsweep_simulated)
else()
    get_property(checked_library GLOBAL PROPERTY UPSWEEP_LAYERS)
    list(TRANSFORM checked_library APPEND _checked)
endif()

add_subdirectory(table)
add_subdirectory(header)
add_subdirectory(docs)
add_subdirectory(fuzz)
add_subdirectory(graph)
add_subdirectory(cpp)
