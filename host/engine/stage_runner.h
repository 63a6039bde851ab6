// Runs a job's stages, all in the same way: see host/plan/stage_plan.h for their shape. `run` takes its rows through
// all of them, and each step of a cluster job through some.
//
// One runner is one attempt. When a type widens, or a joined input turns out too large to look up, it is dropped for a
// new one with a new plan, so nothing that was sorted or folded ever has to be converted.
#pragma once

#include <memory>
#include <optional>

#include "host/engine/intake.h"
#include "host/io/output_place.h"

namespace keyfold {

// Thrown by load_lookups().
struct TooLargeToLookUp {
  std::size_t join = 0;
};

struct RunnerSetting {
  // The rows that the row steps of its reading stage make of a source.
  std::function<Supply(std::size_t source)> read;
  Word position = 0;  // Orders this process's rows among those of others.
  Product product = Product::kOutput;
  // For each table, where the runner loads only some of the job's and so cannot share out the memory for them all.
  std::optional<std::size_t> room_for_lookup;
};

class StageRunner {
 public:
  StageRunner(const PreparedJob& prepared, RunnerSetting setting, Backends& backends, Monitor& monitor, Stats& stats);

  // Reads the inputs of the joins that look up, in the stages from `begin` up to `end`. Call before those are run.
  void load_lookups(std::size_t begin, std::size_t end);

  // From the results of the stage before, or for stage 0 from read(0), to the stage's own results.
  Supply run_stage(std::size_t stage, Supply input);
  // The same for the stages from `begin` up to `end`.
  Supply run_stages(std::size_t begin, std::size_t end, Supply input);

  // The two halves of a stage with a sorter, between which a cluster publishes runs. There, the joined input's rows
  // are sorted by tasks of their own.
  enum class Joined { kRead, kLeftOut };
  std::shared_ptr<SortedStream> sort(std::size_t stage, Supply input, Joined joined = Joined::kRead);
  Supply results_of(std::size_t stage, std::shared_ptr<SortedStream> stream, std::optional<RangeBounds> bounds,
                    PartRange parts = {});

  // Pours the last stage's results into the job's sink. The GPU that sorted them formats them, where it can.
  void write(const Supply& results, Sink& sink);
  // Call when all is done.
  void add_backend_seconds();

 private:
  [[nodiscard]] BackendChoice choose_backend_for(std::size_t stage, const Supply& input) const;
  [[nodiscard]] ResultOptions result_options() const;
  [[nodiscard]] IntakeSetting intake_setting(std::size_t stage, const Supply& input) const;
  std::uint64_t& rows_out_of(std::size_t stage);
  Supply rows_of(std::size_t stage, Supply input) const;
  Supply joined_rows_of(std::size_t stage);
  // Writes all that the stream can format itself. False if rows are left.
  bool write_as_lines(SortedStream& stream, const LinePlan& plan, Sink& sink);

  const PreparedJob& prepared_;
  const JobPlan& plan_;
  RunnerSetting setting_;
  Backends& backends_;
  Monitor& monitor_;
  Stats& stats_;
  std::uint64_t uncounted_rows_ = 0;
  std::vector<std::unique_ptr<LookupTable>> lookups_;  // By stage.
  std::size_t lookup_bytes_ = 0;
  std::unique_ptr<Intake> last_intake_;
  bool last_stage_is_sorted_ = false;
};

// A supply without rows, for a process that reads none of a source.
Supply no_rows();

// Set when the stage's parts are ranges of keys. Call before the stream is read.
std::optional<RangeBounds> find_part_bounds(const StagePlan& stage, const SortedStream& stream);

// Some of a job's results, as one task of a cluster writes them.
struct OutputShare {
  PartRange parts;
  bool are_fragments = false;  // See SinkTarget.
};

// The sink for a job's results, or for a share of them.
std::unique_ptr<FileSink> open_output(const PreparedJob& prepared, const Outlet& outlet,
                                      std::optional<OutputShare> share = std::nullopt);

}  // namespace keyfold
