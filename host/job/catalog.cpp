#include "host/job/catalog.h"

#include <algorithm>

namespace keyfold {
namespace {

bool has_name(const Names& names, const std::string& name) { return std::ranges::find(names, name) != names.end(); }

class NameCollector {
 public:
  void add(const ColumnRef& ref) {
    if (ref.is_star() || ref.position() || !matching_names(derived_, ref.name).empty()) return;
    if (!has_name(names_, ref.name)) names_.push_back(ref.name);
  }
  void add(const Syntax& node) {
    if (node.op == Op::kColumn) add(ColumnRef{node.text, node.quoted});
    for (const Syntax& argument : node.arguments) add(argument);
  }
  void add(const Derivation& derivation) {
    add(derivation.expression.root);
    derived_.push_back(derivation.name);
  }
  Names take() { return std::move(names_); }

 private:
  Names names_;
  Names derived_;
};

}  // namespace

Names names_used(const Job& job) {
  NameCollector names;
  for (const ColumnDeclaration& declaration : job.types) names.add(declaration.column);
  for (const Derivation& derivation : job.derivations) names.add(derivation);
  for (const Expression& filter : job.filters) names.add(filter.root);
  for (const ColumnRef& ref : job.group_by) names.add(ref);
  for (const KeyItem& key : job.sort_by) names.add(key.column);
  for (const ColumnRef& ref : job.partition_by) names.add(ref);
  for (const SelectItem& item : job.select) {
    if (item.column) names.add(*item.column);
  }
  return names.take();
}

Catalog::Catalog(const Job& job, const Sample& sample, HeaderRule& header) : job_(job), header_(header) {
  const FileLayout* const layout = sample.first_layout();
  // With no input at all, any name will do.
  names_ = layout != nullptr ? layout->header : header.wanted;
  field_count_ = names_.empty() ? sample.first_row_fields() : names_.size();
  if (job.dialect.fields == Dialect::Fields::kFixedWidth) {
    names_.clear();
    field_count_ = 0;
  }
  names_.resize(std::max(names_.size(), job.columns.size()));
  field_count_ = std::max(field_count_, names_.size());
  for (std::size_t field = 0; field < job.columns.size(); ++field) {
    names_[field] = job.columns[field].column.name;
    if (const std::optional<DeclaredType>& type = job.columns[field].type) declared_types_[field] = *type;
  }
  for (const ColumnDeclaration& declaration : job.types) {
    const DeclaredType type = declaration.type.value();
    for (std::size_t field = 0; declaration.column.is_star() && field < field_count_; ++field)
      declared_types_[field] = type;
    if (!declaration.column.is_star()) declared_types_[find_field(declaration.column).index] = type;
  }
  add({.name = "the whole row", .declared = DeclaredType{{Type::kText}}, .verbatim = true});
}

Names Catalog::input_names() const {
  Names names = names_;
  while (names.size() < field_count_) names.push_back(fmt::format("c{}", names.size() + 1));
  return names;
}

Catalog::Field Catalog::find_field(const ColumnRef& ref) const {
  const std::optional<std::size_t> position = ref.position();
  const bool may_be_name = !position || (!is_digit(ref.name[0]) && has_name(names_, ref.name));
  const std::vector<std::size_t> matches = may_be_name ? matching_names(names_, ref.name) : std::vector<std::size_t>();
  if (matches.size() > 1)
    throw job_error("more than one column is called {} (name one by position: c{} or c{})", shown(ref.name),
                    matches[0] + 1, matches[1] + 1);
  if (matches.size() == 1) return {matches[0], header_.has_header && job_.columns.empty()};
  const bool count_is_known =
      job_.dialect.fields == Dialect::Fields::kFixedWidth || (header_.has_header && header_.must_equal);
  if (position && *position < (count_is_known ? field_count_ : kMostColumns)) return {*position, false};
  Names known = input_names();
  known.insert(known.end(), derived_names_.begin(), derived_names_.end());
  throw job_error("{}{}", describe_unknown_column(ref.name, known),
                  names_.empty() ? " (name them with --columns, or try --header)" : "");
}

std::uint32_t Catalog::add(JobColumn column) {
  columns_.push_back(std::move(column));
  return static_cast<std::uint32_t>(columns_.size() - 1);
}

std::uint32_t Catalog::input_column(Field field, const std::string& name) {
  const auto [known, is_new] = column_of_field_.try_emplace(field.index);
  if (is_new) {
    JobColumn column{field.index < names_.size() ? names_[field.index] : fmt::format("c{}", field.index + 1),
                     FieldSource{.index = field.index}, field.index};
    if (job_.dialect.fields == Dialect::Fields::kFixedWidth) column.source = job_.columns[field.index].bytes;
    if (declared_types_.contains(field.index)) column.declared = declared_types_[field.index];
    known->second = add(std::move(column));
  }
  if (field.by_name) {
    const std::size_t wanted = std::ranges::find(header_.wanted, name) - header_.wanted.begin();
    if (wanted == header_.wanted.size()) header_.wanted.push_back(name);
    columns_[known->second].source = {FieldSource::Kind::kHeaderName, wanted};
  }
  return known->second;
}

std::uint32_t Catalog::resolve(const ColumnRef& ref) {
  const std::vector<std::size_t> derived = matching_names(derived_names_, ref.name);
  // An exact match of either kind comes before one that ignores case.
  const bool is_input = derived.empty() || (!has_name(derived_names_, ref.name) && has_name(names_, ref.name));
  return is_input ? input_column(find_field(ref), ref.name) : derived_columns_[derived.back()];
}

std::vector<std::uint32_t> Catalog::expand(const ColumnRef& ref) {
  if (!ref.is_star()) return {resolve(ref)};
  expanded_star_ = true;
  std::vector<std::uint32_t> all;
  for (std::size_t field = 0; field < std::max<std::size_t>(field_count_, 1); ++field) {
    const bool is_replaced = field < names_.size() && has_name(derived_names_, names_[field]);
    all.push_back(is_replaced ? resolve({names_[field]}) : input_column({field, false}, ""));
  }
  return all;
}

std::uint32_t Catalog::add_derived(const std::string& name, std::optional<std::uint32_t> same_as) {
  derived_names_.push_back(name);
  return derived_columns_.emplace_back(add({.name = name, .same_as = same_as}));
}

std::uint32_t Catalog::add_verbatim(std::uint32_t column) {
  const JobColumn& original = columns_[column];
  return add({original.name, original.source, original.field, DeclaredType{{Type::kText}}, true});
}

Uses& Catalog::uses(std::uint32_t column) {
  while (const std::optional<std::uint32_t> original = columns_[column].same_as) column = *original;
  return columns_[column].uses;
}

}  // namespace keyfold
