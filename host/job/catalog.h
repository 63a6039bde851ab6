// The columns that a job uses, numbered as they are first named.
#pragma once

#include <map>
#include <vector>

#include "host/input/sample.h"
#include "host/job/job.h"

namespace keyfold {

// What the job does with a column, which guides the guess of its type.
struct Uses {
  bool examined = false;  // By any function or expression.
  bool calculated = false;
  bool ordered = false;
  bool grouped = false;
  bool as_text = false;
  bool as_time = false;
  bool meets_text = false;  // It is compared with quoted text.
};

struct JobColumn {
  std::string name;
  std::optional<FieldSource> source;  // None for a derived column.
  std::size_t field = 0;              // In the first file.
  std::optional<DeclaredType> declared;
  bool verbatim = false;
  std::optional<std::uint32_t> same_as;  // A derived column that only renames this one.
  Uses uses;
  TypeRule rule;
};

// The names that the job needs a header to hold.
Names names_used(const Job& job);

class Catalog {
 public:
  // `header` gains the names that are found to be needed.
  Catalog(const Job& job, const Sample& sample, HeaderRule& header);

  std::uint32_t resolve(const ColumnRef& ref);
  // Also takes `*`.
  std::vector<std::uint32_t> expand(const ColumnRef& ref);
  std::uint32_t add_derived(const std::string& name, std::optional<std::uint32_t> same_as);
  // A text column with another's field as it was written.
  std::uint32_t add_verbatim(std::uint32_t column);

  Uses& uses(std::uint32_t column);
  std::vector<JobColumn>& columns() { return columns_; }
  // Of all the input's columns.
  [[nodiscard]] Names input_names() const;
  [[nodiscard]] const std::map<std::size_t, DeclaredType>& declared_types() const { return declared_types_; }
  [[nodiscard]] bool expanded_star() const { return expanded_star_; }

 private:
  struct Field {
    std::size_t index;
    bool by_name;
  };
  [[nodiscard]] Field find_field(const ColumnRef& ref) const;
  std::uint32_t input_column(Field field, const std::string& name);
  std::uint32_t add(JobColumn column);

  const Job& job_;
  HeaderRule& header_;
  Names names_;
  std::size_t field_count_;
  std::map<std::size_t, DeclaredType> declared_types_;
  std::vector<JobColumn> columns_;
  std::map<std::size_t, std::uint32_t> column_of_field_;
  Names derived_names_;
  std::vector<std::uint32_t> derived_columns_;
  bool expanded_star_ = false;
};

}  // namespace keyfold
