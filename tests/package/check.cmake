# Builds and runs examples/consumer outside the checkout, getting dorsal by ROUTE, and with CUDA_COMPILER if given.

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${work}" RESULT_VARIABLE status OUTPUT_VARIABLE output
                  ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGN} failed in ${work}:\n${output}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

execute_process(COMMAND mktemp -d OUTPUT_VARIABLE work OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(COPY "${SOURCE}/examples/consumer" DESTINATION "${work}")
file(COPY "${SOURCE}/CMakeLists.txt" "${SOURCE}/cmake" "${SOURCE}/include" DESTINATION "${work}/dorsal")
file(READ "${work}/consumer/CMakeLists.txt" project)
string(REPLACE ";" ":" prefixes "${PREFIXES}")
set(ENV{CMAKE_PREFIX_PATH} "${work}/moved prefix:${prefixes}")
set(ENV{CXX} "${COMPILER}")

if(ROUTE STREQUAL "find_package")
  run("${CMAKE_COMMAND}" -S dorsal -B dorsal/build -DDORSAL_BUILD_PROGRAMS=OFF)
  run("${CMAKE_COMMAND}" --install dorsal/build --prefix prefix)
  file(RENAME "${work}/prefix" "${work}/moved prefix")
  file(REMOVE_RECURSE "${work}/dorsal")
  string(APPEND project [[
    find_package(dorsal REQUIRED COMPONENTS io video report study)
    target_link_libraries(consumer PRIVATE dorsal::io dorsal::video dorsal::report dorsal::study)
    find_package(dorsal QUIET COMPONENTS no_such_component)
    if(dorsal_FOUND)
      message(FATAL_ERROR "An unknown component was found")
    endif()
  ]])
  if(CUDA_COMPILER)
    set(ENV{CUDAARCHS} 90)
    string(REPLACE "LANGUAGES CXX" "LANGUAGES CXX CUDA" project "${project}")
    set(ENV{CUDACXX} "${CUDA_COMPILER}")
    file(WRITE "${work}/consumer/gpu.cpp" [[
      #include <dorsal/cuda.hpp>
      #include <dorsal/layers.hpp>
      auto build() { return dorsal::make_network<dorsal::GaborBank<dorsal::Window{7, 3}>>(dorsal::Cuda{}); }
    ]])
    string(APPEND project [[
      find_package(dorsal REQUIRED COMPONENTS cuda)
      target_sources(consumer PRIVATE gpu.cpp)
      target_link_libraries(consumer PRIVATE dorsal::cuda)
    ]])
  endif()
elseif(ROUTE STREQUAL "add_subdirectory")
  string(REGEX REPLACE "find_package[^\n]*" "add_subdirectory(../dorsal dorsal)" project "${project}")
  string(REPLACE "dorsal::dorsal" "dorsal::precompiled" project "${project}")
else()
  run(git init --quiet dorsal)
  run(git -C dorsal add .)
  run(git -C dorsal -c user.name=test -c user.email=test@example.invalid commit --quiet --no-gpg-sign -m test)
  run(git -C dorsal tag under-test)
  string(REGEX REPLACE "find_package[^\n]*" "
    include(FetchContent)
    FetchContent_Declare(dorsal GIT_REPOSITORY \"file://${work}/dorsal\" GIT_TAG under-test)
    FetchContent_MakeAvailable(dorsal)" project "${project}")
endif()

file(WRITE "${work}/consumer/CMakeLists.txt" "${project}")
run("${CMAKE_COMMAND}" -S consumer -B build -DCMAKE_CXX_FLAGS=-O2)
run("${CMAKE_COMMAND}" --build build)
run(build/consumer 2 4)
if(NOT output MATCHES "2 x 648 features")
  message(FATAL_ERROR "Unexpected output: ${output}")
endif()
file(REMOVE_RECURSE "${work}")
