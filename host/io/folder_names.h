// The names of Hive's folders, as in day=2024-03-01.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace keyfold {

struct FolderName {
  std::string key;
  std::optional<std::string> value;  // None for null.
};

// One name, whatever the key and the value hold. As in Hive, empty text is named as null is.
std::string folder_text(const FolderName& name);

// Nothing for a name of any other form.
std::optional<FolderName> read_folder_name(std::string_view text);

}  // namespace keyfold
