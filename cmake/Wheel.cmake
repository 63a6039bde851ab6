# What the Python wheel holds besides its Python code and the plug-ins. All of it lies in the package's directory.
install(TARGETS keyfold DESTINATION bin)

# The notices of the libraries that are compiled in, or that auditwheel copies, and the licences to which they refer.
foreach(package IN LISTS KEYFOLD_PACKAGES)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION notices RENAME ${package}.txt OPTIONAL)
endforeach()
foreach(licence IN ITEMS Apache-2.0 GPL-2 GPL-3 LGPL-3)
  install(FILES /usr/share/common-licenses/${licence} DESTINATION notices OPTIONAL)
endforeach()
if(KEYFOLD_HAS_CUDA)
  # Not every way of installing the toolkit brings its licence along.
  file(CONFIGURE OUTPUT cuda.txt CONTENT "The program holds NVIDIA's CUDA runtime ${CUDAToolkit_VERSION}, under the licence at
https://docs.nvidia.com/cuda/eula/, and code from CUB and Thrust, under those at https://github.com/NVIDIA/cccl.\n")
  install(FILES ${PROJECT_BINARY_DIR}/cuda.txt DESTINATION notices)
endif()
