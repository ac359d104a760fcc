# How dorsal's own programs, tests and benchmarks are built. None of this reaches a consumer.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# Imported headers count as system headers, which would hide warnings in our own.
set_target_properties(dorsal::dorsal PROPERTIES SYSTEM OFF)

# Further arguments are the libraries to link.
function(dorsal_configure name)
  target_link_libraries(${name} PRIVATE dorsal::dorsal ${ARGN})
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>"
                                         "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
                                           COMPILE_WARNING_AS_ERROR ${DORSAL_WARNINGS_AS_ERRORS})
endfunction()

function(dorsal_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${program_SOURCES})
  dorsal_configure(${name} ${program_LIBRARIES})
endfunction()

# The CPU kernels, compiled once for every target that links this.
add_library(dorsal_kernels STATIC include/dorsal/cpu/precompiled.cpp)
dorsal_configure(dorsal_kernels)
target_compile_definitions(dorsal_kernels INTERFACE DORSAL_PRECOMPILED)
