find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit-tests ${sources})
target_link_libraries(unit-tests PRIVATE keyfold_engine keyfold_gpu GTest::gtest_main)
# The tests do little work of their own, and optimising GoogleTest's macros takes most of the time to compile them.
target_compile_options(unit-tests PRIVATE -O0)
set_target_properties(unit-tests PROPERTIES UNITY_BUILD ${KEYFOLD_UNITY} UNITY_BUILD_BATCH_SIZE 12)
add_test(NAME unit COMMAND unit-tests)
