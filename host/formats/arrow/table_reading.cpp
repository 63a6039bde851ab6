#include "host/formats/arrow/table_reading.h"

#include <iomanip>
#include <sstream>

#include "host/formats/arrow/array_reader.h"
#include "host/formats/arrow/batch_queue.h"

namespace keyfold {
namespace {

class TableBlockReader final : public BlockReader {
 public:
  TableBlockReader(const TableSetting& setting, const Selection& selection, BatchQueue& queue, bool keeps_rejects)
      : setting_(setting), selection_(selection), queue_(queue), keeps_rejects_(keeps_rejects) {}

  bool next(PieceReport& report) override {
    if (!queue_.next(piece_)) return false;
    report = {.number = piece_.number,
              .input = piece_.table->input,
              .bytes = piece_.bytes,
              .failure = piece_.failure,
              .long_row_message = piece_.long_row_message};
    return true;
  }

  void parse(Block& block, PieceReport& report) override {
    block.rows = report.lines = piece_.rows;
    bad_rows_.reset(piece_.rows);
    for (std::size_t c = 0; c < selection_.columns.size() && piece_.rows > 0; ++c) {
      const SelectedColumn& selected = selection_.columns[c];
      if (!selected.is_read()) continue;
      Column& column = block.columns[c];
      const ColumnType type = type_of(selected);
      read(selected, 0, piece_.rows, column, block.arena, [&](std::size_t row) {
        bad_rows_.mark(row, [&] {
          return fmt::format("column {} has a value outside the range of {}", shown(selected.name), type_name(type));
        });
      });
      if (is_text(type) || !is_text(selected.rule.type)) continue;
      // A function of text reads it, or the keyfield partitioner.
      for (std::size_t row = 0; row < piece_.rows; ++row)
        column.texts.push_back(block.arena.copy(text_at(selected, column, row)));
      column.words.clear();
      column.high_words.clear();
    }
  }

  BadRows& bad_rows() override { return bad_rows_; }
  void report_bad_rows(PieceReport& report) const override {
    report_rejects(*this, bad_rows_, piece_.rows, keeps_rejects_, report);
  }

  // The values that the job reads, between commas.
  [[nodiscard]] std::string_view row_text(std::size_t row) const override {
    Names values;
    for (const SelectedColumn& selected : selection_.columns) {
      if (selected.form != SelectedColumn::Form::kValue) continue;
      Column column;
      TextArena arena;
      read(selected, row, 1, column, arena, [](std::size_t) {});
      const std::string text = text_at(selected, column, 0);
      std::ostringstream quoted;
      quoted << std::quoted(text, '"', '"');
      values.push_back(text.find_first_of(",\"\r\n") == std::string::npos ? text : quoted.str());
    }
    return row_text_ = joined(values, ",");
  }

 private:
  [[nodiscard]] ColumnType type_of(const SelectedColumn& selected) const {
    return selected.field < setting_.columns.size()
               ? arrow_type(setting_.columns[selected.field].type).value().column_type()
               : selected.rule.type;
  }

  void read(const SelectedColumn& selected, std::size_t begin, std::size_t rows, Column& column, TextArena& arena,
            const std::function<void(std::size_t)>& on_misfit) const {
    const auto child = piece_.table->children.find(selected.field);
    if (child == piece_.table->children.end()) return fill_with_nulls(storage_of(type_of(selected)), rows, column);
    ArrayReader(*piece_.batch, child->second, setting_.columns[selected.field].type.extension, piece_.begin + begin,
                rows)
        .read(type_of(selected), column, arena, on_misfit);
  }

  [[nodiscard]] std::string text_at(const SelectedColumn& selected, const Column& column, std::size_t row) const {
    return column.is_null(row)
               ? ""
               : value_text(type_of(selected), setting_.columns[selected.field].type, column, row, setting_.zone);
  }

  const TableSetting& setting_;
  const Selection& selection_;
  BatchQueue& queue_;
  bool keeps_rejects_;
  TablePiece piece_;
  BadRows bad_rows_;
  mutable std::string row_text_;
};

QueueOptions queue_options(const MemoryBudget& budget, const Selection& selection, const ReadingOptions& options) {
  constexpr std::size_t kMostPieceRows = 16384;
  std::set<std::size_t> columns;
  for (const SelectedColumn& column : selection.columns) {
    if (column.is_read()) columns.insert(column.field);
  }
  // As many rows as a piece of text with short fields has.
  const std::size_t rows = options.piece_bytes / (4 * std::max<std::size_t>(columns.size(), 1));
  return {.columns = {columns.begin(), columns.end()},
          .piece_rows = std::clamp<std::size_t>(std::min(rows, options.most_rows), 1, kMostPieceRows),
          .piece_text_bytes = 4 * options.piece_bytes,
          .most_row_bytes = budget.row_bytes,
          .open_parts = options.reads_ahead ? budget.table_parts : 1,
          .ahead_bytes = options.reads_ahead ? budget.read_ahead_bytes : 0};
}

class TableReading final : public Reading {
 public:
  TableReading(const TableSetting& setting, std::span<const Input> inputs, const Selection& selection,
               const ReadingOptions& options)
      : setting_(setting),
        inputs_(inputs),
        selection_(selection),
        keeps_rejects_(options.keeps_rejects),
        queue_(setting.files, setting.columns, inputs, queue_options(setting.budget, selection, options)) {}

  std::unique_ptr<BlockReader> reader() override {
    return std::make_unique<TableBlockReader>(setting_, selection_, queue_, keeps_rejects_);
  }
  void cancel() override { queue_.cancel(); }
  [[nodiscard]] std::uint64_t stored_bytes_read() const override { return queue_.stored_bytes_read(); }

  void check_inputs() const override {
    constexpr std::uint64_t kLeastCheckedBytes = 1 << 20;  // In S3 each look is a request.
    for (const Input& input : inputs_) {
      if (!input.modified_ns || input.size < kLeastCheckedBytes) continue;
      const std::optional<PathInfo> now = file_system_for(input.path).examine_afresh(input.path);
      if (now && (now->modified_ns != *input.modified_ns || now->size != input.size))
        throw machine_error("{} changed while it was being read", input.name);
    }
  }

 private:
  TableSetting setting_;
  std::span<const Input> inputs_;
  const Selection& selection_;
  bool keeps_rejects_;
  BatchQueue queue_;
};

}  // namespace

std::unique_ptr<Reading> read_tables(const TableSetting& setting, std::span<const Input> inputs,
                                     const Selection& selection, const ReadingOptions& options) {
  return std::make_unique<TableReading>(setting, inputs, selection, options);
}

}  // namespace keyfold
