add_executable(bench_growth growth.cpp)
# Cases name only the fields that matter to them.
target_compile_options(bench_growth PRIVATE -Wno-missing-field-initializers)
target_link_libraries(bench_growth PRIVATE bench_common upsweep::upsweep)
if(UPSWEEP_HAS_CUDA)
    target_compile_definitions(bench_growth PRIVATE WITH_CUDA)
    target_link_libraries(bench_growth PRIVATE CUDA::cudart_static)
endif()
