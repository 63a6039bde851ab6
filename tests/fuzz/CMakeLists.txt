# Run as in: fuzz-values -dict=tests/fuzz/tokens.dict -max_len=400 -max_total_time=300
option(KEYFOLD_FUZZ "Build the libFuzzer targets, which needs Clang" OFF)
if(NOT KEYFOLD_FUZZ)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "KEYFOLD_FUZZ needs Clang")
endif()

add_compile_options(-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

# The parsers are compiled again, with the coverage that guides the fuzzer.
set(parser_sources base/buffer base/error base/strings columns/block expression/* values/*
                   input/preamble input/row_cutter input/row_table input/separators input/short_numbers)
list(TRANSFORM parser_sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/host/\\0.cpp")
file(GLOB parser_sources CONFIGURE_DEPENDS ${parser_sources})
add_library(fuzzed_parsers STATIC ${parser_sources} ../unit/row_reference.cpp ../unit/value_reference.cpp)
target_link_libraries(fuzzed_parsers PUBLIC fmt::fmt PkgConfig::HWY PRIVATE FastFloat::fast_float)

foreach(parser expressions rows values)
  add_executable(fuzz-${parser} ${parser}.cpp)
  target_link_libraries(fuzz-${parser} PRIVATE fuzzed_parsers)
endforeach()
