add_subdirectory(gpu)
if(TARGET keyfold_gpu_emulated)
  keyfold_executable(keyfold-emulated keyfold_gpu_emulated)
endif()
