find_package(benchmark REQUIRED)

dorsal_add_program(dorsal_benchmarks SOURCES targets.cpp models.cpp pooling.cpp brain.cpp learning.cpp sweep.cpp
  LIBRARIES dorsal_kernels benchmark::benchmark_main $<TARGET_NAME_IF_EXISTS:dorsal::cuda>)
set_target_properties(dorsal_benchmarks PROPERTIES UNITY_BUILD ON)
