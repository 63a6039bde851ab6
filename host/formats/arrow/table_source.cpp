// The source for Parquet, ORC and Arrow files. Their types are final, so nothing is guessed.

#include "host/formats/arrow/arrow_formats.h"
#include "host/formats/arrow/arrow_type.h"
#include "host/formats/arrow/table_reading.h"
#include "host/formats/decisions.h"

namespace keyfold {

// Part of a cluster's plan, so a change here needs a new record version.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredType, format, extension, is_required)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableColumn, name, type, problem)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableFindings, columns, bytes_per_row)

namespace {

class TableSource final : public Source {
 public:
  TableSource(TableFormat format, const SourceRequest& request)
      : format_(format),
        options_(request.options),
        budget_(request.budget),
        files_(format, request.options.temp_dir),
        found_(request.decisions != nullptr ? decode_decisions(*request.decisions).get<TableFindings>()
                                            : files_.find_columns(request.inputs, request.budget.threads)),
        info_{.field_count = found_.columns.size(),
              .count_is_final = !found_.columns.empty(),
              .takes_any_name = found_.columns.empty(),
              .bytes_per_row = found_.bytes_per_row,
              .description = std::string(title_of(format))} {
    if (found_.columns.empty()) info_.names = request.names_used;
    for (std::size_t field = 0; field < found_.columns.size(); ++field) {
      const TableColumn& column = found_.columns[field];
      info_.names.push_back(column.name);
      info_.types[field] = {arrow_type(column.type).value_or(ArrowType()).column_type()};
      info_.stored_types[field] = column.type;
    }
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  [[nodiscard]] std::string decisions() const override { return encode_decisions(found_); }

  void guess_types(Selection& selection) override {
    for (SelectedColumn& selected : selection.columns) {
      if (!selected.is_read()) continue;
      if (selected.field < found_.columns.size()) {
        check(selected);
      } else if (!selected.declared) {
        selected.rule.type = {selected.uses.as_text || selected.uses.meets_text ? Type::kText : Type::kInt};
        selected.shows_no_values = true;
      }
    }
  }

  [[nodiscard]] std::unique_ptr<Reading> read(std::span<const Input> inputs, const Selection& selection,
                                              const ReadingOptions& options) const override {
    return read_tables({files_, found_.columns, budget_, options_.syntax.zone}, inputs, selection, options);
  }

  [[nodiscard]] bool is_splittable(const Input& input) const override {
    return format_ != TableFormat::kArrowFile && !input.tape && input.compression == Compression::kNone &&
           input.size > 0;
  }

  [[nodiscard]] std::vector<std::uint64_t> cut(const Input& input, const Selection& /*selection*/,
                                               std::uint64_t split_bytes, Cuts /*cuts*/) const override {
    std::atomic<std::uint64_t> bytes_read = 0;
    const std::vector<std::uint64_t> offsets = files_.open(input, bytes_read)->part_offsets;
    std::vector<std::uint64_t> cuts;
    if (!std::ranges::is_sorted(offsets)) return cuts;  // Then ranges would change the order of the rows.
    for (const std::uint64_t offset : offsets) {
      if (offset >= (cuts.empty() ? 0 : cuts.back()) + split_bytes) cuts.push_back(offset);
    }
    return cuts;
  }

 private:
  void check(SelectedColumn& selected) const {
    const TableColumn& column = found_.columns[selected.field];
    if (!column.problem.empty())
      throw Error(arrow_type(column.type) ? Status::kBadData : Status::kBadJob, column.problem);
    if (selected.form != SelectedColumn::Form::kValue) return;
    const ColumnType type = info_.types.at(selected.field).type;
    if (selected.rule.open_scale && type.type == Type::kDecimal) selected.rule = {type};
    if (selected.rule.type == type) return;
    throw job_error("column {} is {}, and a {} file's types are final (convert it with --derive, as in x=float(x))",
                    shown(column.name), describe(column.type), title_of(format_));
  }

  TableFormat format_;
  const InputOptions& options_;
  MemoryBudget budget_;
  TableFiles files_;
  TableFindings found_;
  SourceInfo info_;
};

}  // namespace

std::unique_ptr<Source> open_table_source(TableFormat format, const SourceRequest& request) {
  return std::make_unique<TableSource>(format, request);
}

}  // namespace keyfold
