# libupsweep_mpi is built if MPI is found.
if(UPSWEEP_MPI)
    find_package(MPI QUIET COMPONENTS C)
endif()
if(NOT UPSWEEP_MPI OR NOT MPI_C_FOUND)
    message(STATUS "Upsweep: without libupsweep_mpi, as no MPI is in use")
    return()
endif()
add_subdirectory(src/mpi)

# A package of its own, so that only its users need to find MPI.
if(UPSWEEP_INSTALL)
    install(FILES include/upsweep/mpi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/upsweep)
    install(TARGETS upsweep_mpi EXPORT upsweep_mpi)
    install(EXPORT upsweep_mpi NAMESPACE upsweep:: FILE targets.cmake DESTINATION ${package_dir}_mpi)
    install(FILES cmake/upsweep_mpi-config.cmake DESTINATION ${package_dir}_mpi)
    install(FILES ${PROJECT_BINARY_DIR}/upsweep-config-version.cmake DESTINATION ${package_dir}_mpi
            RENAME upsweep_mpi-config-version.cmake)
    configure_file(cmake/upsweep_mpi.pc.in upsweep_mpi.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/upsweep_mpi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

# For Open MPI: only shared memory and loopback, any number of ranks, and any user. It keeps
# memory until the process ends, which is not a leak to report.
set(mpi_test_settings
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=1
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1)

# add_mpi_test(<name> <ranks> <target> <argument>...) starts the ranks on this machine.
function(add_mpi_test name ranks target)
    add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                                  $<TARGET_FILE:${target}> ${ARGN})
    # A rank that yields to another test waits out its whole time slice, at every message.
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${mpi_test_settings}" PROCESSORS ${ranks}
                         TIMEOUT 600)
endfunction()
