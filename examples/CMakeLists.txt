find_package(CLI11 REQUIRED)

set(DORSAL_SEPARATE_SOURCES "" CACHE STRING
    "Files of examples/ to compile outside their unity groups while they are edited, such as cli/compare.cpp")

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp tacchetti2017/*.cpp peng2024/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
set(parser_sources ${sources})
list(FILTER parser_sources INCLUDE REGEX "/(parse[^/]*|options)\\.cpp$")
list(REMOVE_ITEM sources ${parser_sources})

# Parsing runs once, so it is not optimised.
add_library(dorsal_parsers STATIC ${parser_sources})
dorsal_configure(dorsal_parsers CLI11::CLI11)
target_compile_options(dorsal_parsers PRIVATE -O0)
target_include_directories(dorsal_parsers PRIVATE .)
set_target_properties(dorsal_parsers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# The programs share everything else. Of an inline function's copies the linker keeps the first, so this is an object
# library, which precedes the unoptimised parsers.
add_library(dorsal_programs OBJECT ${sources})
dorsal_configure(dorsal_programs dorsal_kernels dorsal::study $<TARGET_NAME_IF_EXISTS:dorsal::cuda>)
target_include_directories(dorsal_programs PUBLIC .)

dorsal_add_program(dorsal_cli SOURCES cli/main.cpp LIBRARIES dorsal_programs dorsal_parsers)
set_target_properties(dorsal_cli PROPERTIES OUTPUT_NAME dorsal)
dorsal_add_program(tacchetti2017 SOURCES tacchetti2017/main.cpp LIBRARIES dorsal_programs dorsal_parsers)
dorsal_add_program(peng2024 SOURCES peng2024/main.cpp LIBRARIES dorsal_programs dorsal_parsers)

# A tutorial is a whole program, but it needs the same templates as the commands. So it is compiled with them, with its
# main function renamed, and its executable only calls that function.
add_custom_target(dorsal_tutorials)
function(dorsal_add_tutorial name parameters arguments)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/tutorials/${name}")
  file(CONFIGURE OUTPUT "${stem}.cpp" CONTENT "#define main run_${name}\n#include <${name}.cpp>\n#undef main\n")
  file(CONFIGURE OUTPUT "${stem}_main.cpp" CONTENT
       "int run_${name}(${parameters});\nint main(${parameters}) { return run_${name}(${arguments}); }\n")
  target_sources(dorsal_programs PRIVATE "${stem}.cpp")
  dorsal_add_program(dorsal_${name} SOURCES "${stem}_main.cpp" LIBRARIES dorsal_programs)
  set_target_properties(dorsal_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(dorsal_tutorials dorsal_${name})
endfunction()

dorsal_add_tutorial(tutorial "" "")
foreach(name IN ITEMS action_rsa haxby zhang_desimone)
  dorsal_add_tutorial(${name} "int argc, char** argv" "argc, argv")
endforeach()

# Files that need the same heavy templates compile as one translation unit.
set_target_properties(dorsal_programs PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
get_target_property(sources dorsal_programs SOURCES)
foreach(source IN LISTS sources)
  if(source MATCHES "/(classify|extract|demo|devices|train|render|study_engine|models|networks|stimuli|tutorial)\\.cpp$")
    set(group video)
  else()
    set(group analysis)
  endif()
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
endforeach()
set_source_files_properties(${DORSAL_SEPARATE_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
