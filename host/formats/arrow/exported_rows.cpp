#include "host/formats/arrow/exported_rows.h"

#include "host/formats/arrow/stored_values.h"
#include "host/formats/arrow/unpacking.h"
#include "kernels/calendar.h"

namespace keyfold {
namespace {

// Makes one column's buffers.
class ArrayMaker {
 public:
  ArrayMaker(const RowBuffer::Values& values, ArrowType type, std::deque<Vector<char>>& buffers)
      : values_(values), rows_(values.words.size()), type_(std::move(type)), buffers_(buffers) {}

  std::vector<const void*> make(bool has_nulls) {
    if (type_.kind == ArrowType::Kind::kNull) return {};
    const void* const validity = has_nulls ? bits([&](std::size_t row) { return values_.nulls[row] == 0; }) : nullptr;
    if (type_.kind != ArrowType::Kind::kText) return {validity, fixed_values()};
    return {validity, integers(rows_ + 1, [&](std::size_t row) { return values_.text_start(row); }),
            values_.text.data()};
  }

 private:
  template <class Value, class Make>
  const void* array_of(std::size_t count, Make make) {
    char* const out = buffers_.emplace_back(count * sizeof(Value)).data();
    for (std::size_t i = 0; i < count; ++i) {
      const auto value = static_cast<Value>(make(i));
      std::memcpy(out + i * sizeof value, &value, sizeof value);
    }
    return out;
  }

  template <class Make>
  const void* integers(std::size_t count, Make make) {
    if (type_.bytes == 1) return array_of<std::int8_t>(count, make);
    if (type_.bytes == 2) return array_of<std::int16_t>(count, make);
    if (type_.bytes == 4) return array_of<std::int32_t>(count, make);
    return type_.bytes == 8 ? array_of<std::int64_t>(count, make) : array_of<Int128>(count, make);
  }

  template <class IsSet>
  const void* bits(IsSet is_set) {
    return array_of<std::uint8_t>((rows_ + 7) / 8, [&](std::size_t byte) {
      unsigned bits = 0;
      for (std::size_t row = 8 * byte; row < std::min(rows_, 8 * byte + 8); ++row)
        bits |= (is_set(row) ? 1U : 0U) << row % 8;
      return bits;
    });
  }

  [[nodiscard]] std::string_view text_at(std::size_t row) const { return view_of(values_.text_at(row)); }

  const void* fixed_bytes() {
    const auto size = static_cast<std::size_t>(type_.bytes);
    char* const out = buffers_.emplace_back(rows_ * size).data();
    for (std::size_t row = 0; row < rows_; ++row) put_fixed_bytes(type_, text_at(row), out + row * size);
    return out;
  }

  const void* fixed_values() {
    using enum ArrowType::Kind;
    const Word* const words = values_.words.data();
    const auto real = [words](std::size_t row) { return float_of_word(words[row]); };
    if (type_.kind == kBool) return bits([words](std::size_t row) { return words[row] != 0; });
    if (type_.kind == kFloat && type_.bytes == 2) return array_of<_Float16>(rows_, real);
    if (type_.kind == kFloat) return type_.bytes == 4 ? array_of<float>(rows_, real) : array_of<double>(rows_, real);
    if (type_.kind == kFixedBytes || type_.kind == kUuid) return fixed_bytes();
    if (type_.kind == kTime)
      return integers(rows_, [&](std::size_t row) { return count_of_time(type_, text_at(row)); });
    if (type_.kind == kDecimal) return integers(rows_, [&](std::size_t row) { return values_.wide_at(row); });
    if (type_.kind == kDate && type_.bytes == 8)
      return integers(rows_, [words](std::size_t row) { return words[row] * (kMicrosPerDay / 1000); });
    if (type_.kind == kTimestamp && type_.scale < 6)
      return integers(rows_,
                      [words, unit = power_of_ten(6 - type_.scale)](std::size_t row) { return words[row] / unit; });
    return type_.bytes == 8 ? words : integers(rows_, [words](std::size_t row) { return words[row]; });
  }

