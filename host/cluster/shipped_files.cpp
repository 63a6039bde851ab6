#include "host/cluster/shipped_files.h"

#include <unistd.h>

#include "host/io/local_files.h"
#include "host/streaming/workspace.h"

namespace keyfold::cluster {

Shipment ship_files(const streaming::Arguments& arguments, const std::string& parent) {
  CheckedFiles copies(parent);
  Shipment shipment{.path = fmt::format("{}/{}", parent, copies.name())};
  const auto copy = [&](const std::string& path, const std::string& name) {
    copy_file(path, *copies.create(name));
    if (access(path.c_str(), X_OK) == 0) shipment.programs.insert(name);
  };
  // Each has a folder of its own, and keeps the name that tells what kind of archive it is.
  const auto ship = [&](const std::string& argument) {
    const auto [path, name] = streaming::shipped(argument);
    const std::string place =
        fmt::format("{}/{}", shipment.files.size() + shipment.archives.size(), path.filename().string());
    if (local_file_system().examine(path).kind != PathInfo::Kind::kDirectory) {
      copy(path, place);
    } else {
      for (const std::string& below : files_below(path)) copy(path / below, fmt::format("{}/{}", place, below));
    }
    return fmt::format("{}#{}", place, name);
  };
  for (const std::string& argument : arguments.files) shipment.files.push_back(ship(argument));
  for (const std::string& argument : arguments.archives) shipment.archives.push_back(ship(argument));
  shipment.copies = copies.check(1);
  copies.keep();
  return shipment;
}

void receive_files(const Shipment& shipment, const std::string& directory, streaming::Arguments& arguments) {
  namespace fs = std::filesystem;
  for (const auto& [name, record] : shipment.copies) {
    const std::string from = fmt::format("{}/{}", shipment.path, name);
    const std::string to = fmt::format("{}/{}", directory, name);
    const std::shared_ptr<OutputFile> file = local_file_system().create(to);
    if (!file_system_for(from).exists(from) ||
        !read_checked(from, record, [&](std::string_view bytes) { file->append(bytes); })) {
      throw machine_error("{} is missing or damaged: delete the work directory and plan again", from);
    }
    if (shipment.programs.contains(name)) fs::permissions(to, fs::perms::owner_exec, fs::perm_options::add);
  }
  const auto received = [&](const Names& shipped) {
    Names local;
    for (const std::string& argument : shipped) {
      local.push_back(fmt::format("{}/{}", directory, argument));
      // A directory without files has left no copy.
      if (const fs::path path = local.back().substr(0, local.back().rfind('#')); !fs::exists(path))
        fs::create_directories(path);
    }
    return local;
  };
  arguments.files = received(shipment.files);
  arguments.archives = received(shipment.archives);
}

}  // namespace keyfold::cluster
