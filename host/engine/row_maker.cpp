#include "host/engine/row_maker.h"

namespace keyfold {

void RowMaker::survey(BlockReader& reader, PieceReport& report) {
  block_.reset(plan_.schema.size());
  reader.parse(block_, report);
}

bool RowMaker::make(BlockReader& reader, PieceReport& report) {
  survey(reader, report);
  if (!report.needs.empty()) block_.rows = 0;
  if (block_.rows == 0) return false;
  BadRows& bad_rows = reader.bad_rows();
  const std::size_t unparsed_rows = bad_rows.count();
  evaluate_formulas(bad_rows, [&](std::size_t row) { return shown(reader.row_text(row)); });
  reader.report_bad_rows(report);
  keep_what_is_needed(bad_rows);
  return bad_rows.count() > unparsed_rows;
}

void RowMaker::make(const Block& results) {
  block_.reset(plan_.schema.size());
  block_.rows = results.rows;
  const std::vector<SelectedColumn>& columns = plan_.bound.selection.columns;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (!columns[c].is_read()) continue;
    const Column& values = results.columns[columns[c].field];
    if (!values.high_words.empty() || !values.long_texts.empty()) {
      throw data_error("a value of {} is too large for the next stage", shown(columns[c].name));
    }
    block_.columns[c] = values;
  }
  BadRows bad_rows;
  bad_rows.reset(block_.rows);
  evaluate_formulas(bad_rows, [](std::size_t) { return "a result of the stage before"; });
  if (bad_rows.count() > 0) throw Error(Status::kBadData, bad_rows.first_reason());
  keep_what_is_needed(bad_rows);
}

void RowMaker::evaluate_formulas(BadRows& bad_rows, const std::function<std::string(std::size_t)>& name_row) {
  passes_.clear();
  for (const PlannedFormula& planned : plan_.formulas) {
    const Column& values = evaluator_.evaluate(planned.formula, block_);
    for (const std::uint32_t row : evaluator_.overflowed_rows()) {
      bad_rows.mark(row, [&] {
        return fmt::format("{}: the exact result overflows 64 bits for {} (try --types with float)",
                           planned.description, name_row(row));
      });
    }
    if (planned.column) {
      block_.columns[*planned.column] = values;
      continue;
    }
    passes_.resize(block_.rows, 1);
    for (std::size_t row = 0; row < block_.rows; ++row)
      passes_[row] &= values.words[row] != 0 && !values.is_null(row) ? 1 : 0;
  }
}

void RowMaker::hash_key_fields(const KeyFieldHash& keyfield) {
  Vector<Word>& hashes = block_.columns[keyfield.column].words;
  hashes.assign(block_.rows, 0);
  for (std::size_t k = 0; k < keyfield.sources.size(); ++k) {
    const Column& column = block_.columns[keyfield.sources[k]];
    const ColumnType type = plan_.schema[keyfield.sources[k]];
    for (std::size_t row = 0; row < block_.rows; ++row) {
      std::uint32_t hash = hash_bytes(static_cast<std::uint32_t>(hashes[row]),
                                      text_of(k > 0 ? std::string_view(keyfield.delimiter) : ""));
      if (!column.is_null(row)) {
        hash = is_text(type)
                   ? hash_bytes(hash, column.texts[row])
                   : hash_bytes(hash,
                                text_of(word_text(type, without_negative_zero(storage_of(type), column.words[row]))));
      }
      hashes[row] = hash;
    }
  }
}

void RowMaker::keep_what_is_needed(const BadRows& bad_rows) {
  if (plan_.keyfield) hash_key_fields(*plan_.keyfield);
  if (bad_rows.count() > 0) {
    passes_.resize(block_.rows, 1);
    for (std::size_t row = 0; row < block_.rows; ++row) passes_[row] &= bad_rows.contains(row) ? 0 : 1;
  }
  for (std::size_t c = 0; c < plan_.stored.size(); ++c) {
    if (!plan_.stored[c]) block_.columns[c].clear();
  }
  if (passes_.empty()) return;
  kept_rows_.resize(block_.rows);
  std::size_t kept = 0;
  for (std::uint32_t row = 0; row < block_.rows; ++row) {
    kept_rows_[kept] = row;
    kept += passes_[row];
  }
  if (kept == block_.rows) return;
  for (Column& column : block_.columns) column.keep({kept_rows_.data(), kept});
  block_.rows = kept;
}

}  // namespace keyfold
