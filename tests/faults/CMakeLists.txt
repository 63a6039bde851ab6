add_library(keyfold-faults MODULE faults.cpp)
target_link_libraries(keyfold-faults PRIVATE ${CMAKE_DL_LIBS})
