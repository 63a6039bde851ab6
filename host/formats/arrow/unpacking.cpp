#include "host/formats/arrow/unpacking.h"

#include <algorithm>

namespace keyfold {

Bodies bodies_of(RowBuffer::Values& values) {
  values.pad_text();
  Bodies bodies(values.words.size());
  for (std::size_t row = 0; row < bodies.size(); ++row)
    bodies[row] = values.nulls[row] != 0 ? packed::kNull : values.text_at(row);
  return bodies;
}

Bodies take_fields(std::span<Text> structs) {
  Bodies fields(structs.size());
  Text* field = fields.data();
  for (Text& body : structs) *field++ = packed::is_null(body) ? packed::kNull : packed::take_part(body.data);
  return fields;
}

RowBuffer::Values values_of(std::span<const Text> bodies, ColumnType type) {
  RowBuffer::Values values{.words = Vector<Word>(bodies.size()), .nulls = Vector<std::uint8_t>(bodies.size())};
  std::ranges::transform(bodies, values.nulls.begin(), [](Text body) { return packed::is_null(body); });
  Word* word = values.words.data();
  if (is_text(type)) {
    std::size_t bytes = 0;
    for (const Text body : bodies) *word++ = static_cast<Word>(bytes += body.size);
    values.text.resize(bytes + kPaddingBytes);
    char* out = values.text.data();
    for (const Text body : bodies) out = packed::is_null(body) ? out : copy_padded(out, body.data, body.size);
    values.text.resize(bytes);
  } else if (is_wide(type)) {
    for (const Text body : bodies) {
      const Int128 number = packed::is_null(body) ? 0 : packed::wide_of(body);
      *word++ = static_cast<Word>(number);
      values.high_words.push_back(static_cast<Word>(number >> 64));
    }
  } else {
    for (const Text body : bodies) *word++ = packed::is_null(body) ? 0 : packed::word_of(body);
  }
  return values;
}

}  // namespace keyfold
