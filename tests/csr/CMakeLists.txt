if(IS_DIRECTORY "${UPSWEEP_MATRICES}")
    file(GLOB matrices ${UPSWEEP_MATRICES}/*.mtx)
endif()
add_test(NAME csr COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/csr_test.sh $<TARGET_FILE:csr> ${matrices})

# Only clang can link this; see `make fuzz`.
add_executable(fuzz_reader EXCLUDE_FROM_ALL fuzz_reader.c ../../examples/matrix_market.c)
target_include_directories(fuzz_reader PRIVATE ../../examples)
target_link_libraries(fuzz_reader PRIVATE upsweep_sanitizers)
if(CMAKE_C_COMPILER_ID STREQUAL Clang)
    target_compile_options(fuzz_reader PRIVATE -fsanitize=fuzzer)
    target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)
endif()
