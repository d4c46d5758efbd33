add_executable(bench_mpi bench.c)
target_link_libraries(bench_mpi PRIVATE upsweep::mpi)
