// corr(), from exact sums over the rows that have both values.
#include <cmath>

#include "host/functions/group_readers.h"
#include "host/reduce/exact.h"

namespace keyfold {
namespace {

// A number as digits * 2^exponent. A decimal's places are left out, since they cancel in a correlation.
struct Factor {
  Word digits = 1;
  int exponent = 0;
};

Factor factor_of(bool is_float, Word word) {
  if (!is_float) return {word};
  const Addend addend = addend_of(Term::kFloatSum, word);
  const auto digits = static_cast<Word>(addend.magnitude);
  return {addend.negative ? -digits : digits, digits == 0 ? 0 : addend.shift + kFloatUnitExponent};
}

// Adds in 128 bits for as long as the products' sizes allow, which spares most rows any work with big numbers.
class ProductSum {
 public:
  void add(Factor a, Factor b) {
    const Int128 product = Int128{a.digits} * b.digits;
    const int shift = a.exponent + b.exponent - exponent_;
    Int128 sum = 0;
    if (shift == 0 && !__builtin_add_overflow(product, recent_, &sum)) {
      recent_ = sum;
      return;
    }
    if (product == 0) return;
    if (shift >= 0 && shift < 64 && !__builtin_mul_overflow(product, Int128{1} << shift, &sum) &&
        !__builtin_add_overflow(sum, recent_, &sum)) {
      recent_ = sum;
      return;
    }
    if (recent_ != 0) earlier_.add({big_integer(recent_), exponent_});
    recent_ = product;
    exponent_ += shift;
  }

  [[nodiscard]] Exact total() const {
    Exact all = earlier_;
    all.add({big_integer(recent_), exponent_});
    return all;
  }

 private:
  Exact earlier_;
  Int128 recent_ = 0;
  int exponent_ = 0;  // Of recent_.
};

class Correlation final : public SliceReader {
 public:
  Correlation(ColumnType type, TypedColumn second) : x_is_float_(is_float(type)), second_(second) {}

  void read(const Slice& slice, const Column& xs, ColumnBuilder& out) override {
    slice.gather(second_.column, storage_of(second_.type), ys_);
    slice.for_each_group([&](GroupRows group) {
      for (std::size_t row = group.begin; row < group.end; ++row) {
        if (!xs.is_null(row) && !ys_.is_null(row)) add(xs.words[row], ys_.words[row]);
      }
      if (!group.ends_group) return;
      sums_.count > 0 ? out.put_float(coefficient()) : out.put_null();
      sums_ = {};
    });
  }

 private:
  struct Sums {
    Word count = 0;
    bool has_infinite = false;
    ProductSum x, y, xx, yy, xy;
  };

  void add(Word x_word, Word y_word) {
    const auto is_infinite = [](bool is_float, Word word) { return is_float && !std::isfinite(float_of_word(word)); };
    const bool y_is_float = is_float(second_.type);
    const Factor x = factor_of(x_is_float_, x_word);
    const Factor y = factor_of(y_is_float, y_word);
    ++sums_.count;
    sums_.has_infinite |= is_infinite(x_is_float_, x_word) || is_infinite(y_is_float, y_word);
    sums_.x.add(x, {});
    sums_.y.add(y, {});
    sums_.xx.add(x, x);
    sums_.yy.add(y, y);
    sums_.xy.add(x, y);
  }

  // n * sum(a * b) - sum(a) * sum(b)
  [[nodiscard]] Exact comoment(const ProductSum& ab, const ProductSum& a, const ProductSum& b) const {
    Exact result = Exact{sums_.count} * ab.total();
    result.add(Exact{-1} * a.total() * b.total());
    return result;
  }

  [[nodiscard]] double coefficient() const {
    const Exact shared = comoment(sums_.xy, sums_.x, sums_.y);
    const Exact spreads = comoment(sums_.xx, sums_.x, sums_.x) * comoment(sums_.yy, sums_.y, sums_.y);
    if (sums_.has_infinite || spreads.digits == 0) return NAN;
    Exact square = shared * shared;
    square.exponent -= spreads.exponent;
    return std::sqrt(rounded_quotient(square, spreads.digits)) * sgn(shared.digits);
  }

  bool x_is_float_;
  TypedColumn second_;
  Column ys_;
  Sums sums_;
};

}  // namespace

ReaderMaker correlation_reader(ColumnType type, TypedColumn second) {
  return [=](const Workspace&) { return std::make_unique<Correlation>(type, second); };
}

}  // namespace keyfold
