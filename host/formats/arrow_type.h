// Arrow's types, and the engine's type for each.
#pragma once

#include <optional>

#include "host/formats/stored_type.h"
#include "host/types/type.h"
#include "host/types/zone.h"

namespace keyfold {

struct ArrowType {
  enum class Kind {
    kNull,
    kBool,
    kSigned,
    kUnsigned,
    kFloat,
    kDecimal,
    kDuration,
    kDate,
    kTimestamp,
    kTime,
    kText,
    kView,
    kFixedBytes,
    kUuid,
    kNested
  };

  Kind kind = Kind::kNull;
  int bytes = 0;   // Of a value, or of a text's offset.
  int digits = 0;  // The most that an exact number has.
  int scale = 0;   // The places of a decimal, or of a time's seconds.
  std::string zone;
  std::uint32_t nesting = 0;  // As in ColumnType.

  // A time of day and a UUID are text, spelled so that they keep their order. A duration is its exact seconds.
  [[nodiscard]] ColumnType column_type() const;
  [[nodiscard]] bool is_exact() const {
    return kind == Kind::kSigned || kind == Kind::kUnsigned || kind == Kind::kDecimal;
  }
  [[nodiscard]] bool is_bytes() const {
    return kind == Kind::kText || kind == Kind::kView || kind == Kind::kFixedBytes;
  }
};

// Nothing for the few that keyfold cannot hold, such as a union, and for a nested type with one of those in it.
std::optional<ArrowType> arrow_type(const StoredType& stored);

// The type that holds the values of both, if there is one, with the metadata on which they agree. A struct gets the
// fields of both.
std::optional<StoredType> common_stored_type(const StoredType& a, const StoredType& b);

// Leaves only what `other` says too.
void keep_shared(KeyValues& metadata, const KeyValues& other);

// Whether a column of that type can be written as it was stored.
bool holds_just(const StoredType& stored, ColumnType type);
// For a result that is no stored value.
StoredType usual_stored_type(ColumnType type, const Zone& zone);
// The stored type if it holds just that type, and else the usual one.
inline StoredType stored_or_usual_type(const StoredType& stored, ColumnType type, const Zone& zone) {
  return holds_just(stored, type) ? stored : usual_stored_type(type, zone);
}

// For messages.
std::string describe(const StoredType& stored);

}  // namespace keyfold
