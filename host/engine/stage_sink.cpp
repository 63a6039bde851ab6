#include "host/engine/stage_sink.h"

#include <cstdint>
#include <vector>

#include "host/engine/row_maker.h"

namespace keyfold {

class SorterSink::Writer final : public BlockWriter {
 public:
  explicit Writer(SorterSink& sink) : sink_(sink), maker_(sink.next_) {}

  void begin(std::uint64_t segment) override { segment_ = segment; }

  void write(std::uint32_t /*partition*/, const Block& results) override {
    maker_.make(results, sink_.options_.most_text_bytes);
    const Block& rows = maker_.rows();
    if (rows.rows == 0) return;
    held_.push_back(freezer_.freeze(rows, sink_.next_.sort.storage, 0, rows.rows));
    held_bytes_ += held_.back().memory_bytes();
    if (held_bytes_ >= sink_.options_.runs.buffer_bytes) hand_over();
  }

  void end() override {
    hand_over();
    sink_.turnstile_.pass();
  }

 private:
  void hand_over() {
    sink_.turnstile_.wait_for(segment_);
    Sorter& sorter = sink_.sorter_;
    for (Chunk& chunk : held_) {
      sorter.add(std::move(chunk));
      if (sorter.is_full()) sorter.spill();
    }
    held_.clear();
    held_bytes_ = 0;
  }

  SorterSink& sink_;
  RowMaker maker_;
  Freezer freezer_;
  std::uint64_t segment_ = 0;
  std::vector<Chunk> held_;
  std::size_t held_bytes_ = 0;
};

std::unique_ptr<BlockWriter> SorterSink::writer() { return std::make_unique<Writer>(*this); }

class MappingSink::Writer final : public BlockWriter {
 public:
  explicit Writer(MappingSink& sink) : target_(sink.target_), maker_(sink.stage_), out_(sink.target_) {}

  void begin(std::uint64_t segment) override { out_.begin(segment); }
  void end() override { out_.end(); }

  void write(std::uint32_t /*partition*/, const Block& results) override {
    maker_.make(results, target_.options.most_text_bytes);
    const std::vector<ResultColumn>& columns = target_.plan.columns;
    for (std::size_t c = 0; c < columns.size(); ++c) out_.column(c) = maker_.rows().columns[columns[c].column.value()];
    out_.write(0, maker_.rows().rows);
  }

 private:
  ResultTarget& target_;
  RowMaker maker_;
  ResultWriter out_;
};

std::unique_ptr<BlockWriter> MappingSink::writer() { return std::make_unique<Writer>(*this); }

}  // namespace keyfold
