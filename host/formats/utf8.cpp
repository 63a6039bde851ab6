#include "host/formats/utf8.h"

#include <simdjson.h>

#include "host/base/strings.h"

namespace keyfold {

// The library's call costs more than a look at a short text that is all ASCII.
bool is_valid_utf8(std::string_view text) {
  constexpr std::size_t kShortBytes = 32;
  return (text.size() <= kShortBytes && is_ascii(text)) || simdjson::validate_utf8(text);
}

Error not_utf8_error(std::string_view heading, std::string_view text) {
  return data_error("the output's format needs UTF-8, and {} in the results' column {} is not (try --encoding)",
                    shown(text), shown(heading));
}

}  // namespace keyfold
