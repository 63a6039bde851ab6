add_executable(keyfold-generate generate.cpp)
target_link_libraries(keyfold-generate PRIVATE fmt::fmt)
target_include_directories(keyfold-generate PRIVATE ${PROJECT_SOURCE_DIR})

find_package(benchmark REQUIRED)
add_executable(stage-benchmarks EXCLUDE_FROM_ALL stages.cpp)
target_link_libraries(stage-benchmarks PRIVATE keyfold_cpu keyfold_text benchmark::benchmark)

add_subdirectory(gpu)
