// Values as bytes, for those that wait in a spool until a later row needs them.
#pragma once

#include <cstdint>

#include "host/columns/column_builder.h"

namespace keyfold {

// A text, or the high word of a wide integer, follows its head.
struct [[gnu::packed]] ValueHead {
  enum class Kind : std::uint8_t { kNull, kWord, kWide, kText };
  Kind kind;
  Word word_or_size;
};

template <class Plain>
std::string_view bytes_of(const Plain& plain) {
  return {reinterpret_cast<const char*>(&plain), sizeof plain};
}

// `to` has append(bytes).
template <class Target>
void append_value(Target& to, const Column& values, std::size_t row) {
  using Kind = ValueHead::Kind;
  if (values.is_null(row)) return to.append(bytes_of(ValueHead{Kind::kNull, 0}));
  if (!values.texts.empty()) {
    to.append(bytes_of(ValueHead{Kind::kText, static_cast<Word>(values.texts[row].size)}));
    return to.append(view_of(values.texts[row]));
  }
  to.append(bytes_of(ValueHead{values.high_words.empty() ? Kind::kWord : Kind::kWide, values.words[row]}));
  if (!values.high_words.empty()) to.append(bytes_of(values.high_words[row]));
}

// `from` has pop(data, size).
template <class Plain, class Origin>
Plain pop_plain(Origin& from) {
  Plain plain{};
  from.pop(reinterpret_cast<char*>(&plain), sizeof plain);
  return plain;
}

template <class Origin>
void pop_value(Origin& from, ColumnBuilder& out) {
  using Kind = ValueHead::Kind;
  const auto head = pop_plain<ValueHead>(from);
  const auto bits = static_cast<std::uint64_t>(head.word_or_size);
  switch (head.kind) {
    case Kind::kNull: return out.put_null();
    case Kind::kWord: return out.put_word(head.word_or_size);
    case Kind::kWide: return out.put_wide(Int128{pop_plain<Word>(from)} << 64 | bits);
    case Kind::kText: return from.pop(out.put_text_of_size(bits), bits);
  }
}

}  // namespace keyfold
