#include "host/formats/arrow/parquet_leaves.h"

#include "host/columns/vectorised.h"
#include "host/formats/arrow/stored_values.h"
#include "host/formats/arrow/unpacking.h"

namespace keyfold {
namespace {

using Levels = Vector<std::uint8_t>;
using Physical = ParquetLeaf::Physical;

// Holds the values of one leaf, without its nulls.
class PhysicalValues {
 public:
  PhysicalValues(const ArrowType& type, const ParquetLeaf& leaf, RowBuffer::Values& values, std::size_t nulls)
      : values_(values), present_(values.words.size() - nulls) {
    values.pad_text();
    if (leaf.physical == Physical::kBytes) {
      fill(texts_, [&](std::size_t row) { return values.text_at(row); });
    } else if (leaf.physical == Physical::kFixedBytes) {
      fill_fixed_bytes(type, leaf.fixed_bytes);
    } else {
      fill_words(type);
    }
  }

  [[nodiscard]] LeafValues view() const { return {is_as_given_ ? values_.words : words_, texts_}; }

 private:
  template <class Value, class Make>
  void fill(Vector<Value>& out, Make make) {
    out.resize(present_ + 1);
    Value* next = out.data();
    const std::uint8_t* const nulls = values_.nulls.data();
    for (std::size_t row = 0, rows = values_.words.size(); row < rows; ++row) {
      *next = make(row);
      next += 1 - nulls[row];
    }
    out.resize(present_);
  }

  // Parquet has no times in whole seconds.
  void fill_words(const ArrowType& type) {
    using enum ArrowType::Kind;
    const Word* const words = values_.words.data();
    if (type.kind == kTime) {
      fill(words_, [&](std::size_t row) {
        return count_of_time(type, view_of(values_.text_at(row))) * (type.scale == 0 ? 1000 : 1);
      });
    } else if (type.kind == kTimestamp && type.scale < 6) {
      fill(words_, [words](std::size_t row) { return words[row] / 1000; });
    } else if (type.kind == kUnsigned && type.bytes == 4) {
      fill(words_, [words](std::size_t row) { return Word{static_cast<std::int32_t>(words[row])}; });
    } else if (present_ < values_.words.size()) {
      fill(words_, [words](std::size_t row) { return words[row]; });
    } else {
      is_as_given_ = true;
    }
  }

  // A decimal's bytes come with the highest first.
  void fill_fixed_bytes(const ArrowType& type, std::size_t size) {
    bytes_.resize(values_.words.size() * size + kPaddingBytes);
    fill(texts_, [&](std::size_t row) {
      char* const out = &bytes_[row * size];
      if (type.kind == ArrowType::Kind::kDecimal) {
        for (std::size_t i = 0; i < size; ++i) out[i] = static_cast<char>(values_.wide_at(row) >> 8 * (size - 1 - i));
      } else if (type.kind == ArrowType::Kind::kFloat) {
        const auto half = static_cast<_Float16>(float_of_word(values_.words[row]));
        std::memcpy(out, &half, sizeof half);
      } else {
        put_fixed_bytes(type, view_of(values_.text_at(row)), out);
      }
      return Text{out, size};
    });
  }

  const RowBuffer::Values& values_;
  std::size_t present_;
  bool is_as_given_ = false;
  Vector<Word> words_;
  Vector<Text> texts_;
  Vector<char> bytes_;
};

class Shredder {
 public:
  Shredder(const std::string& name, std::span<const ParquetLeaf> leaves, const Zone& zone,
           const std::function<void(const LeafSlots&)>& use)
      : name_(name), leaves_(leaves), zone_(zone), use_(use) {}

  void shred_flat(const StoredType& stored, RowBuffer::Values& values) {
    const std::size_t nulls = count_nulls(values);
    if (nulls > 0 && stored.is_required) fail_on_null();
    Levels definitions(nulls > 0 ? values.nulls.size() : 0);
    std::ranges::transform(std::span(values.nulls).first(definitions.size()), definitions.begin(), std::logical_not());
    give(stored, values, nulls, {.count = values.words.size(), .definitions = definitions});
  }

  void shred_nested(const StoredType& stored, RowBuffer::Values& values) {
    shred(stored, {.definitions = Levels(values.words.size(), 0), .bodies = bodies_of(values)}, {});
  }

