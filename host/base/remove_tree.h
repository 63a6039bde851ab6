// Clean-up that works when memory has run out.
#pragma once

namespace keyfold {

// Removes what it can of a file or directory, following no links. Unlike std::filesystem, it allocates nothing.
void remove_tree(const char* path) noexcept;

}  // namespace keyfold
