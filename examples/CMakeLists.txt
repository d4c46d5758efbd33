add_library(example_queue STATIC queue.c)
target_link_libraries(example_queue PUBLIC upsweep::upsweep m)
if(UPSWEEP_HAS_CUDA)
    target_compile_definitions(example_queue PRIVATE WITH_CUDA)
    target_link_libraries(example_queue PRIVATE CUDA::cudart_static)
endif()

# Each checks its own result, and so is a test too.
foreach(example csr graphblas_cumsum recurrence running_totals top_p)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE example_queue)
    add_test(NAME example_${example} COMMAND ${example})
endforeach()
target_sources(csr PRIVATE matrix_market.c)