 private:
  // The slots that have come as far as some field. Those whose definition is `defined` have a body.
  struct Slots {
    Levels definitions;
    Bodies bodies;
    std::uint8_t defined = 0;
    std::uint8_t depth = 0;  // Of lists.
  };

  [[noreturn]] void fail_on_null() const {
    throw data_error("column {} has a null where its type allows none", shown(name_));
  }

  void give(const StoredType& stored, RowBuffer::Values& values, std::size_t nulls, LeafSlots slots) {
    const ArrowType type = arrow_type(stored).value();
    prepare_for_file(type, stored, name_, zone_, values);
    const PhysicalValues physical(type, leaves_.front(), values, nulls);
    slots.values = physical.view();
    use_(slots);
    leaves_ = leaves_.subspan(1);
  }

  void leave_nulls_behind(bool is_required, Slots& slots) const {
    const bool has_nulls = std::ranges::any_of(slots.bodies, [](Text body) { return packed::is_null(body); });
    if (is_required && has_nulls) fail_on_null();
    if (is_required) return;
    const std::uint8_t defined = slots.defined++;
    if (!has_nulls) {
      return vectorised([levels = std::span(slots.definitions), defined] {
        for (std::uint8_t& level : levels) level += level == defined ? 1 : 0;
      });
    }
    const Text* body = slots.bodies.data();
    Text* kept = slots.bodies.data();
    for (std::uint8_t& level : slots.definitions) {
      if (level != defined) continue;
      const std::uint8_t is_there = packed::is_null(*body) ? 0 : 1;
      *kept = *body++;
      kept += is_there;
      level += is_there;
    }
    slots.bodies.resize(kept - slots.bodies.data());
  }

  // Each item gets a slot. An empty list keeps its own.
  static Slots items_of(const Slots& lists, std::span<const std::uint8_t> repetitions, Levels& item_repetitions) {
    std::size_t item_count = 0;
    for (Text list : lists.bodies) item_count += packed::take_varint(list.data);
    Slots items{Levels(lists.definitions.size() + item_count), Bodies(item_count),
                static_cast<std::uint8_t>(lists.defined + 1), static_cast<std::uint8_t>(lists.depth + 1)};
    item_repetitions.assign(items.definitions.size(), items.depth);
    const Text* list = lists.bodies.data();
    Text* item = items.bodies.data();
    std::size_t next = 0;
    for (std::size_t slot = 0; slot < lists.definitions.size(); ++slot) {
      item_repetitions[next] = repetitions.empty() ? 0 : repetitions[slot];
      const char* at = lists.definitions[slot] == lists.defined ? list++->data : nullptr;
      std::size_t count = at != nullptr ? packed::take_varint(at) : 0;
      if (count == 0) items.definitions[next++] = lists.definitions[slot];
      for (; count > 0; --count) {
        *item++ = packed::take_part(at);
        items.definitions[next++] = items.defined;
      }
    }
    items.definitions.resize(next);
    item_repetitions.resize(next);
    return items;
  }

  void shred(const StoredType& stored, Slots slots, std::span<const std::uint8_t> repetitions) {
    leave_nulls_behind(stored.is_required, slots);
    if (stored.is_struct()) {
      for (const TableField& field : stored.children)
        shred(field.type, {slots.definitions, take_fields(slots.bodies), slots.defined, slots.depth}, repetitions);
    } else if (stored.is_nested()) {
      Levels item_repetitions;
      slots = items_of(slots, repetitions, item_repetitions);
      shred(stored.children[0].type, std::move(slots), item_repetitions);
    } else {
      assert(slots.defined == leaves_.front().most_definition && slots.depth == leaves_.front().most_repetition);
      RowBuffer::Values values = values_of(std::exchange(slots.bodies, {}), arrow_type(stored).value().column_type());
      give(stored, values, 0, {slots.definitions.size(), slots.definitions, repetitions});
    }
  }

  const std::string& name_;
  std::span<const ParquetLeaf> leaves_;  // Those that are still to come.
  const Zone& zone_;
  const std::function<void(const LeafSlots&)>& use_;
};

}  // namespace

void for_each_leaf(const TableField& field, RowBuffer::Values& values, std::span<const ParquetLeaf> leaves,
                   const Zone& zone, const std::function<void(const LeafSlots&)>& use) {
  Shredder shredder(field.name, leaves, zone, use);
  if (field.type.is_nested()) return shredder.shred_nested(field.type, values);
  shredder.shred_flat(field.type, values);
}

}  // namespace keyfold
