#include "host/engine/row_maker.h"

namespace keyfold {

PieceTally RowMaker::survey(std::string_view text, const FileLayout& layout, bool starts_file) {
  block_.reset(plan_.sort.schema.size());
  parser_.parse(text, layout, starts_file, block_);
  PieceTally tally{.lines = parser_.table().lines(), .skipped_lines = parser_.table().skipped_lines()};
  parser_.collect_needs(tally.needs);
  return tally;
}

PieceTally RowMaker::make(std::string_view text, const FileLayout& layout, bool starts_file) {
  PieceTally tally = survey(text, layout, starts_file);
  if (!tally.needs.empty()) block_.rows = 0;
  if (block_.rows == 0) return tally;
  tally.overflowed = evaluate_formulas();
  tally_bad_rows(tally);
  if (plan_.keyfield) hash_key_fields(*plan_.keyfield);
  drop_rows_and_columns();
  return tally;
}

bool RowMaker::evaluate_formulas() {
  BadRows& bad_rows = parser_.bad_rows();
  const std::size_t unparsed_rows = bad_rows.count();
  passes_.clear();
  for (const PlannedFormula& planned : plan_.formulas) {
    const Column& values = evaluator_.evaluate(planned.formula, block_);
    for (const std::uint32_t row : evaluator_.overflowed_rows()) {
      bad_rows.mark(row, [&] {
        return fmt::format("{}: the exact result overflows 64 bits for {} (try --types with float)",
                           planned.description, shown(view_of(parser_.table().row_text(row))));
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
  return bad_rows.count() > unparsed_rows;
}

void RowMaker::tally_bad_rows(PieceTally& tally) {
  const BadRows& bad_rows = parser_.bad_rows();
  tally.bad_rows = bad_rows.count();
  tally.good_rows = block_.rows - bad_rows.count();
  if (bad_rows.count() == 0) return;
  tally.first_bad_line = parser_.table().lines_before(bad_rows.first_row());
  tally.first_bad_reason = bad_rows.first_reason();
  passes_.resize(block_.rows, 1);
  for (std::size_t row = 0; row < block_.rows; ++row) {
    if (!bad_rows.contains(row)) continue;
    passes_[row] = 0;
    if (keeps_rejects_) tally.rejected_text.append(view_of(parser_.table().row_text(row))).push_back('\n');
  }
}

void RowMaker::hash_key_fields(const KeyFieldHash& keyfield) {
  Vector<Word>& hashes = block_.columns[keyfield.column].words;
  hashes.assign(block_.rows, 0);
  for (std::size_t k = 0; k < keyfield.sources.size(); ++k) {
    const Column& column = block_.columns[keyfield.sources[k]];
    const ColumnType type = plan_.sort.schema[keyfield.sources[k]];
    for (std::size_t row = 0; row < block_.rows; ++row) {
      std::uint32_t hash = hash_bytes(static_cast<std::uint32_t>(hashes[row]), {&keyfield.delimiter, k > 0 ? 1U : 0U});
      if (!column.is_null(row)) {
        hash = is_text(type)
                   ? hash_bytes(hash, column.texts[row])
                   : hash_bytes(hash, text_of(word_text(type, without_negative_zero(type.type, column.words[row]))));
      }
      hashes[row] = hash;
    }
  }
}

void RowMaker::drop_rows_and_columns() {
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
