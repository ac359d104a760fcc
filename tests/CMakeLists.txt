find_package(Catch2 REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS context)
include(Catch)

add_library(test_main OBJECT support/main.cpp)
dorsal_configure(test_main Catch2::Catch2)
target_include_directories(test_main PRIVATE .)
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)  # It holds only the test runner.

function(add_test_program name)
  dorsal_add_program(${name} ${ARGN} dorsal_kernels Catch2::Catch2)
  target_include_directories(${name} PRIVATE . "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_definitions(${name} PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
endfunction()

include(docs/blocks.cmake)
cut_manual_blocks("${CMAKE_CURRENT_BINARY_DIR}")

# Tests that share heavy templates compile as one translation unit, with the manual's blocks that use them too.
function(add_test_group program group)
  list(TRANSFORM ARGN APPEND "/*_test.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN} docs/${group}_test.cpp)
  target_sources(${program} PRIVATE ${sources})
  set_target_properties(${program} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endfunction()

add_test_program(dorsal_tests LIBRARIES test_main Boost::context)
add_test_group(dorsal_tests networks cpu cuda layers models train)
add_test_group(dorsal_tests analysis core plan decode rsa stats brain)
catch_discover_tests(dorsal_tests PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:")

add_test(NAME "Each folder includes only those above it"
         COMMAND "${CMAKE_COMMAND}" -DSOURCE=${PROJECT_SOURCE_DIR} -P "${CMAKE_CURRENT_SOURCE_DIR}/architecture/check.cmake")

if(NOT DORSAL_BUILD_PROGRAMS)
  return()
endif()

if(DORSAL_CUDA)
  # The tests that every backend shares, and those that need a real GPU. Only a user's own operation needs nvcc.
  add_test_program(dorsal_cuda_tests SOURCES cuda/on_gpu.cpp cuda/user_operation.cu support/main.cpp LIBRARIES dorsal::cuda)
  target_compile_definitions(dorsal_cuda_tests PRIVATE DORSAL_TEST_CUDA)
  target_compile_options(dorsal_cuda_tests PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O1>")
  add_test(NAME "The CUDA backend on a GPU" COMMAND dorsal_cuda_tests)
  set_tests_properties("The CUDA backend on a GPU" PROPERTIES SKIP_RETURN_CODE 77)
  add_test(NAME "A missing GPU is a clear error" COMMAND dorsal_cli demo --device cuda:99 --out unused)
  set_tests_properties("A missing GPU is a clear error" PROPERTIES PASS_REGULAR_EXPRESSION "^dorsal: .*no CUDA device")
endif()

# Checking the CPU against itself runs every operation of the table with no GPU.
add_test(NAME "The device check runs every operation" COMMAND dorsal_cli devices --check --device cpu)
add_test(NAME "The device list has the CPU and CUDA" COMMAND dorsal_cli devices --threads 3)
set_tests_properties("The device list has the CPU and CUDA" PROPERTIES PASS_REGULAR_EXPRESSION "cpu .* 3 threads.*cuda")

add_test_program(dorsal_file_tests LIBRARIES test_main dorsal::study)
# These mostly run other programs, so optimising them would cost more time than it saves.
target_compile_options(dorsal_file_tests PRIVATE -O0)
find_program(FFMPEG_PROGRAM ffmpeg REQUIRED)
target_compile_definitions(dorsal_file_tests PRIVATE
  PROGRAMS="$<TARGET_FILE_DIR:dorsal_cli>"
  FFMPEG_PROGRAM="${FFMPEG_PROGRAM}"
  EXAMPLES="${PROJECT_SOURCE_DIR}/examples"
  MPIRUN="$<$<IN_LIST:DORSAL_HAS_MPI,$<TARGET_PROPERTY:dorsal::study,INTERFACE_COMPILE_DEFINITIONS>>:${MPIEXEC_EXECUTABLE}>")
add_dependencies(dorsal_file_tests dorsal_cli tacchetti2017 peng2024 dorsal_tutorials)

add_test_group(dorsal_file_tests files store io video data analysis report stimuli study cli)
catch_discover_tests(dorsal_file_tests PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:")

foreach(mistake IN ITEMS WINDOW NESTED CHANNELS NOT_A_LAYER)
  add_library(mistake_${mistake} OBJECT EXCLUDE_FROM_ALL compile_errors/mistakes.cpp)
  target_link_libraries(mistake_${mistake} PRIVATE dorsal::dorsal)
  target_compile_definitions(mistake_${mistake} PRIVATE MISTAKE_${mistake})
  set_target_properties(mistake_${mistake} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME "A bad model gives one readable diagnostic: ${mistake}"
           COMMAND "${CMAKE_COMMAND}" -DBUILD=${PROJECT_BINARY_DIR} -DMISTAKE=${mistake}
                   -P "${CMAKE_CURRENT_SOURCE_DIR}/compile_errors/check.cmake")
  set_tests_properties("A bad model gives one readable diagnostic: ${mistake}" PROPERTIES RESOURCE_LOCK build_tree)
endforeach()

# Never built: this puts the small programs before clang-tidy as one file, so that it reads the headers once.
add_library(linted OBJECT EXCLUDE_FROM_ALL ../examples/consumer/main.cpp compile_errors/mistakes.cpp
            package/other_flags.cpp)
target_link_libraries(linted PRIVATE dorsal::dorsal)
target_compile_options(linted PRIVATE -Wno-return-type)
set_target_properties(linted PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_UNIQUE_ID main)

foreach(route IN ITEMS find_package add_subdirectory FetchContent)
  add_test(NAME "Another project can use dorsal through ${route}"
           COMMAND "${CMAKE_COMMAND}" -DROUTE=${route} -DSOURCE=${PROJECT_SOURCE_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER}
                   -DCUDA_COMPILER=${CMAKE_CUDA_COMPILER} "-DPREFIXES=${CMAKE_PREFIX_PATH}"
                   -P "${CMAKE_CURRENT_SOURCE_DIR}/package/check.cmake")
endforeach()

# Too slow for every build: cmake --build --preset release --target each_header_alone
file(GLOB_RECURSE headers RELATIVE "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/include/*.hpp")
if(NOT DORSAL_CUDA)
  list(FILTER headers EXCLUDE REGEX "/cuda")
endif()
add_library(each_header_alone OBJECT EXCLUDE_FROM_ALL)
dorsal_configure(each_header_alone dorsal::study $<TARGET_NAME_IF_EXISTS:CUDA::toolkit>)
target_compile_options(each_header_alone PRIVATE -O0)
set_target_properties(each_header_alone PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT alone/${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(each_header_alone PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cpp")
endforeach()

add_test(NAME "The tutorial runs" COMMAND dorsal_tutorial)
set_tests_properties("The tutorial runs" PROPERTIES PASS_REGULAR_EXPRESSION "Held-out accuracy: [0-9.]+.*Spearman")
