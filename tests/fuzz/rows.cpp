// Rows cut from stretches of any size must be the reference's. The first three bytes choose the dialect and the sizes.
#include <cstdlib>

#include "host/input/row_cutter.h"
#include "tests/unit/row_reference.h"

namespace keyfold::test {
namespace {

ReadRows read_in_stretches(std::string_view text, const Dialect& dialect, std::size_t most_fields, std::size_t bytes) {
  const HeaderRule no_header;
  RowCutter cutter(no_header, dialect, "input", std::make_shared<FileLayout>());
  ReadRows read;
  std::vector<char> buffer(kHeadroomBytes + bytes + kPaddingBytes, '"');
  Bytes overflow;
  for (bool last = false; !last;) {
    Stretch stretch{.data = &buffer[kHeadroomBytes], .size = text.copy(&buffer[kHeadroomBytes], bytes)};
    text.remove_prefix(stretch.size);
    last = stretch.ends_range = stretch.ends_file = stretch.size < bytes;
    if (!last) stretch.guess = CutGuess::make({stretch.data, stretch.size}, dialect);
    append_engine_rows(cutter.cut(stretch, overflow, SIZE_MAX), dialect, most_fields, read);
  }
  return read;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 3) return 0;
  const Dialect dialect = dialect_numbered(data[0]);
  const std::size_t most_fields = 1 + data[1] % 8;
  const std::string text(data + 3, data + size);
  if (read_in_stretches(text, dialect, most_fields, 1 + data[2]) != reference_rows(text, dialect, most_fields))
    std::abort();
  return 0;
}

}  // namespace
}  // namespace keyfold::test
