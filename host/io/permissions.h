// Gives a new output the access rights of the one it replaces.
#pragma once

#include <filesystem>

namespace keyfold {

// Copies the owner, group, mode and access list of `earlier`, if that exists, as far as this process may, and never so
// that more users get in. In a directory, a file takes after its namesake, or else after the most private one.
void inherit_permissions(const std::filesystem::path& earlier, const std::filesystem::path& replacement);

}  // namespace keyfold