  const RowBuffer::Values& values_;
  std::size_t rows_;
  ArrowType type_;
  std::deque<Vector<char>>& buffers_;
};

void release_nothing(ArrowArray* array) {
  for (ArrowArray* const child : std::span(array->children, array->n_children)) release_nothing(child);
  array->release = nullptr;
}

// The items of lists, one after another. `ends` gets a 0 and then where each list's end. A null list has none, unless
// all have `fixed_size`.
Bodies items_of(std::span<const Text> lists, std::size_t fixed_size, Vector<std::int64_t>& ends) {
  Bodies items;
  ends.assign(1, 0);
  for (const Text list : lists) {
    const char* at = list.data;
    if (packed::is_null(list)) items.resize(items.size() + fixed_size, packed::kNull);
    for (std::size_t count = packed::is_null(list) ? 0 : packed::take_varint(at); count > 0; --count)
      items.push_back(packed::take_part(at));
    ends.push_back(std::ssize(items));
  }
  return items;
}

}  // namespace

ExportedRows::ExportedRows(RowBuffer& rows, std::span<const TableField> fields, const Zone& zone) : zone_(zone) {
  std::vector<ArrowArray*> columns;
  for (std::size_t c = 0; c < fields.size(); ++c) {
    const TableField& field = fields[c];
    columns.push_back(field.type.is_nested() ? add_packed(field.type, field.name, bodies_of(rows.columns[c]))
                                             : add_flat(field.type, field.name, rows.columns[c]));
  }
  add_array(rows.rows, 0, {nullptr}, std::move(columns));
}

ArrowArray* ExportedRows::add_array(std::size_t length, std::size_t nulls, std::vector<const void*> buffers,
                                    std::vector<ArrowArray*> children) {
  return &arrays_.emplace_back(ArrowArray{.length = static_cast<std::int64_t>(length),
                                          .null_count = static_cast<std::int64_t>(nulls),
                                          .n_buffers = std::ssize(buffers),
                                          .n_children = std::ssize(children),
                                          .buffers = buffer_lists_.emplace_back(std::move(buffers)).data(),
                                          .children = child_lists_.emplace_back(std::move(children)).data(),
                                          .release = release_nothing});
}

// What is required is null only within a null, where Arrow wants any value.
ArrowArray* ExportedRows::add_flat(const StoredType& stored, const std::string& name, RowBuffer::Values& values) {
  const ArrowType type = arrow_type(stored).value();
  prepare_for_file(type, stored, name, zone_, values);
  const std::size_t nulls = stored.is_required ? 0 : count_nulls(values);
  return add_array(values.words.size(), nulls, ArrayMaker(values, type, buffers_).make(nulls > 0));
}

ArrowArray* ExportedRows::add_packed(const StoredType& stored, const std::string& name, Bodies bodies) {
  if (!stored.is_nested())
    return add_flat(stored, name, leaves_.emplace_back(values_of(bodies, arrow_type(stored).value().column_type())));
  const std::size_t nulls = stored.is_required ? 0 : std::ranges::count_if(bodies, packed::is_null);
  std::vector<const void*> buffers{nullptr};
  if (nulls > 0) {
    Vector<char>& validity = buffers_.emplace_back((bodies.size() + 7) / 8, 0);
    for (std::size_t i = 0; i < bodies.size(); ++i)
      validity[i / 8] = static_cast<char>(validity[i / 8] | (packed::is_null(bodies[i]) ? 0 : 1) << i % 8);
    buffers[0] = validity.data();
  }
  std::vector<ArrowArray*> children;
  if (stored.is_struct()) {
    for (const TableField& field : stored.children)
      children.push_back(add_packed(field.type, name, take_fields(bodies)));
    return add_array(bodies.size(), nulls, std::move(buffers), std::move(children));
  }
  const bool is_fixed = stored.format.starts_with("+w:");
  Vector<std::int64_t> ends;
  children.push_back(
      add_packed(stored.children[0].type, name,
                 items_of(bodies, is_fixed ? whole_number<std::size_t>(stored.format.substr(3)).value() : 0, ends)));
  if (!is_fixed) {
    const std::size_t width = stored.format == "+L" ? 8 : 4;
    char* const offsets = buffers_.emplace_back(ends.size() * width).data();
    for (std::size_t i = 0; i < ends.size(); ++i) std::memcpy(offsets + i * width, &ends[i], width);
    buffers.push_back(offsets);
  }
  return add_array(bodies.size(), nulls, std::move(buffers), std::move(children));
}

}  // namespace keyfold
