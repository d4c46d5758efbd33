# The kernels that are built into the library: a source, then its definitions in the recipe's order.
upsweep_kernel(segments.cu)
upsweep_kernel(sort_plan.cu)
upsweep_kernel(sort.cu KEY_BITS=32)
upsweep_kernel(sort.cu KEY_BITS=64)
