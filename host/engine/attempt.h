// One try at reading some inputs into the first stage. When a type widens, the attempt is dropped for a new one, so
// nothing that was sorted or folded ever has to be converted.
#pragma once

#include <memory>
#include <span>

#include "host/engine/scan.h"

namespace keyfold {

enum class Types { kMayWiden, kFinal };

class Attempt {
 public:
  // `position` orders these inputs among those of other processes.
  Attempt(const PreparedJob& prepared, std::span<const Input> inputs, const BackendChoice& choice, Word position,
          Monitor& monitor);

  ScanReport scan(Types types);
  // After a scan that reached the end.
  std::unique_ptr<SortedStream> sort();
  // After the last use of the stream.
  void check_inputs() const { reading_->check_inputs(); }

  void write_rejects(OutputFile& file) const;
  // All but the counts of rows, which are in the scan's report.
  void add_to(Stats& stats) const;

 private:
  const PreparedJob& prepared_;
  std::span<const Input> inputs_;
  Word position_;
  Monitor& monitor_;
  Route route_;
  std::size_t mapped_bytes_;
  Sorter sorter_;
  std::unique_ptr<Reading> reading_;
  Spool rejects_;
  GpuRows gpu_rows_;
};

// Parses the inputs to their end, for what their types need.
ScanReport survey_types(const PreparedJob& prepared, std::span<const Input> inputs, Monitor& monitor);

}  // namespace keyfold
