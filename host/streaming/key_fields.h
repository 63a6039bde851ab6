// Hadoop's -k options, which choose the ranges of a key that sort it and those that partition it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace keyfold::streaming {

// Fields and bytes count from 1.
struct KeyRange {
  std::uint32_t first_field = 1;
  std::uint32_t first_byte = 1;
  std::uint32_t last_field = 0;  // 0 for the end of the key.
  std::uint32_t last_byte = 0;   // 0 for the end of the field.
  bool is_numeric = false;
  bool is_reversed = false;
};

// Empty only for empty options.
std::vector<KeyRange> read_key_ranges(const std::string& options);

enum class KeyHash {
  kText,    // Hadoop's default.
  kOffset,  // Its default for a key that is a line's offset.
  kString,  // KeyFieldBasedPartitioner without options.
  kRanges,
};

struct KeyRules {
  std::string field_separator = "\t";
  std::vector<KeyRange> order;
  KeyHash hash = KeyHash::kText;
  std::vector<KeyRange> hashed;
};

// Looks into one key after another. For one thread.
class KeyFields {
 public:
  explicit KeyFields(const KeyRules& rules);

  void look_at(std::string_view key);
  // Nothing when the range starts past the key's end. Otherwise its first byte can be read, even if it is empty.
  [[nodiscard]] std::optional<std::string_view> find(const KeyRange& range) const;
  [[nodiscard]] std::uint32_t partition(std::uint32_t partitions) const;

 private:
  [[nodiscard]] std::uint32_t hash() const;

  const KeyRules& rules_;
  std::size_t most_fields_ = 0;  // That any range needs.
  std::string_view key_;
  std::vector<std::size_t> starts_;  // Of the fields, and of where another would start.
};

}  // namespace keyfold::streaming
