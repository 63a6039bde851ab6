function(keyfold_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# What a backend may use.
keyfold_sources(core_sources base columns backend)
add_library(keyfold_core STATIC ${core_sources})
target_link_libraries(keyfold_core PUBLIC fmt::fmt Threads::Threads PkgConfig::HWY PkgConfig::XXHASH)
