#include "host/streaming/key_fields.h"

#include <re2/re2.h>

#include <sstream>

#include "host/base/error.h"
#include "host/base/strings.h"
#include "host/columns/block.h"
#include "host/streaming/java_text.h"
#include "host/streaming/lines.h"
#include "kernels/partition.h"

namespace keyfold::streaming {
namespace {

KeyRange read_key_range(const std::string& text) {
  const RE2 form(R"(0*([1-9]\d{0,8})(?:\.0*([1-9]\d{0,8}))?[nr]*(?:,(\d{1,9})(?:\.(\d{1,9}))?[nr]*)?)");
  Names numbers(4);
  if (!RE2::FullMatch(text, form, numbers.data(), &numbers[1], &numbers[2], &numbers[3]))
    throw job_error("{} is no key range: the form is -kF[.C][nr][,F[.C][nr]], counting from 1", shown("-k" + text));
  const auto number = [&](std::size_t index, std::uint32_t fallback) {
    return whole_number<std::uint32_t>(numbers[index]).value_or(fallback);
  };
  return {.first_field = number(0, 1),
          .first_byte = number(1, 1),
          .last_field = number(2, 0),
          .last_byte = number(3, 0),
          .is_numeric = text.find('n') != std::string::npos,
          .is_reversed = text.find('r') != std::string::npos};
}

}  // namespace

std::vector<KeyRange> read_key_ranges(const std::string& options) {
  std::vector<KeyRange> ranges;
  KeyRange whole_key;
  std::istringstream words(options);
  for (std::string word; words >> word;) {
    whole_key.is_numeric |= word == "-n" || word == "-nr";
    whole_key.is_reversed |= word == "-r" || word == "-nr";
    if (word == "-k") {
      if (words >> word) ranges.push_back(read_key_range(word));
    } else if (word.starts_with("-k")) {
      ranges.push_back(read_key_range(word.substr(2)));
    }
  }
  for (KeyRange& range : ranges) {
    if (range.is_numeric || range.is_reversed) continue;
    range.is_numeric = whole_key.is_numeric;
    range.is_reversed = whole_key.is_reversed;
  }
  if (ranges.empty() && !options.empty()) ranges.push_back(whole_key);
  return ranges;
}

KeyFields::KeyFields(const KeyRules& rules) : rules_(rules) {
  for (const std::vector<KeyRange>* ranges : {&rules.order, &rules.hashed}) {
    for (const KeyRange& range : *ranges)
      most_fields_ = std::max<std::size_t>({most_fields_, range.first_field - 1, range.last_field});
  }
}

// Hadoop measures a field from the second byte of the separator before it, and then counts all of that separator again.
// So a separator of several bytes shifts the later fields, here as there.
void KeyFields::look_at(std::string_view key) {
  key_ = key;
  starts_.clear();
  starts_.push_back(0);
  for (std::size_t from = 0; from <= key.size() && starts_.size() <= most_fields_;) {
    const std::size_t end = offset_of(rules_.field_separator, key, from);
    starts_.push_back(starts_.back() + (end - from) + rules_.field_separator.size());
    from = end + 1;
  }
}

std::optional<std::string_view> KeyFields::find(const KeyRange& range) const {
  if (range.first_field > starts_.size()) return std::nullopt;
  const std::size_t begin = starts_[range.first_field - 1] + range.first_byte - 1;
  if (begin >= key_.size()) return std::nullopt;
  std::size_t end = key_.size();
  if (range.last_field > 0 && range.last_field < starts_.size()) {
    end = range.last_byte > 0 ? starts_[range.last_field - 1] + range.last_byte
                              : starts_[range.last_field] - rules_.field_separator.size();
  }
  return key_.substr(begin, std::max(begin, end) - begin);
}

std::uint32_t KeyFields::hash() const {
  if (rules_.hash == KeyHash::kText) return hash_bytes(1, text_of(key_));
  if (rules_.hash == KeyHash::kOffset) return static_cast<std::uint32_t>(whole_number<std::uint64_t>(key_).value_or(0));
  std::uint32_t hash = 0;
  if (rules_.hash == KeyHash::kString) {
    for (const char16_t unit : java_string(key_)) hash = 31 * hash + unit;
  }
  for (const KeyRange& range : rules_.hashed) hash = hash_bytes(hash, text_of(find(range).value_or("")));
  return hash;
}

std::uint32_t KeyFields::partition(std::uint32_t partitions) const {
  if (partitions == 1) return 0;
  if (rules_.hash != KeyHash::kRanges || is_ascii(key_)) return (hash() & INT32_MAX) % partitions;
  const Bytes repaired(repaired_utf8(key_));
  KeyFields fields(rules_);
  fields.look_at(repaired.view());
  return (fields.hash() & INT32_MAX) % partitions;
}

}  // namespace keyfold::streaming
