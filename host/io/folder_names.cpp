#include "host/io/folder_names.h"

#include <fmt/core.h>

#include <charconv>

namespace keyfold {
namespace {

constexpr std::string_view kNullFolder = "__HIVE_DEFAULT_PARTITION__";

std::string percent_escaped(std::string_view text) {
  constexpr std::string_view kHiveEscapes = "\"#%'*/:=?\\\x7f{[]^";
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool would_be_null = escaped.empty() && text == kNullFolder;
    const bool is_special = byte < ' ' || kHiveEscapes.find(c) != std::string_view::npos || would_be_null;
    escaped += is_special ? fmt::format("%{:02X}", byte) : std::string(1, c);
  }
  return escaped;
}

std::string percent_unescaped(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const bool is_escape = text[i] == '%' && i + 3 <= text.size() &&
                           std::from_chars(&text[i + 1], text.data() + i + 3, byte, 16).ptr == text.data() + i + 3;
    plain += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return plain;
}

}  // namespace

std::string folder_text(const FolderName& name) {
  const bool is_null = !name.value || name.value->empty();
  return fmt::format("{}={}", percent_escaped(name.key),
                     is_null ? std::string(kNullFolder) : percent_escaped(*name.value));
}

std::optional<FolderName> read_folder_name(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) return std::nullopt;
  const std::string_view value = text.substr(equals + 1);
  return FolderName{percent_unescaped(text.substr(0, equals)),
                    value == kNullFolder ? std::nullopt : std::optional(percent_unescaped(value))};
}

}  // namespace keyfold
