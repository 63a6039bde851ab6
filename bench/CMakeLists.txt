add_executable(keyfold-generate generate.cpp)
target_link_libraries(keyfold-generate PRIVATE fmt::fmt)

add_subdirectory(gpu)
