# Makes the headers under <upsweep/kernels/>, from which a C++ caller's nvcc compiles a call with its
# own code. They are the kernels' own files, with includes that work wherever they are installed.

function(upsweep_copy_kernel_headers)
    set(folder ${PROJECT_BINARY_DIR}/include/upsweep/kernels)
    set(waiting ${ARGN})
    while(waiting)
        list(POP_FRONT waiting name)
        set(path ${PROJECT_SOURCE_DIR}/src/${name})
        if(name IN_LIST copied)
            continue()
        endif()
        list(APPEND copied ${name})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
        file(READ ${path} text)

        set(include_line "#include \"((algebra|cuda)/[^\"]+)\"")
        string(REGEX MATCHALL "${include_line}" included "${text}")
        list(TRANSFORM included REPLACE "${include_line}" "\\1")
        list(APPEND waiting ${included})

        string(REGEX MATCHALL "(#define )?[A-Za-z0-9_]+" words "${text}")
        list(FILTER words INCLUDE REGEX "^#define |^[A-Z][A-Z0-9_]+$")
        list(APPEND names ${words})

        string(REGEX REPLACE "${include_line}" "#include <upsweep/kernels/\\1>" text "${text}")
        file(CONFIGURE OUTPUT ${folder}/${name} CONTENT "#pragma GCC system_header\n@text@" @ONLY)
    endwhile()

    # No macro of the kernels' may reach the caller, and none of the caller's may change a name in
    # the kernels. So three more headers save, clear and restore all such names.
    list(TRANSFORM names REPLACE "^#define " "")
    list(REMOVE_DUPLICATES names)
    list(FILTER names EXCLUDE REGEX "^(USW_.*|NULL|NAN|INFINITY|(U?INT[0-9]*|FLT|DBL)_(MAX|MIN|C))$")
    set(save "#pragma push_macro(\"\\0\")\n")
    set(clear "#undef \\0\n")
    set(restore "#pragma pop_macro(\"\\0\")\n")
    foreach(step save clear restore)
        list(TRANSFORM names REPLACE ".+" "${${step}}" OUTPUT_VARIABLE lines)
        list(JOIN lines "" text)
        file(CONFIGURE OUTPUT ${folder}/${step}_macros.h CONTENT "@text@" @ONLY)
    endforeach()
endfunction()

upsweep_copy_kernel_headers(cuda/scan/scan.cu cuda/reduce/direct.h cuda/reduce/runs.h
                            cuda/compact/compact.cu)
