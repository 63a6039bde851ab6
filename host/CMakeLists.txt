include(${PROJECT_SOURCE_DIR}/cmake/EmbedJobs.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Sources.cmake)

# What a backend may use.
keyfold_sources(core_sources base columns backend)
add_library(keyfold_core STATIC ${core_sources})
target_link_libraries(keyfold_core PUBLIC fmt::fmt Threads::Threads PkgConfig::HWY PkgConfig::XXHASH)

keyfold_sources(engine_sources cli cluster cpu engine expression input job output reduce results runs values)
keyfold_embed_jobs(built_in_jobs.cpp)
add_library(keyfold_engine STATIC ${engine_sources} ${CMAKE_CURRENT_BINARY_DIR}/built_in_jobs.cpp)
target_link_libraries(keyfold_engine PUBLIC keyfold_core PkgConfig::GMP PkgConfig::ISAL PkgConfig::ZSTD
                      PRIVATE BZip2::BZip2 cxxopts::cxxopts FastFloat::fast_float nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
set_target_properties(keyfold_core keyfold_engine PROPERTIES UNITY_BUILD ${KEYFOLD_UNITY} UNITY_BUILD_MODE GROUP)
set_source_files_properties(cli/help.cpp PROPERTIES COMPILE_DEFINITIONS
  "KEYFOLD_VERSION=\"${PROJECT_VERSION}\";KEYFOLD_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\"")

add_library(keyfold_main OBJECT main.cpp)
target_link_libraries(keyfold_main PUBLIC keyfold_engine)

# The engine calls cuda/gpu.h, and each executable chooses what implements it.
function(keyfold_executable name gpu_library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE keyfold_main keyfold_engine ${gpu_library})
endfunction()

keyfold_executable(keyfold keyfold_gpu)
set_target_properties(keyfold PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
