add_executable(cpu_test cpu_test.c floats.c shapes.c sorts.c)
target_include_directories(cpu_test PRIVATE ..)
target_link_libraries(cpu_test PRIVATE upsweep::upsweep upsweep_internal)

foreach(case inside_region inside_nested_region many_callers more_threads_than_cores forked_child
             out_of_memory same_bits float_modes accuracy nested_ties crowded_reals
             flooded_keys many_ranges initial_value_comes_last stale_scratch text_only
             column_bands narrow_columns unknown_instruction_set)
    add_test(NAME cpu_${case} COMMAND cpu_test ${case})
    # A stall is a failure.
    set_tests_properties(cpu_${case} PROPERTIES TIMEOUT 120)
endforeach()
