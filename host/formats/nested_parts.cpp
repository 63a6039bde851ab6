#include "host/formats/nested_parts.h"

#include <array>

#include "host/formats/arrow_type.h"

namespace keyfold {
namespace {

using StepKind = packed::Step::Kind;

// A path that ends in this needs no value, and so any one leaf will do.
const std::string& no_field() {
  static const std::string name(1, '\0');
  return name;
}

std::string packed_key(const StoredType& stored, const std::string& name, const std::string& written,
                       const ValueSyntax& syntax) {
  const ColumnType type = arrow_type(stored).value().column_type();
  if (is_text(type) && !is_nested(type)) return written;
  const Bytes padded(written);
  const ParsedValue key = is_nested(type) || is_wide(type) ? ParsedValue() : parse_value(padded.view(), {type}, syntax);
  if (key.kind != ParsedValue::Kind::kValue)
    throw job_error("the keys of {} are {}, and {} is none", shown(name), describe(stored), shown(written));
  std::array<char, 1 + sizeof(Word)> part{};
  return {part.data() + 1, packed::put_word(part.data(), key.word)};
}

const TableField& take_step(const StoredType& from, const std::string& name, const NameStep& step,
                            const ValueSyntax& syntax, NestedPart& part) {
  if (from.is_struct() && step.kind != NameStep::Kind::kNumber) {
    const Names fields = names_of(from.children);
    const std::vector<std::size_t> matches = matching_names(fields, step.text);
    if (matches.size() != 1) {
      throw job_error("{} has {} field {}{}; it is {}", shown(name), matches.empty() ? "no" : "more than one",
                      shown(step.text), matches.empty() ? suggestion(step.text, fields) : "", describe(from));
    }
    part.steps.push_back({StepKind::kField, matches[0]});
    part.fields.push_back(fields[matches[0]]);
    return from.children[matches[0]];
  }
  if (from.is_map()) {
    const std::vector<TableField>& entry = from.children[0].type.children;
    part.steps.push_back({StepKind::kKey, 0, packed_key(entry[0].type, name, step.text, syntax)});
    return entry[1];
  }
  if (!from.is_nested() || from.is_struct())
    throw job_error("{} is {}, and has no part {}", shown(name), describe(from), shown(step.text));
  const Word number = step.kind == NameStep::Kind::kNumber ? whole_number<Word>(step.text).value() : 0;
  if (number < 1) throw job_error("{} is a list, whose items count from 1, as in {}[1]", shown(name), printable(name));
  part.steps.push_back({StepKind::kItem, static_cast<std::size_t>(number - 1)});
  return from.children[0];
}

using FieldPath = std::span<const std::string>;

// Adds to `leaves`, in which the field's first would be `first`.
void add_leaves(const TableField& field, std::span<const FieldPath> paths, int first, std::vector<int>& leaves) {
  const auto count_of = [](const TableField& one) { return static_cast<int>(leaves_of(one).size()); };
  const StoredType& type = field.type;
  if (!type.is_nested() || std::ranges::any_of(paths, &FieldPath::empty)) {
    for (int leaf = 0, count = count_of(field); leaf < count; ++leaf) leaves.push_back(first + leaf);
  } else if (type.is_map()) {
    const std::vector<TableField>& entry = type.children[0].type.children;
    add_leaves(entry[0], std::array{FieldPath()}, first, leaves);
    add_leaves(entry[1], paths, first + count_of(entry[0]), leaves);
  } else if (!type.is_struct()) {
    add_leaves(type.children[0], paths, first, leaves);
  } else {
    const std::size_t known = leaves.size();
    int next = first;
    for (const TableField& child : type.children) {
      std::vector<FieldPath> inner;
      for (const FieldPath path : paths) {
        if (folded_name(path[0]) == folded_name(child.name)) inner.push_back(path.subspan(1));
      }
      if (!inner.empty()) add_leaves(child, inner, next, leaves);
      next += count_of(child);
    }
    if (leaves.size() == known && !type.children.empty())
      add_leaves(type.children[0], std::array{FieldPath(&no_field(), 1)}, first, leaves);
  }
}

}  // namespace

NestedPart find_part(const StoredType& whole, std::string name, std::span<const NameStep> steps,
                     const ValueSyntax& syntax) {
  if (!arrow_type(whole)) throw job_error("column {} is {}, which keyfold cannot read", shown(name), describe(whole));
  NestedPart part;
  const StoredType* stored = &whole;
  for (const NameStep& step : steps) {
    stored = &take_step(*stored, name, step, syntax, part).type;
    name += step.kind == NameStep::Kind::kNumber ? "[" + step.text + "]" : "." + step.text;
  }
  part.stored = nullable(*stored);
  return part;
}

NestedPart length_part() { return {.steps = {{StepKind::kLength}}, .stored = {"l"}, .fields = {no_field()}}; }

std::vector<int> leaves_in_use(const TableField& field, const Uses& uses) {
  std::vector<FieldPath> paths(uses.parts.begin(), uses.parts.end());
  if (paths.empty() || uses.has_any()) paths = {FieldPath()};
  std::vector<int> leaves;
  add_leaves(field, paths, 0, leaves);
  return leaves;
}

}  // namespace keyfold
