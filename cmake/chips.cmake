# Chooses the chips that kernels are built for.
#
# Each image adds about 5 MB to the library, so there are four: PTX that any chip can run, code for
# Ampere and Ada, code for Hopper, and one for later chips. That is code for this machine's GPU if it
# is a Blackwell, and otherwise PTX, which their driver compiles at a kernel's first use.
if(NOT DEFINED UPSWEEP_CUDA_ARCHITECTURES)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE capabilities ERROR_QUIET)
    set(later_chips 100-virtual)
    if(capabilities MATCHES "(1[02])\\.")
        set(later_chips ${CMAKE_MATCH_1}0)
    endif()
    set(UPSWEEP_CUDA_ARCHITECTURES 80 90 ${later_chips} CACHE STRING
        "Chips to build kernels for, oldest first; the first also gets PTX, and N-virtual only that")
endif()
