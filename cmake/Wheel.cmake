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
  file(GLOB cuda_notices ${CUDAToolkit_LIBRARY_ROOT}/EULA.txt /usr/share/doc/cuda-cudart-[0-9]*/copyright)
  foreach(notice IN LISTS cuda_notices)
    install(FILES ${notice} DESTINATION notices RENAME cuda.txt)
  endforeach()
endif()
