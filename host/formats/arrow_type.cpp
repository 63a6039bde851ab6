#include "host/formats/arrow_type.h"

#include <fmt/core.h>

#include <xxhash.h>
#include <algorithm>
#include <map>
#include <numeric>

#include "host/base/strings.h"
#include "host/formats/column_names.h"
#include "kernels/plain_values.h"

namespace keyfold {
namespace {

using ArrowKind = ArrowType::Kind;

constexpr std::string_view kTimeUnits = "smun";  // Each has three more places.

std::optional<ArrowType> decimal_type(std::string_view parameters) {
  std::vector<int> numbers;
  for (const std::string& piece : pieces_of(parameters, ',')) numbers.push_back(whole_number<int>(piece).value_or(-1));
  numbers.resize(3, 128);
  const auto [digits, scale, bits] = std::tuple(numbers[0], numbers[1], numbers[2]);
  if (digits > kMostWideDigits || scale < 0 || scale > digits || bits > 128) return std::nullopt;
  return ArrowType{ArrowKind::kDecimal, bits / 8, digits, scale};
}

std::optional<ArrowType> time_type(std::string_view format) {
  const std::size_t unit = format.size() >= 3 ? kTimeUnits.find(format[2]) : std::string_view::npos;
  if (unit == std::string_view::npos) return std::nullopt;
  const int scale = 3 * static_cast<int>(unit);
  if (format[1] == 's') return ArrowType{ArrowKind::kTimestamp, 8, 0, scale, std::string(format.substr(4))};
  if (format[1] == 't') return ArrowType{ArrowKind::kTime, scale <= 3 ? 4 : 8, 0, scale};
  if (format[1] == 'D') return ArrowType{ArrowKind::kDuration, 8, 0, scale};
  return std::nullopt;
}

std::string decimal_format(int digits, int scale) { return fmt::format("d:{},{}", digits, scale); }

std::optional<std::string> common_exact_format(const ArrowType& a, const ArrowType& b) {
  const int scale = std::max(a.scale, b.scale);
  const int whole_digits = std::max(a.digits - a.scale, b.digits - b.scale);
  const auto fits_a_word = [](const ArrowType& type) { return type.column_type().type == Type::kInt; };
  if (fits_a_word(a) && fits_a_word(b)) return "l";
  if (whole_digits + scale > kMostWideDigits) return std::nullopt;
  return decimal_format(whole_digits + scale, scale);
}

// One instant makes instants of them all.
std::optional<std::string> common_time_format(const ArrowType& a, const ArrowType& b) {
  if (a.kind == ArrowKind::kDate && b.kind == ArrowKind::kDate) return "tdD";
  const bool agree = a.zone == b.zone || a.zone.empty() || b.zone.empty();
  return fmt::format("ts{}:{}", kTimeUnits[std::max(a.scale, b.scale) / 3], agree ? std::max(a.zone, b.zone) : "UTC");
}

bool is_list(const StoredType& stored) {
  const std::string& format = stored.format;
  return format == "+l" || format == "+L" || format == "+vl" || format == "+vL" || format.starts_with("+w:");
}

std::optional<std::string> common_format(const StoredType& first, const StoredType& second) {
  const std::optional<ArrowType> a = arrow_type(first);
  const std::optional<ArrowType> b = arrow_type(second);
  if (!a || !b) return std::nullopt;
  if (is_list(first) && is_list(second)) return "+l";
  if (first.is_nested() || second.is_nested()) return std::nullopt;
  if (a->is_exact() && b->is_exact()) return common_exact_format(*a, *b);
  const auto is_floatable = [](const ArrowType& type) {
    return type.kind == ArrowKind::kFloat || type.column_type().type == Type::kInt;
  };
  if (a->kind == ArrowKind::kDuration && b->kind == ArrowKind::kDuration)
    return (a->scale > b->scale ? first : second).format;
  if (a->kind == ArrowKind::kDuration || b->kind == ArrowKind::kDuration) return std::nullopt;
  if (is_floatable(*a) && is_floatable(*b)) return "g";
  if (is_time(a->column_type()) && is_time(b->column_type())) return common_time_format(*a, *b);
  if (a->is_bytes() && b->is_bytes()) return first.is_bytes() || second.is_bytes() ? "z" : "u";
  return std::nullopt;
}

// Two types whose values are packed alike have the same hash.
std::optional<ArrowType> nested_type(const StoredType& stored) {
  if (!stored.is_struct() && !stored.is_map() && !is_list(stored)) return std::nullopt;
  std::string shape = is_list(stored) ? "+l" : stored.format;
  for (const TableField& child : (stored.is_map() ? stored.children.at(0).type : stored).children) {
    const std::optional<ArrowType> inner = arrow_type(child.type);
    if (!inner) return std::nullopt;
    const ColumnType type = inner->column_type();
    shape += fmt::format(" {} {} {} {}", stored.is_struct() ? child.name : "", type_name(type), type.is_instant,
                         type.nesting);
  }
  return ArrowType{.kind = ArrowKind::kNested, .nesting = XXH32(shape.data(), shape.size(), 0) | 1};
}

// A list's item and a map's key and value go by their places, since writers name them differently.
std::optional<std::vector<TableField>> common_children(const StoredType& a, const StoredType& b, bool by_place) {
  std::vector<std::size_t> places = places_of_names(names_of(b.children), names_of(a.children));
  if (by_place) std::iota(places.begin(), places.end(), 0);
  std::vector<TableField> children = a.children;
  for (std::size_t c = 0; c < children.size(); ++c) children[c].type.is_required &= std::ranges::count(places, c) > 0;
  for (std::size_t c = 0; c < places.size(); ++c) {
    if (places[c] >= a.children.size()) {
      children.emplace_back(b.children[c]).type.is_required = false;
      continue;
    }
    StoredType& own = children[places[c]].type;
    const StoredType& other = b.children[c].type;
    if (a.is_map()) {
      std::optional<std::vector<TableField>> entry = common_children(own, other, /*by_place=*/true);
      if (!entry) return std::nullopt;
      own.children = std::move(*entry);
    } else if (own.format == "n" || other.format == "n") {
      own = nullable(own.format == "n" ? other : own);
    } else if (std::optional<StoredType> common = common_stored_type(own, other)) {
      own = std::move(*common);
    } else {
      return std::nullopt;
    }
  }
  return children;
}

}  // namespace

ColumnType ArrowType::column_type() const {
  switch (kind) {
    case Kind::kBool: return {Type::kBool};
    case Kind::kSigned: return {Type::kInt};
    case Kind::kDuration: return {scale > 0 ? Type::kDecimal : Type::kInt, scale};
    case Kind::kUnsigned: return {bytes == 8 ? Type::kWideDecimal : Type::kInt};
    case Kind::kFloat: return {Type::kFloat};
    case Kind::kDecimal: return {digits > kMostDecimalDigits ? Type::kWideDecimal : Type::kDecimal, scale};
    case Kind::kDate: return {Type::kDate};
    case Kind::kTimestamp:
      return {.type = scale == 9 ? Type::kNanoTimestamp : Type::kTimestamp, .is_instant = !zone.empty()};
    default: return {.type = Type::kText, .nesting = nesting};
  }
}

std::optional<ArrowType> arrow_type(const StoredType& stored) {
  using enum ArrowType::Kind;
  static const std::map<std::string_view, ArrowType> kFixedTypes{{"n", {kNull}},
                                                                 {"b", {kBool}},
                                                                 {"c", {kSigned, 1, 3}},
                                                                 {"s", {kSigned, 2, 5}},
                                                                 {"i", {kSigned, 4, 10}},
                                                                 {"l", {kSigned, 8, 19}},
                                                                 {"C", {kUnsigned, 1, 3}},
                                                                 {"S", {kUnsigned, 2, 5}},
                                                                 {"I", {kUnsigned, 4, 10}},
                                                                 {"L", {kUnsigned, 8, 20}},
                                                                 {"e", {kFloat, 2}},
                                                                 {"f", {kFloat, 4}},
                                                                 {"g", {kFloat, 8}},
                                                                 {"u", {kText, 4}},
                                                                 {"U", {kText, 8}},
                                                                 {"z", {kText, 4}},
                                                                 {"Z", {kText, 8}},
                                                                 {"vu", {kView}},
                                                                 {"vz", {kView}},
                                                                 {"tdD", {kDate, 4}},
                                                                 {"tdm", {kDate, 8}}};
  const std::string_view format = stored.format;
  if (const auto found = kFixedTypes.find(format); found != kFixedTypes.end()) return found->second;
  if (stored.is_nested()) return nested_type(stored);
  if (format == "w:16" && stored.extension == StoredType::kUuid) return ArrowType{kUuid, 16};
  if (format.starts_with("w:")) return ArrowType{kFixedBytes, whole_number<int>(format.substr(2)).value_or(0)};
  if (format.starts_with("d:")) return decimal_type(format.substr(2));
  return format.starts_with('t') ? time_type(format) : std::nullopt;
}

void keep_shared(KeyValues& metadata, const KeyValues& other) {
  std::erase_if(metadata, [&](const auto& entry) {
    const auto found = other.find(entry.first);
    return found == other.end() || found->second != entry.second;
  });
}

std::optional<StoredType> common_stored_type(const StoredType& a, const StoredType& b) {
  StoredType common = a;
  if (a.format != b.format || a.extension != b.extension) {
    const std::optional<std::string> format = common_format(a, b);
    if (!format) return std::nullopt;
    common.format = *format;
    common.extension.clear();
  }
  if (a.is_nested()) {
    std::optional<std::vector<TableField>> children = common_children(a, b, /*by_place=*/!a.is_struct());
    if (!children) return std::nullopt;
    common.children = std::move(*children);
  }
  common.is_required &= b.is_required;
  common.may_have_nanos |= b.may_have_nanos;
  if (a.index_format != b.index_format) common.index_format = "i";
  common.is_ordered |= b.is_ordered;
  if (a.categories != b.categories) common.categories.clear();
  if (a.annotation != b.annotation) common.annotation.clear();
  keep_shared(common.metadata, b.metadata);
  keep_shared(common.table_entries, b.table_entries);
  return common;
}

bool holds_just(const StoredType& stored, ColumnType type) {
  const std::optional<ArrowType> own = arrow_type(stored);
  return own && own->column_type() == type;
}

StoredType usual_stored_type(ColumnType type, const Zone& zone) {
  std::string zone_name;
  if (type.is_instant) zone_name = zone.is_named() ? zone.name() : "UTC";
  switch (type.type) {
    case Type::kInt: return {"l"};
    case Type::kDecimal: return {decimal_format(kMostDecimalDigits, type.scale)};
    case Type::kWideDecimal: return {decimal_format(kMostWideDigits, type.scale)};
    case Type::kFloat: return {"g"};
    case Type::kDate: return {"tdD"};
    case Type::kTimestamp: return {"tsu:" + zone_name};
    case Type::kNanoTimestamp: return {"tsn:" + zone_name};
    case Type::kBool: return {"b"};
    case Type::kText: break;
  }
  return {"u"};
}

std::string describe(const StoredType& stored) {
  if (stored.is_map() || is_list(stored)) {
    const StoredType& item = stored.children.at(0).type;
    if (!stored.is_map()) return fmt::format("list<{}>", describe(item));
    return fmt::format("map<{},{}>", describe(item.children.at(0).type), describe(item.children.at(1).type));
  }
  if (stored.is_struct()) {
    Names fields;
    for (const TableField& field : stored.children)
      fields.push_back(printable(field.name) + ":" + describe(field.type));
    return fmt::format("struct<{}>", joined(fields, ","));
  }
  if (stored.format.starts_with("+u")) return "a union";
  const std::optional<ArrowType> type = arrow_type(stored);
  if (!type) return fmt::format("of the type {}", shown(stored.format));
  if (type->kind == ArrowKind::kDecimal) return fmt::format("decimal({},{})", type->digits, type->scale);
  if (type->kind == ArrowKind::kUnsigned) return "unsigned";
  if (type->kind == ArrowKind::kDuration) return fmt::format("a duration in 1e-{} s", type->scale);
  if (type->kind == ArrowKind::kTime) return fmt::format("a time of day in 1e-{} s", type->scale);
  if (type->kind == ArrowKind::kUuid) return "a UUID";
  return type_name(type->column_type()) + (type->zone.empty() ? "" : " with a zone");
}

}  // namespace keyfold
