# Builds the lines of src/cuda/kernels.cmake, and embeds the results and the sources.

set(UPSWEEP_KERNELS "." CACHE STRING
    "A regular expression for the table's lines to build in; NVRTC compiles the rest on first use")
set(UPSWEEP_TUNING "" CACHE STRING "Definitions for the kernels and their host code: A=1;B=2")
set(UPSWEEP_NVCC_FLAGS "" CACHE STRING "Further options for nvcc, such as -lineinfo")

# The host compiler defines _GNU_SOURCE for C++, under which recent glibc declares rsqrt in a way
# that conflicts with CUDA's own declaration.
set(UPSWEEP_NVCC ${CUDAToolkit_NVCC_EXECUTABLE} -U_GNU_SOURCE -D_DEFAULT_SOURCE
    CACHE INTERNAL "The command that compiles a kernel")

# upsweep_for_each_kernel(<function>) calls function(<name> <source> <definition>...) for each line,
# and sets `images` to the pairs of a line and the `image` that the function set for it.
function(upsweep_for_each_kernel build)
    macro(upsweep_kernel source)
        string(JOIN " " line ${source} ${ARGN})
        if(line MATCHES "${UPSWEEP_KERNELS}")
            string(MAKE_C_IDENTIFIER "${line}" name)
            cmake_language(CALL ${build} ${name} ${PROJECT_SOURCE_DIR}/src/cuda/${source}
                           ${ARGN})
            list(APPEND images "${line}" ${image})
        endif()
    endmacro()
    set(images "")
    include(${PROJECT_SOURCE_DIR}/src/cuda/kernels.cmake)
    set(images "${images}" PARENT_SCOPE)
endfunction()

function(upsweep_build_fatbin name source)
    set(targets "")
    # The driver compiles the oldest chip's PTX for any that has no image, such as Jetson's.
    list(GET UPSWEEP_CUDA_ARCHITECTURES 0 oldest)
    foreach(chip IN LISTS UPSWEEP_CUDA_ARCHITECTURES)
        string(REGEX MATCH "^[0-9]+" number ${chip})
        if(NOT chip MATCHES "-virtual$")
            list(APPEND targets -gencode=arch=compute_${number},code=sm_${number})
        endif()
        if(chip MATCHES "-virtual$" OR chip STREQUAL oldest)
            list(APPEND targets -gencode=arch=compute_${number},code=compute_${number})
        endif()
    endforeach()
    set(definitions ${ARGN} ${UPSWEEP_TUNING})
    list(TRANSFORM definitions PREPEND -D)
    separate_arguments(flags NATIVE_COMMAND "${UPSWEEP_NVCC_FLAGS}")
    set(image ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
    # A fused multiply-add would make a float's bits depend on the compiler's choices.
    add_custom_command(OUTPUT ${image}
        COMMAND ${UPSWEEP_NVCC} --fatbin --std=c++17 --fmad=false ${targets}
                --compress-mode=size -Xfatbin=-compress-all ${flags} ${definitions}
                -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/include
                -MD -MF ${image}.d -o ${image} ${source}
        DEPENDS ${source} DEPFILE ${image}.d COMMENT "Building kernel ${name}" VERBATIM)
    set(image ${image} PARENT_SCOPE)
endfunction()

# Appends the definition of an embedded_file list to `text`, and its paths to `files`.
function(upsweep_embed_list list)
    set(entries "")
    while(ARGN)
        list(POP_FRONT ARGN name path)
        list(LENGTH files number)
        list(APPEND files ${path})
        string(APPEND text "EMBED(embedded_${number}, \"${path}\");\n")
        string(APPEND entries "    {\"${name}\", embedded_${number}},\n")
    endwhile()
    set(text "${text}const embedded_file ${list}[] = {\n${entries}    {0, 0}};\n" PARENT_SCOPE)
    set(files "${files}" PARENT_SCOPE)
endfunction()

# Adds to `target` what src/cuda/jit/embedded.h declares. The rest are the definitions that NVRTC gets.
function(upsweep_embed_kernels target images)
    set(root ${PROJECT_SOURCE_DIR})
    file(GLOB_RECURSE paths CONFIGURE_DEPENDS ${root}/src/algebra/*.h ${root}/src/cuda/*.h
         ${root}/src/cuda/*.cu)
    list(FILTER paths EXCLUDE REGEX "/src/cuda/(runtime|jit)/[^/]*$")
    set(sources "")
    foreach(name upsweep/math.h upsweep/types.h)
        list(APPEND sources ${name} ${root}/include/${name})
    endforeach()
    foreach(path IN LISTS paths)
        file(RELATIVE_PATH name ${root}/src ${path})
        list(APPEND sources ${name} ${path})
    endforeach()

    set(text "#include \"cuda/jit/embedded.h\"\n")
    set(files "")
    upsweep_embed_list(built_in_images ${images})
    upsweep_embed_list(kernel_sources ${sources})
    set(options ${ARGN} ${UPSWEEP_TUNING})
    list(TRANSFORM options REPLACE ".+" "\"-D\\0\", ")
    string(JOIN "" options ${options})
    string(APPEND text "const char *const kernel_options[] = {${options}0};\n")

    set(generated ${CMAKE_CURRENT_BINARY_DIR}/embedded.c)
    file(CONFIGURE OUTPUT ${generated} CONTENT "@text@" @ONLY)
    set_source_files_properties(${generated} PROPERTIES OBJECT_DEPENDS "${files}")
    target_sources(${target} PRIVATE ${generated})
endfunction()
