// Sums of more rows than a test can read: a state merged with itself stands for twice its rows.
#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <random>

#include "host/reduce/exact.h"
#include "host/reduce/lane_folding.h"
#include "tests/unit/every_simd_target.h"

namespace keyfold {
namespace {

constexpr int kDoublings = 45;

Block empty_state(Term term) {
  Block state;
  state.reset(lane_count(term));
  state.rows = 1;
  return state;
}

Block state_of_many_copies(Term term, const std::vector<Word>& words, const std::vector<Word>& partners = {}) {
  const LaneSet lanes{.term = term, .partner = partners.empty() ? 0U : 1U};
  const std::vector<DenseId> ids(words.size(), 0);
  Block rows;
  rows.reset(2);
  rows.columns[1].words.assign(partners.begin(), partners.end());
  rows.rows = words.size();
  rows.columns[0].words.assign(words.begin(), words.end());
  Block state = empty_state(term);
  fold_rows_into_lanes(lanes, rows, ids.data(), state);
  for (int i = 0; i < kDoublings; ++i) {
    carry_digits(lanes, state);
    Block twice = empty_state(term);
    for (int copy = 0; copy < 2; ++copy) fold_states_into_lanes(lanes, state, ids.data(), twice);
    state = std::move(twice);
  }
  return state;
}

mpq_class sum_of_one_copy(Term term, const std::vector<Word>& words, const std::vector<Word>& partners = {}) {
  const Exact sum = ExactSums(state_of_many_copies(term, words, partners), {term}).of(0);
  const int exponent = sum.exponent - kDoublings;
  return exponent < 0 ? mpq_class(mpq_class(sum.digits) >> -exponent) : mpq_class(mpq_class(sum.digits) << exponent);
}

TEST(ExactSums, OfIntsCarry) {
  for (const std::vector<Word>& words : std::vector<std::vector<Word>>{
           {kHighestWord}, {kLowestWord}, {0xffffffff, 0xffffffff}, {-0xffffffffL}, {kHighestWord, kLowestWord, -7}}) {
    mpz_class sum;
    mpz_class squares;
    for (const Word word : words) {
      sum += word;
      squares += mpz_class(word) * word;
    }
    EXPECT_TRUE(big_integer(int_sum(state_of_many_copies(Term::kIntSum, words), {Term::kIntSum}, 0)) ==
                sum << kDoublings)
        << words[0];
    EXPECT_TRUE(sum_of_one_copy(Term::kIntSum, words) == sum) << words[0];
    EXPECT_TRUE(sum_of_one_copy(Term::kIntSquares, words) == squares) << words[0];
  }
}

void expect_exact_sums(const std::vector<double>& values) {
  std::vector<Word> words;
  mpq_class sum;
  mpq_class squares;
  for (const double value : values) {
    words.push_back(word_of_float(value));
    sum += mpq_class(value);
    squares += mpq_class(value) * mpq_class(value);
  }
  EXPECT_TRUE(sum_of_one_copy(Term::kFloatSum, words) == sum) << values[0];
  EXPECT_TRUE(sum_of_one_copy(Term::kFloatSquares, words) == squares) << values[0];
}

TEST(ExactSums, OfFloatsCarry) {
  for (const std::vector<double>& values : std::vector<std::vector<double>>{
           {DBL_MAX}, {-DBL_MAX}, {DBL_TRUE_MIN}, {0.1, -0.3, 1e-300}, {1e308, -DBL_TRUE_MIN, -1e308}}) {
    expect_exact_sums(values);
  }
}

TEST(ExactSums, OfProductsCarry) {
  const std::array<Word, 7> ints{kLowestWord, kHighestWord, -65536, 65535, 65536, 0, 3};
  const std::array floats{DBL_MAX, -DBL_MAX, DBL_TRUE_MIN, -0.1, 0.0};
  for (const Word a : ints) {
    for (const Word b : ints) EXPECT_TRUE(sum_of_one_copy(Term::kIntProducts, {a}, {b}) == mpq_class(a) * b) << a << b;
    for (const double b : floats)
      EXPECT_TRUE(sum_of_one_copy(Term::kMixedProducts, {a}, {word_of_float(b)}) == mpq_class(a) * b) << a << b;
  }
  for (const double a : floats) {
    for (const double b : floats)
      EXPECT_TRUE(sum_of_one_copy(Term::kFloatProducts, {word_of_float(a)}, {word_of_float(b)}) == mpq_class(a) * b)
          << a << b;
  }
}

TEST(ExactSums, OfFloatsAreExactAtAnySizeAndSpread) {
  test::on_every_simd_target([] {
    std::mt19937_64 random(1);
    for (int round = 0; round < 200; ++round) {
      const int highest = static_cast<int>(random() % 700) - 400;
      const std::uint64_t spread = 1 + random() % 110;
      std::vector<double> values(1 + random() % 600);
      for (double& value : values) {
        const std::array<std::uint64_t, 4> digits{random() >> 11, random() >> 11, (1ULL << 53) - 1, 0};
        value = std::ldexp(static_cast<double>(digits[random() % 4]), highest - static_cast<int>(random() % spread));
        if (random() % 2 == 0) value = -value;
      }
      expect_exact_sums(values);
    }
  });
}

TEST(ExactSums, AreDividedAlikeByOneWordAndByMore) {
  gmp_randclass random(gmp_randinit_mt);
  const auto below = [&](unsigned bound) { return static_cast<int>(mpz_class(random.get_z_range(bound)).get_si()); };
  for (int trial = 0; trial < 20'000; ++trial) {
    const mpz_class divisor = random.get_z_bits(below(64)) + 1;
    // A multiple of the divisor by few bits is often a tie, which one more or less then breaks.
    const mpz_class digits = (divisor * random.get_z_bits(50 + below(6)) << below(200)) + below(3) - 1;
    const int exponent = below(2400) - 1400;
    ASSERT_EQ(rounded_quotient({digits, exponent}, divisor),
              rounded_quotient({digits, exponent + 64}, mpz_class(divisor << 64)))
        << digits.get_str() << " / " << divisor.get_str();
  }
}

TEST(ExactSums, AreRoundedOnceWithTiesToEven) {
  const mpz_class two_to_53 = mpz_class(1) << 53;
  EXPECT_EQ(rounded_quotient(Exact{two_to_53 + 1}, 1), 0x1p53);
  EXPECT_EQ(rounded_quotient(Exact{two_to_53 + 3}, 1), 0x1p53 + 4);
  EXPECT_EQ(rounded_quotient(Exact{-(two_to_53 + 1) * 1000 - 1}, 1000), -0x1p53 - 2);
  EXPECT_EQ(rounded_quotient(Exact{1, kFloatUnitExponent}, 2), 0);
  EXPECT_EQ(rounded_quotient(Exact{3, kFloatUnitExponent}, 2), 2 * DBL_TRUE_MIN);
  EXPECT_EQ(rounded_quotient(Exact{1, 1024}, 1), INFINITY);
}

}  // namespace
}  // namespace keyfold
