# Each folder of host/ is a library that names the layers it may use.

# Makes keyfold_NAME from the sources in `folder`, where NAME is the folder's last part.
#   USES  the layers right below it
#   LINKS libraries from outside the project
# The test of layers links each library alone with those, so that a call into any other layer fails to link.
# It also refuses an #include from any folder but those in the target's KEYFOLD_FOLDERS, which starts with its own.
function(keyfold_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LINKS")
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(source IN LISTS sources)
    # Highway includes such a file once for each instruction set, so it must stand alone in a unity build.
    file(STRINGS ${source} includes_itself REGEX "hwy/foreach_target.h")
    if(includes_itself)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
  add_library(keyfold_${name} STATIC ${sources})
  list(TRANSFORM layer_USES PREPEND keyfold_)
  target_link_libraries(keyfold_${name} PUBLIC ${layer_USES} ${layer_LINKS})
  set(folders ${folder})
  foreach(used IN LISTS layer_USES)
    get_target_property(folders_below ${used} KEYFOLD_FOLDERS)
    list(APPEND folders ${folders_below})
  endforeach()
  list(REMOVE_DUPLICATES folders)
  set_property(TARGET keyfold_${name} PROPERTY KEYFOLD_FOLDERS ${folders})
  # A static library needs nothing built before it, so all layers compile at once.
  set_target_properties(keyfold_${name} PROPERTIES
    UNITY_BUILD ${KEYFOLD_UNITY} UNITY_BUILD_BATCH_SIZE 0 OPTIMIZE_DEPENDENCIES ON)
  set_property(GLOBAL APPEND PROPERTY KEYFOLD_LAYERS ${name})
endfunction()
