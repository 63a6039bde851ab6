#include "tests/unit/lone_stage.h"

#include "host/base/threads.h"
#include "host/cpu/cpu_backend.h"

namespace keyfold::test {
namespace {

class LineSink final : public Sink {
 public:
  explicit LineSink(const Schema& types) : types_(types) {}

  std::unique_ptr<BlockWriter> writer() override { return std::make_unique<Writer>(*this); }
  void cancel() override { turnstile_.cancel(); }
  void finish() override {}

  Names lines;

 private:
  class Writer final : public BlockWriter {
   public:
    explicit Writer(LineSink& sink) : sink_(sink) {}
    void begin(std::uint64_t segment) override { segment_ = segment; }
    void write(std::uint32_t /*partition*/, const Block& results) override {
      sink_.turnstile_.wait_for(segment_);
      for (const std::string& line : lines_of(sink_.types_, results)) sink_.lines.push_back(line);
    }
    void end() override {
      sink_.turnstile_.wait_for(segment_);
      sink_.turnstile_.pass();
    }

   private:
    LineSink& sink_;
    std::uint64_t segment_ = 0;
  };

  const Schema& types_;
  Turnstile turnstile_;
};

Job job_with_columns(const std::string& columns, Settings settings) {
  settings.emplace_back("columns", columns);
  return make_job(settings);
}

StagePlan plan_without_source(const Job& job) {
  const SourceInfo info{.field_count = job.input.columns.size(), .count_is_final = true};
  const Stage& stage = job.stages.front();
  StagePlan plan =
      plan_stage(stage, bind_stage(stage, {.info = info, .names = job.input.columns}), {.syntax = job.input.syntax});
  for (const SelectedColumn& column : plan.bound.selection.columns) {
    plan.taken_results.push_back(column.is_read() ? std::optional(column.field) : std::nullopt);
  }
  return plan;
}

}  // namespace

LoneStage::LoneStage(const std::string& columns, const Settings& settings)
    : job_(job_with_columns(columns, settings)), plan_(plan_without_source(job_)), maker_(plan_) {
  for (const ColumnDeclaration& column : job_.input.columns) input_types_.push_back(column.type.value().type);
}

const Block& LoneStage::rows(const Names& lines) {
  input_ = block_of(input_types_, lines);
  maker_.make(input_, SIZE_MAX);
  return maker_.rows();
}

Chunk LoneStage::chunk(const Names& lines) {
  const Block& block = rows(lines);
  return Freezer().freeze(block, plan_.sort.storage, 0, block.rows);
}

std::unique_ptr<SortedStream> LoneStage::sorted(const Names& lines) {
  const std::unique_ptr<Backend> backend = small_backend(plan_.sort);
  backend->append(backend->load(chunk(lines), 0));
  return backend->sort();
}

Names LoneStage::results(SortedStream& stream) const {
  LineSink sink(plan_.shape.types);
  const std::uint64_t count = write_results(plan_.result, stream, options, sink);
  EXPECT_EQ(count, sink.lines.size());
  return std::move(sink.lines);
}

std::unique_ptr<Backend> small_backend(const SortPlan& plan) { return cpu::make_backend(plan, 2, 4096); }

}  // namespace keyfold::test
