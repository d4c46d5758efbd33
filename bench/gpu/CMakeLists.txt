add_library(bench_harness STATIC harness.cu shapes.cu)
target_include_directories(bench_harness PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_compile_options(bench_harness PUBLIC $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
