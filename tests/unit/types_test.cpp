// The table of types: each one's name, storage, parser and formatter.
#include "host/types/value_format.h"
#include "host/types/value_parser.h"
#include "tests/unit/support.h"

namespace keyfold::test {
namespace {

struct TypeExample {
  const char* name;
  Storage storage;
  const char* read;
  Word word;
  const char* written;
  const char* refused;
};

TEST(Types, ReadAndWriteTheirWords) {
  for (const TypeExample& example :
       std::initializer_list<TypeExample>{{"int", Storage::kInteger, " -42 ", -42, "-42", "4.2"},
                                          {"decimal(0)", Storage::kInteger, "7.0", 7, "7", "7.5"},
                                          {"decimal(3)", Storage::kInteger, "-.05", -50, "-0.050", "0.0005"},
                                          {"float", Storage::kFloat, "1E0", 0x3ff0000000000000, "1.0", "1e"},
                                          {"date", Storage::kInteger, "1969/12/31", -1, "1969-12-31", "1969-02-29"},
                                          {"timestamp", Storage::kInteger, "1970-01-01 01:00:01.5+01:00", 1'500'000,
                                           "1970-01-01T00:00:01.500000", "1970-01-01T25:00"}}) {
    SCOPED_TRACE(example.name);
    const ColumnType type = parse_type_name(example.name).type;
    EXPECT_EQ(type_name(type), example.name);
    EXPECT_EQ(storage_of(type), example.storage);
    EXPECT_EQ(parse_value(example.read, {type}, {}).word, example.word);
    EXPECT_EQ(word_text(type, example.word), example.written);
    EXPECT_EQ(parse_value(example.refused, {type}, {}).kind, ParsedValue::Kind::kBad);
    EXPECT_EQ(parse_value("n/a", {type}, {}).kind, ParsedValue::Kind::kNull);
  }
}

TEST(Types, AreDeclaredByName) {
  EXPECT_EQ(storage_of(parse_type_name(" TEXT ").type), Storage::kText);
  EXPECT_TRUE(parse_type_name("decimal").open_scale);
  EXPECT_FALSE(parse_type_name("decimal(18)").open_scale);
  EXPECT_TRUE(fails(Status::kBadJob, "did you mean \"float\"", [] { parse_type_name("flaot"); }));
  EXPECT_TRUE(fails(Status::kBadJob, "0 to 18 places", [] { parse_type_name("decimal(19)"); }));
  // Only sums have this type.
  EXPECT_TRUE(fails(Status::kBadJob, "unknown type", [] { parse_type_name(info_of(Type::kWideDecimal).name); }));
}

TEST(Types, ThatMeetBecomeTheWiderOne) {
  for (const auto& [narrow, wide] :
       {std::pair(Type::kInt, Type::kDecimal), std::pair(Type::kDecimal, Type::kWideDecimal),
        std::pair(Type::kWideDecimal, Type::kFloat), std::pair(Type::kDate, Type::kTimestamp)}) {
    EXPECT_EQ(common_type(narrow, wide), wide);
    EXPECT_EQ(common_type(wide, narrow), wide);
  }
}

TEST(Types, WriteFloatsInEachStyle) {
  const auto styles = [](double value) {
    Names texts;
    for (const ValueFormat& format :
         {ValueFormat{}, ValueFormat{.floats = ValueFormat::Floats::kJava},
          ValueFormat{.floats = ValueFormat::Floats::kFixed, .float_places = 2, .point = ','}}) {
      texts.push_back(word_text({Type::kFloat}, word_of_float(value), format));
    }
    return joined(texts, " ");
  };
  EXPECT_EQ(styles(0.125), "0.125 0.125 0,12");
  EXPECT_EQ(styles(-1e7), "-10000000.0 -1.0E7 -10000000,00");
  EXPECT_EQ(styles(1.5e-5), "1.5e-05 1.5E-5 0,00");
}

}  // namespace
}  // namespace keyfold::test
