// Numbers and dates must be the reference's, on the fast paths too. The first byte chooses the decimal point.
#include <fmt/core.h>

#include <cstdlib>

#include "host/types/advice.h"
#include "host/types/lookalikes.h"
#include "tests/unit/value_reference.h"

namespace keyfold::test {

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const ValueSyntax syntax{.point = data[0] % 2 == 0 ? '.' : ',', .date_format = "%d %b %Y %T.%f %z", .thousands = "'"};
  const std::string text(data + 1, data + size);
  std::string found = misread_value(text, syntax.point);
  constexpr std::size_t kRowsForVectors = 64;
  if (size <= 10) found += misread_by_fast_paths(Names(kRowsForVectors, text), syntax.point);
  found += misread_by_fast_paths({text}, syntax.point);
  if (!found.empty()) {
    fmt::print(stderr, "{}\n", found);
    std::abort();
  }

  // These have no reference, and run for the sanitizers.
  looks_like_other_date(text);
  if (!syntax.is_number(text)) looks_like_formatted_number(text);
  looks_like_quantity(text);
  orders_as_text(text.substr(0, size / 2), text.substr(size / 2));
  for (const Type type : {Type::kInt, Type::kTimestamp, Type::kNanoTimestamp}) {
    if (parse_value(text, {{type}}, syntax).kind == ParsedValue::Kind::kBad)
      describe_bad_value(text, "c", {{type}}, syntax, RowRole::kMayBeHeader);
  }
  return 0;
}

}  // namespace keyfold::test
