# The pipeline's host code serves CUDA and the emulation alike, so it is compiled once.
add_library(keyfold_gpu_host OBJECT EXCLUDE_FROM_ALL
  batch_sort.cpp context.cpp device_batch.cpp device_plan.cpp device_worker.cpp gpu_backend.cpp pinned_ring.cpp
  work_queue.cpp)
target_link_libraries(keyfold_gpu_host PUBLIC keyfold_sort)

# Its kernels are compiled by nvcc here, and by the C++ compiler in tests/gpu.
set(kernel_sources derived_columns.cu group_fold.cu partition_starts.cu row_sort.cu text_rank.cu)
list(TRANSFORM kernel_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(KEYFOLD_KERNEL_SOURCES ${kernel_sources} PARENT_SCOPE)

if(KEYFOLD_HAS_CUDA)
  add_library(keyfold_gpu STATIC cuda_primitives.cu cuda_probe.cpp cuda_runtime.cpp ${kernel_sources})
  target_link_libraries(keyfold_gpu PRIVATE keyfold_gpu_host ${KEYFOLD_CUDA_RUNTIME})
  # Not for CUB, whose own tuning spills a few bytes on sm_100 and later.
  set_source_files_properties(${kernel_sources} PROPERTIES COMPILE_OPTIONS -Xptxas=--warn-on-spills)
else()
  add_library(keyfold_gpu STATIC no_gpu.cpp)
endif()
target_link_libraries(keyfold_gpu PUBLIC keyfold_sort)
