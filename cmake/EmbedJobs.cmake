# Writes a source file that holds the text of every job file in jobs/.
function(keyfold_embed_jobs output)
  file(GLOB job_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/jobs/*.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${job_files})
  set(entries "")
  foreach(job_file IN LISTS job_files)
    cmake_path(GET job_file STEM name)
    file(READ ${job_file} text)
    string(APPEND entries "{\"${name}\", R\"job(${text})job\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "host/job/job_file.h"

std::span<const keyfold::BuiltInJob> keyfold::built_in_jobs() {
  static constexpr BuiltInJob kJobs[] = {@entries@};
  return kJobs;
}
]])
endfunction()
