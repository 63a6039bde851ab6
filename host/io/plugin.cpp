#include "host/io/plugin.h"

#include <dlfcn.h>

#include <filesystem>

#include "host/base/error.h"

namespace keyfold {

// The program lies in a build directory, or in the bin directory beside lib.
void* plugin_entry(std::string_view name, std::string_view purpose) {
  const std::filesystem::path home = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const std::filesystem::path& root : {home, home.parent_path()}) {
    const std::filesystem::path path = root / fmt::format("lib/keyfold/libkeyfold_{}.so", name);
    if (!std::filesystem::exists(path)) continue;
    void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    void* const entry = library != nullptr ? dlsym(library, fmt::format("keyfold_{}", name).c_str()) : nullptr;
    if (entry == nullptr) throw machine_error("cannot load the plug-in for {}: {}", purpose, dlerror());
    return entry;
  }
  throw job_error(
      "{} needs Apache Arrow, and this keyfold was built without it: install Arrow C++, or pip so that the build can "
      "fetch it, and run make again",
      purpose);
}

}  // namespace keyfold
