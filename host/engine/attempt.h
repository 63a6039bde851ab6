// One try at reading and sorting some inputs, under one immutable plan.
#pragma once

#include "host/engine/scan.h"

namespace keyfold {

RunOptions run_options(const PreparedJob& prepared, Word position);

class Attempt {
 public:
  // `position` orders these inputs among those of other processes.
  Attempt(const PreparedJob& prepared, std::span<const Input> inputs, const BackendChoice& choice, Word position,
          Monitor& monitor);

  ScanReport scan(bool types_are_final);
  // After a scan that reached the end.
  std::unique_ptr<SortedStream> sort();
  // After the last use of the stream.
  void check_inputs() const { reader_.check_mapped_files(); }

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const Spool& rejects() const { return rejects_; }
  Sorter& sorter() { return sorter_; }

 private:
  const PreparedJob& prepared_;
  std::span<const Input> inputs_;
  Word position_;
  Monitor& monitor_;
  Plan plan_;
  std::size_t mapped_bytes_;
  PieceReader reader_;
  Sorter sorter_;
  Spool rejects_;
};

// Parses the inputs to their end, for what their types need.
ScanReport survey_types(const PreparedJob& prepared, std::span<const Input> inputs, Monitor& monitor);

}  // namespace keyfold
