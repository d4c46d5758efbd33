add_library(bench_harness STATIC harness.cu shapes.cu)
target_include_directories(bench_harness PUBLIC .)
target_link_libraries(bench_harness PUBLIC bench_common)
target_compile_options(bench_harness PUBLIC $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)

foreach(name sort sort_array sort_small)
    add_executable(bench_${name} ${name}.cu)
    target_link_libraries(bench_${name} PRIVATE bench_harness cub_sorts upsweep::upsweep)
endforeach()

add_library(cub_scans STATIC scan_peers.cu)
add_library(cub_reductions STATIC reduce_peers.cu)
target_link_libraries(cub_reductions PUBLIC bench_harness cub_scans)
add_library(cub_top_k STATIC top_k_peers.cu)
target_link_libraries(cub_top_k PUBLIC bench_harness)

add_executable(bench_scan scan.cu scan_error.cu)
target_link_libraries(bench_scan PRIVATE bench_harness cub_scans upsweep::upsweep)

add_executable(bench_scan_small scan_small.cu)
target_link_libraries(bench_scan_small PRIVATE bench_harness cub_scans upsweep::upsweep)

add_executable(bench_reduce reduce.cu)
target_link_libraries(bench_reduce PRIVATE cub_reductions upsweep::upsweep)

add_executable(bench_top_k top_k.cu)
target_link_libraries(bench_top_k PRIVATE cub_top_k upsweep::upsweep)

add_library(cub_iterator_calls OBJECT iterator_calls.cu)
target_compile_definitions(cub_iterator_calls PRIVATE WITH_CUB)
add_executable(bench_iterators iterators.cu iterator_calls.cu)
target_link_libraries(bench_iterators PRIVATE bench_harness cub_iterator_calls upsweep::upsweep)

add_executable(bench_sweep sweep/calls.cu sweep/compact.cu sweep/layout.cu sweep/main.cu
                           sweep/scan.cu sweep/sort.cu sweep/top_k.cu)
target_link_libraries(bench_sweep PRIVATE cub_reductions cub_sorts cub_top_k upsweep::upsweep)

add_executable(bench_calls calls.cu)
target_link_libraries(bench_calls PRIVATE bench_harness upsweep::upsweep)

add_executable(bench_graph graph.cu ${PROJECT_SOURCE_DIR}/examples/particles_kernels.cu
                           ${PROJECT_SOURCE_DIR}/examples/particles_step.c)
target_include_directories(bench_graph PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_compile_definitions(bench_graph PRIVATE WITH_CUDA)
target_link_libraries(bench_graph PRIVATE bench_harness cub_sorts upsweep::upsweep)
