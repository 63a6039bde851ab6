#include "host/streaming/java_text.h"

#include <bit>

namespace keyfold::streaming {
namespace {

constexpr char32_t kReplacement = 0xfffd;

struct Character {
  char32_t code;
  std::size_t bytes;
};

// How many bytes one U+FFFD stands for decides a key's part, and libraries differ in that, so this follows Java's.
Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xc2 || lead > 0xf4) return {kReplacement, 1};
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  char32_t code = lead & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    const unsigned next = i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
    const bool is_out_of_range =
        i == 1 && ((lead == 0xe0 && next < 0xa0) || (lead == 0xf0 && next < 0x90) || (lead == 0xf4 && next > 0x8f));
    if ((next & 0xc0) != 0x80 || is_out_of_range) return {kReplacement, i};
    code = code << 6 | (next & 0x3f);
  }
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return {is_surrogate ? kReplacement : code, length};
}

}  // namespace

std::string repaired_utf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const Character next = first_character(bytes);
    text += next.code == kReplacement ? "\xef\xbf\xbd" : bytes.substr(0, next.bytes);
    bytes.remove_prefix(next.bytes);
  }
  return text;
}

std::u16string java_string(std::string_view bytes) {
  std::u16string text;
  while (!bytes.empty()) {
    const auto [code, length] = first_character(bytes);
    if (code > 0xffff) text += static_cast<char16_t>(0xd800 + ((code - 0x10000) >> 10));
    text += static_cast<char16_t>(code > 0xffff ? 0xdc00 + (code & 0x3ff) : code);
    bytes.remove_prefix(length);
  }
  return text;
}

}  // namespace keyfold::streaming
