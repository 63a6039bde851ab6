find_package(GTest REQUIRED)

add_executable(unit-tests backend_choice_test.cpp chunk_test.cpp exact_sums_test.cpp cgroup_test.cpp rows_test.cpp
                          values_test.cpp row_reference.cpp value_reference.cpp)
target_link_libraries(unit-tests PRIVATE keyfold_engine keyfold_gpu GTest::gtest_main)
target_compile_options(unit-tests PRIVATE -O1)
add_test(NAME unit COMMAND unit-tests)
