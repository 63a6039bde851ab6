// Rows cut from reads of any size must be the reference's. The first three bytes choose the dialect and the sizes.
#include <cstdlib>

#include "host/formats/text/row_cutter.h"
#include "tests/unit/row_reference.h"

namespace keyfold::test {
namespace {

ReadRows read_in_reads(std::string_view text, const Dialect& dialect, std::size_t most_fields, std::size_t bytes) {
  const HeaderRule no_header;
  RowCutter cutter(no_header, dialect, "input", std::make_shared<FileLayout>());
  ReadRows read;
  std::vector<char> buffer(kHeadroomBytes + bytes + kPaddingBytes, '"');
  Bytes overflow;
  for (bool last = false; !last;) {
    RawBytes raw{.data = &buffer[kHeadroomBytes], .size = text.copy(&buffer[kHeadroomBytes], bytes)};
    text.remove_prefix(raw.size);
    last = raw.ends_range = raw.ends_file = raw.size < bytes;
    if (!last) raw.guess = CutGuess::make({raw.data, raw.size}, dialect);
    append_engine_rows(cutter.cut(raw, overflow, SIZE_MAX), dialect, most_fields, read);
  }
  return read;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 3) return 0;
  const Dialect dialect = dialect_numbered(data[0]);
  const std::size_t most_fields = 1 + data[1] % 8;
  const std::string text(data + 3, data + size);
  if (read_in_reads(text, dialect, most_fields, 1 + data[2]) != reference_rows(text, dialect, most_fields))
    std::abort();
  return 0;
}

}  // namespace
}  // namespace keyfold::test
