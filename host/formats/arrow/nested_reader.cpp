#include "host/formats/arrow/nested_reader.h"

#include <numeric>

#include "host/columns/packed_value.h"
#include "host/formats/column_names.h"
#include "host/formats/json_text.h"

namespace keyfold {
namespace {

using Indexes = Vector<std::uint32_t>;

// Some values, each a whole part.
struct Parts {
  Bytes bytes;
  Indexes starts;  // And then the end.
  Indexes faults;  // Those with a value that cannot be read.
};

// The items of one list, as they count in its child array.
class ItemRanges {
 public:
  ItemRanges(std::string_view format, const ArrowArray& array)
      : array_(array),
        is_large_(format.ends_with('L')),
        is_view_(format.starts_with("+v")),
        fixed_size_(format.starts_with("+w:") ? whole_number<std::size_t>(format.substr(3)) : std::nullopt) {}

  [[nodiscard]] std::pair<std::size_t, std::size_t> at(std::size_t index) const {
    if (fixed_size_) return {index * *fixed_size_, (index + 1) * *fixed_size_};
    const std::size_t begin = number_at(1, index);
    return {begin, is_view_ ? begin + number_at(2, index) : number_at(1, index + 1)};
  }

 private:
  [[nodiscard]] std::size_t number_at(int buffer, std::size_t index) const {
    const auto* const numbers = static_cast<const char*>(array_.buffers[buffer]);
    return is_large_ ? load_unaligned<std::uint64_t>(numbers + 8 * index)
                     : load_unaligned<std::uint32_t>(numbers + 4 * index);
  }

  const ArrowArray& array_;
  bool is_large_;
  bool is_view_;
  std::optional<std::size_t> fixed_size_;
};

bool have_same_shape(const StoredType& a, const StoredType& b) {
  return a.is_nested() == b.is_nested() && a.is_struct() == b.is_struct() && a.is_map() == b.is_map();
}

// Gives is_null(i), for one of the reader's rows.
auto null_test_of(const ArrayReader& array) {
  const void* const validity = may_have_nulls(array.array()) ? array.array().buffers[0] : nullptr;
  return [validity, indexes = array.indexes()](std::size_t i) {
    return validity != nullptr && !bit_in(validity, indexes.shifted_at(i));
  };
}

ArrayReader child_of(const ArrayReader& array, std::size_t child, const TableField& field, BatchRows rows) {
  return {*array.schema().children[child], *array.array().children[child], field.type.extension, rows};
}

class Packer {
 public:
  Packer(const TableColumn& column, const ValueSyntax& syntax, bool is_copied)
      : column_(column), syntax_(syntax), is_copied_(is_copied) {}

  // `field` describes the array in its file, and `type` is what it is packed as. The shapes differ only where all its
  // values are null.
  Parts pack(const ArrayReader& array, const TableField& field, const StoredType& type, bool is_entry = false) {
    if (!have_same_shape(field.type, type)) return nulls(array.rows());
    if (!type.is_nested()) return pack_leaf(array, field, type);
    return type.is_struct() ? pack_struct(array, field, type, is_entry) : pack_list(array, field, type);
  }

  ColumnReport report;
  std::string reason;  // Of the first fault that it met.

 private:
  // Calls put(out, i) for each value that is not null, which returns the end of its part.
  template <class IsNull, class Put>
  [[nodiscard]] Parts made(std::size_t count, std::size_t most_bytes, IsNull is_null, Put put) const {
    if (most_bytes + count > UINT32_MAX) throw data_error("column {} has a row of more than 4G", shown(column_.name));
    Parts parts{.starts = Indexes(count + 1)};
    char* const start = parts.bytes.room_for(most_bytes + count);
    char* out = start;
    std::uint32_t* const starts = parts.starts.data();
    for (std::size_t i = 0; i < count; ++i) {
      starts[i] = static_cast<std::uint32_t>(out - start);
      *out = 0;
      out = is_null(i) ? out + 1 : put(out, i);
    }
    starts[count] = static_cast<std::uint32_t>(out - start);
    parts.bytes.set_end(out);
    return parts;
  }

  [[nodiscard]] Parts nulls(std::size_t count) const {
    return made(count, 0, [](std::size_t) { return true; }, [](char* out, std::size_t) { return out; });
  }

