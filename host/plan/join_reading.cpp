#include "host/plan/join_reading.h"

#include <array>
#include <atomic>
#include <mutex>
#include <shared_mutex>

#include "host/plan/join_source.h"

namespace keyfold {
namespace {

class JoinReading final : public Reading {
 public:
  JoinReading(SideToRead main, SideToRead joined, const ReadingOptions& options)
      : sides_{std::move(main), std::move(joined)} {
    for (std::size_t s = 0; s < sides_.size(); ++s) {
      readings_[s] = sides_[s].source.read(sides_[s].inputs, sides_[s].selection, options);
    }
  }

  std::unique_ptr<BlockReader> reader() override { return std::make_unique<Reader>(*this); }
  void cancel() override {
    for (const std::unique_ptr<Reading>& reading : readings_) reading->cancel();
  }
  [[nodiscard]] std::uint64_t stored_bytes_read() const override {
    return readings_[0]->stored_bytes_read() + readings_[1]->stored_bytes_read();
  }
  void check_inputs() const override {
    for (const std::unique_ptr<Reading>& reading : readings_) reading->check_inputs();
  }

 private:
  class Reader final : public BlockReader {
   public:
    explicit Reader(JoinReading& both) : both_(both), reader_(both.readings_[0]->reader()) {}

    bool next(PieceReport& report) override {
      if (is_main_) {
        if (both_.next_of_main(*reader_, report)) return true;
        is_main_ = false;
        reader_ = both_.readings_[1]->reader();
        main_pieces_ = both_.count_main_pieces();
      }
      if (!reader_->next(report)) return false;
      report.number += main_pieces_;
      report.input += both_.sides_[0].inputs.size();
      return true;
    }

    void parse(Block& block, PieceReport& report) override {
      reader_->parse(block, report);
      const std::vector<SelectedColumn>& others = both_.sides_[is_main_ ? 1 : 0].selection.columns;
      for (std::size_t c = 0; c < others.size(); ++c) {
        if (!others[c].is_read()) continue;
        Column& column = block.columns[c];
        is_text(others[c].rule.type) ? column.texts.assign(block.rows, empty_text())
                                     : column.words.assign(block.rows, 0);
      }
      block.columns[kIsMainColumn].words.assign(block.rows, is_main_ ? 1 : 0);
    }

    BadRows& bad_rows() override { return reader_->bad_rows(); }
    [[nodiscard]] std::string_view row_text(std::size_t row) const override { return reader_->row_text(row); }
    void report_bad_rows(PieceReport& report) const override { reader_->report_bad_rows(report); }
    [[nodiscard]] LastingText lasting_text() const override { return reader_->lasting_text(); }

   private:
    JoinReading& both_;
    std::unique_ptr<BlockReader> reader_;
    bool is_main_ = true;
    std::uint64_t main_pieces_ = 0;
  };

  bool next_of_main(BlockReader& reader, PieceReport& report) {
    const std::shared_lock taking(taking_main_);
    if (!reader.next(report)) return false;
    ++main_pieces_;
    return true;
  }

  // Waits for the threads that are still taking its last pieces.
  std::uint64_t count_main_pieces() {
    const std::lock_guard counting(taking_main_);
    return main_pieces_;
  }

  std::array<SideToRead, 2> sides_;
  std::array<std::unique_ptr<Reading>, 2> readings_;
  std::shared_mutex taking_main_;
  std::atomic<std::uint64_t> main_pieces_ = 0;
};

}  // namespace

std::unique_ptr<Reading> read_both(SideToRead main, SideToRead joined, const ReadingOptions& options) {
  return std::make_unique<JoinReading>(std::move(main), std::move(joined), options);
}

}  // namespace keyfold
