include_directories(${PROJECT_SOURCE_DIR})

# A fused a + b*c rounds differently, and every machine must write the same bytes.
set(cxx_flags -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 raises these falsely inside std::string and std::vector.
  list(APPEND cxx_flags -Wno-restrict -Wno-stringop-overflow -Wno-maybe-uninitialized)
endif()
if(KEYFOLD_WERROR)
  list(APPEND cxx_flags -Werror)
endif()
if(KEYFOLD_SANITIZE)
  list(APPEND cxx_flags -fsanitize=${KEYFOLD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${KEYFOLD_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cxx_flags}>")
add_link_options(LINKER:--as-needed)
