// One of a job's inputs, opened: the main one, or a join's. Each has its own files, options and format.
#pragma once

#include <deque>
#include <memory>

#include "host/formats/format.h"
#include "host/job/job.h"

namespace keyfold {

// What was found out from the start of an input, so that a cluster's tasks need not look again.
struct SourceDecisions {
  std::string format;
  Names names_used;            // With which the source was opened.
  bool has_delimiter = false;  // A joined input may have given up the main one's.
  std::string findings;        // As Source::decisions() gave them.
};

// Those of --where that the main input's folders may be tested by: a name in them is no derived column.
std::vector<Expression> filters_on_main_input(const Job& job);

class JobSource {
 public:
  // `all_inputs` are the whole job's, in the order of their sources. They and the job outlive this.
  JobSource(const Job& job, std::size_t number, std::span<const Input> all_inputs, const MemoryBudget& budget,
            const SourceDecisions* decided);
  JobSource(const JobSource&) = delete;
  JobSource& operator=(const JobSource&) = delete;
  ~JobSource() = default;

  [[nodiscard]] const InputOptions& options() const { return options_; }
  [[nodiscard]] const Format& format() const { return *format_; }
  [[nodiscard]] Source& source() const { return *source_; }
  [[nodiscard]] std::span<const Input> inputs() const { return inputs_; }
  [[nodiscard]] std::size_t first_input() const { return first_input_; }  // Among the job's.
  [[nodiscard]] SourceDecisions decisions() const;

  // Call before any rows are read. Only a binary output tells instants from times on a clock.
  void read_for(const Format& output) { options_.syntax.marks_instants = output.is_binary(); }
  // In a job with joins, takes this input's share of --types. Its own --join-types win.
  void declare(std::vector<ColumnDeclaration> types);
  // Opens it again, after a row has shown a column that the first ones lack.
  void find_all_names();

 private:
  void open();
  void open_with_delimiter_that_fits();
  void find_names_and_open();
  [[nodiscard]] std::string advice_on_names(const Names& header) const;

  const Job& job_;
  const Join* join_;  // Null for the main input.
  std::size_t number_;
  std::size_t first_input_;
  std::span<const Input> inputs_;
  MemoryBudget budget_;
  InputOptions options_;
  std::optional<std::string> findings_;
  const Format* format_ = nullptr;
  Names names_used_;
  std::unique_ptr<Source> source_;
};

using JobSources = std::deque<JobSource>;

}  // namespace keyfold