  Parts pack_leaf(const ArrayReader& array, const TableField& field, const StoredType& stored) {
    const TableColumn leaf{.name = column_.name, .type = stored, .typed_by = column_.typed_by};
    const TypeRule rule = leaf.own_rule();
    Column values;
    TextArena arena;
    BadRows bad;
    const std::size_t count = array.rows();
    bad.reset(count);
    const ColumnReport found = read_column(array, field, leaf, rule, syntax_, {values, arena, bad, is_copied_});
    if (found.need) report.need = {.more_columns = true};
    if (report.refusal.empty()) report.refusal = found.refusal;
    const auto is_null = [flags = values.nulls.empty() ? nullptr : values.nulls.data()](std::size_t i) {
      return flags != nullptr && flags[i] != 0;
    };
    Parts parts;
    if (is_text(rule.type)) {
      std::size_t bytes = count * packed::kMostVarintBytes;
      for (const Text text : values.texts) bytes += text.size;
      parts = made(count, bytes, is_null, [texts = values.texts.data()](char* out, std::size_t i) {
        return copy_padded(packed::put_varint(out, texts[i].size + 1), texts[i].data, texts[i].size);
      });
    } else if (values.high_words.empty()) {
      parts = made(count, count * sizeof(Word), is_null,
                   [words = values.words.data()](char* out, std::size_t i) { return packed::put_word(out, words[i]); });
    } else {
      parts = made(count, count * sizeof(Int128), is_null,
                   [&](char* out, std::size_t i) { return packed::put_wide(out, values.wide_at(i)); });
    }
    if (bad.count() > 0 && reason.empty()) reason = bad.first_reason();
    for (std::uint32_t i = 0; bad.count() > 0 && i < count; ++i) {
      if (bad.contains(i)) parts.faults.push_back(i);
    }
    return parts;
  }

  // For the structs that are not null: each field of the type.
  std::vector<Parts> pack_fields(const ArrayReader& array, BatchRows present, const TableField& field,
                                 const StoredType& type, bool is_entry) {
    Names names;
    for (const ArrowSchema* child : std::span(array.schema().children, array.schema().n_children))
      names.emplace_back(child->name != nullptr ? child->name : "");
    std::vector<std::size_t> in_file = places_of_names(names, names_of(field.type.children));
    std::vector<std::size_t> in_type = places_of_names(names, names_of(type.children));
    if (is_entry) in_file = in_type = {0, 1};
    std::vector<Parts> fields;
    for (std::size_t f = 0; f < type.children.size(); ++f) {
      const std::size_t child = std::ranges::find(in_type, f) - in_type.begin();
      const TableField* const own =
          child < names.size() && present.count > 0 ? &field.type.children.at(in_file[child]) : nullptr;
      fields.push_back(own != nullptr ? pack(child_of(array, child, *own, present), *own, type.children[f].type)
                                      : nulls(present.count));
    }
    return fields;
  }

  // What lies within a null may be anything, so it is not read.
  Parts pack_struct(const ArrayReader& array, const TableField& field, const StoredType& type, bool is_entry) {
    const auto is_null = null_test_of(array);
    BatchRows present = array.indexes();
    Indexes owners;
    Indexes chosen;
    if (may_have_nulls(array.array())) {
      for (std::uint32_t i = 0; i < array.rows(); ++i) {
        if (!is_null(i)) chosen.push_back(static_cast<std::uint32_t>(present.at(owners.emplace_back(i))));
      }
      present = {0, chosen.size(), chosen.data(), present.shift};
    }
    const std::vector<Parts> fields = pack_fields(array, present, field, type, is_entry);
    std::size_t bytes = present.count * packed::kMostVarintBytes;
    for (const Parts& one : fields) bytes += one.bytes.size();
    Parts parts = made(array.rows(), bytes, is_null, [&, next = std::size_t{0}](char* out, std::size_t) mutable {
      std::size_t size = 0;
      for (const Parts& one : fields) size += one.starts[next + 1] - one.starts[next];
      out = packed::put_varint(out, size + 1);
      for (const Parts& one : fields)
        out = copy_padded(out, one.bytes.data() + one.starts[next], one.starts[next + 1] - one.starts[next]);
      ++next;
      return out;
    });
    for (const Parts& one : fields) {
      for (const std::uint32_t fault : one.faults) parts.faults.push_back(owners.empty() ? fault : owners[fault]);
    }
    return parts;
  }

