#include "host/functions/group_readers.h"

#include <array>
#include <cmath>

#include "host/functions/group_values.h"
#include "host/reduce/exact.h"

namespace keyfold {
namespace {

class GroupReader : public SliceReader {
 public:
  void read(const Slice& slice, const Column& values, ColumnBuilder& out) final {
    slice.for_each_group([&](GroupRows group) {
      add(values, group.begin, group.end);
      if (group.ends_group) finish(out);
    });
  }
  void put_empty(ColumnBuilder& out) final { finish(out); }

 private:
  virtual void add(const Column& values, std::size_t begin, std::size_t end) = 0;
  // Puts the group's result, and forgets the group.
  virtual void finish(ColumnBuilder& out) = 0;
};

class Quantile final : public GroupReader {
 public:
  Quantile(ColumnType type, Word numerator, Word denominator, const Workspace& workspace)
      : type_(type),
        numerator_(numerator),
        denominator_(denominator),
        values_(type, GroupValues::Repeats::kMatter, workspace) {}

 private:
  void add(const Column& values, std::size_t begin, std::size_t end) override { values_.add(values, begin, end); }

  void finish(ColumnBuilder& out) override {
    if (values_.count() == 0) return out.put_null();
    // The quantile lies between two ranks, at place / denominator_.
    const Int128 place = Int128{numerator_} * (values_.count() - 1);
    const auto [low, high] = values_.take_neighbours(static_cast<std::uint64_t>(place / denominator_));
    out.put_float(interpolate(low, high, static_cast<Word>(place % denominator_)));
  }

  [[nodiscard]] double interpolate(Word low, Word high, Word high_share) {
    const Word low_share = denominator_ - high_share;
    if (type_.type != Type::kFloat) {
      return rounded_quotient(Int128{low} * low_share + Int128{high} * high_share,
                              Int128{denominator_} * power_of_ten(type_.scale));
    }
    if (high_share == 0 || low == high) return float_of_word(low);
    if (!std::isfinite(float_of_word(low)) || !std::isfinite(float_of_word(high)))
      return float_of_word(low) + float_of_word(high);
    low_.set_float(low);
    low_.digits *= low_share;
    high_.set_float(high);
    high_.digits *= high_share;
    low_.add(high_);
    return rounded_quotient(low_, denominator_);
  }

  ColumnType type_;
  Word numerator_;
  Word denominator_;
  GroupValues values_;
  Exact low_;
  Exact high_;
};

class DistinctCounter final : public GroupReader {
 public:
  DistinctCounter(ColumnType type, const Workspace& workspace)
      : values_(type, GroupValues::Repeats::kDoNotMatter, workspace) {}

 private:
  void add(const Column& values, std::size_t begin, std::size_t end) override { values_.add(values, begin, end); }
  void finish(ColumnBuilder& out) override { out.put_count(values_.take_distinct_count()); }

  GroupValues values_;
};

class Collector final : public GroupReader {
 public:
  Collector(ColumnType type, std::string separator, const Workspace& workspace)
      : type_(type), separator_(std::move(separator)), workspace_(workspace), text_(new_spool()) {}

 private:
  [[nodiscard]] Spool new_spool() const { return {workspace_.runs.temp_dir, workspace_.memory_bytes / 8}; }

  void add(const Column& values, std::size_t begin, std::size_t end) override {
    std::array<char, kMostWordBytes> buffer;
    for (std::size_t row = begin; row < end; ++row) {
      if (values.is_null(row)) continue;
      if (has_values_) text_.append(separator_);
      has_values_ = true;
      text_.append(is_text(type_) ? view_of(values.texts[row])
                                  : std::string_view(buffer.data(), format_word(buffer.data(), type_, values.words[row],
                                                                                workspace_.values)));
    }
  }

  void finish(ColumnBuilder& out) override {
    if (!has_values_) return out.put_null();
    has_values_ = false;
    if (!text_.in_memory()) return out.put_long_text(std::exchange(text_, new_spool()));
    out.put_text_copy(text_.memory());
    text_.clear();
  }

  ColumnType type_;
  std::string separator_;
  const Workspace& workspace_;
  Spool text_;
  bool has_values_ = false;
};

}  // namespace

ReaderMaker quantile_reader(ColumnType type, Word numerator, Word denominator) {
  return
      [=](const Workspace& workspace) { return std::make_unique<Quantile>(type, numerator, denominator, workspace); };
}

ReaderMaker distinct_counter(ColumnType type) {
  return [=](const Workspace& workspace) { return std::make_unique<DistinctCounter>(type, workspace); };
}

ReaderMaker collector(ColumnType type, std::string separator) {
  return [type, separator = std::move(separator)](const Workspace& workspace) {
    return std::make_unique<Collector>(type, separator, workspace);
  };
}

}  // namespace keyfold
