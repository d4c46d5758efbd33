# Each file in simd/ compiles all of kernels/ for one instruction set.
set(instruction_sets simd/plain.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND instruction_sets simd/avx2.c simd/avx512.c)
    set_source_files_properties(simd/avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mbmi2")
    set_source_files_properties(simd/avx512.c PROPERTIES COMPILE_OPTIONS
        "-mavx512f;-mavx512bw;-mavx512dq;-mavx512vl;-mbmi2;-mprefer-vector-width=512")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    list(APPEND instruction_sets simd/neon.c)
endif()

upsweep_layer(cpu caches.c counts_audit.c cuts.c cuts_check.c isa.c scan.c scan_block.c scan_plan.c
              scan_prefix.c scan_schedule.c scratch.c sort.c sort_partition.c sort_scale.c
              sort_tally.c sort_tile.c team.c ${instruction_sets})
# Otherwise gcc will not vectorise a choice between floats. No result changes.
target_compile_options(upsweep_cpu_settings INTERFACE $<$<COMPILE_LANGUAGE:C>:-fno-trapping-math>)