  Parts pack_list(const ArrayReader& array, const TableField& field, const StoredType& type) {
    const auto is_null = null_test_of(array);
    const ItemRanges ranges(array.schema().format, array.array());
    const BatchRows indexes = array.indexes();
    Indexes firsts(array.rows() + 1);  // Among the items that are read.
    BatchRows items;
    bool are_in_one_run = true;
    for (std::size_t i = 0; i < array.rows(); ++i) {
      firsts[i] = static_cast<std::uint32_t>(items.count);
      if (is_null(i)) continue;
      const auto [begin, end] = ranges.at(indexes.shifted_at(i));
      if (items.count == 0) items.begin = begin;
      are_in_one_run &= begin == items.begin + items.count;
      items.count += end - begin;
    }
    firsts.back() = static_cast<std::uint32_t>(items.count);
    Indexes chosen(are_in_one_run ? 0 : items.count);
    for (std::size_t i = 0; !are_in_one_run && i < array.rows(); ++i)
      std::iota(chosen.begin() + firsts[i], chosen.begin() + firsts[i + 1], ranges.at(indexes.shifted_at(i)).first);
    if (!are_in_one_run) items = {0, items.count, chosen.data()};
    const TableField& own = field.type.children[0];
    const Parts inner =
        items.count > 0 ? pack(child_of(array, 0, own, items), own, type.children[0].type, type.is_map()) : nulls(0);
    const std::size_t bytes = inner.bytes.size() + 2 * packed::kMostVarintBytes * array.rows();
    Parts parts = made(array.rows(), bytes, is_null, [&](char* out, std::size_t i) {
      const std::size_t count = firsts[i + 1] - firsts[i];
      const std::size_t size = inner.starts[firsts[i + 1]] - inner.starts[firsts[i]];
      out = packed::put_varint(packed::put_varint(out, packed::varint_bytes(count) + size + 1), count);
      return copy_padded(out, inner.bytes.data() + inner.starts[firsts[i]], size);
    });
    for (const std::uint32_t fault : inner.faults)
      parts.faults.push_back(static_cast<std::uint32_t>(std::ranges::upper_bound(firsts, fault) - firsts.begin() - 1));
    return parts;
  }

  const TableColumn& column_;
  const ValueSyntax& syntax_;
  bool is_copied_;
};

}  // namespace

ColumnReport read_nested(const ArrayReader& array, const TableField& field, const TableColumn& column,
                         const TypeRule& rule, const ValueSyntax& syntax, const ColumnTarget& target) {
  // Where the files' types conflict, the job has asked for text, and each is read as its own.
  const StoredType& type = column.conflict.empty() ? column.type : field.type;
  if (!type.is_nested() || !is_text(rule.type)) {
    fill_with_nulls(storage_of(rule.type), array.rows(), target.values);
    return {};
  }
  Packer packer(column, syntax, target.is_copied);
  const Parts parts = packer.pack(array, field, type);
  for (const std::uint32_t row : parts.faults) target.bad_rows.mark(row, [&] { return packer.reason; });
  Column as_packed;
  Column& values = is_nested(rule.type) ? target.values : as_packed;
  values.texts.resize(array.rows());
  const char* at = target.arena.copy(parts.bytes.view()).data;
  for (std::size_t row = 0; row < array.rows(); ++row) {
    const Text body = packed::take_part(at);
    values.texts[row] = packed::is_null(body) ? empty_text() : body;
    if (packed::is_null(body)) values.set_null(row);
  }
  if (!is_nested(rule.type)) NestedJson(type, {.zone = syntax.zone}).convert(as_packed, target.values, target.arena);
  return packer.report;
}

std::size_t bytes_within(const ArrowSchema& schema, const ArrowArray& array, std::size_t begin, std::size_t end) {
  if (begin >= end) return 0;
  const std::string_view format = schema.format;
  if (!format.starts_with('+')) {
    const ArrayReader leaf(schema, array, "",
                           {.begin = begin - static_cast<std::size_t>(array.offset), .count = end - begin});
    return leaf.most_text_bytes() + (end - begin) * sizeof(Word);
  }
  std::size_t bytes = end - begin;
  if (format != "+s") {
    const ItemRanges ranges(format, array);
    std::tie(begin, end) = std::pair(ranges.at(begin).first, ranges.at(end - 1).second);
  }
  for (std::int64_t c = 0; c < array.n_children; ++c) {
    const auto offset = static_cast<std::size_t>(array.children[c]->offset);
    bytes += bytes_within(*schema.children[c], *array.children[c], offset + begin, offset + end);
  }
  return bytes;
}

}  // namespace keyfold
