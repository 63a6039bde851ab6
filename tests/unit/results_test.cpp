// The typed blocks that a sink gets from a sorted stream.
#include "host/runs/sorter.h"
#include "tests/unit/lone_stage.h"

namespace keyfold::test {
namespace {

constexpr const char* kOrderColumns = "shop:text,day:date,price:decimal(2),weight:float";
const Names kOrders{"south,2024-03-02,0.10,1e100", "north,2024-03-01,null,null", "south,2024-03-01,0.20,1",
                    "south,2024-03-02,0.60,-1e100"};

// As in "int: 1; 3", with each row's value.
std::string by_shop_and_day(const std::string& item) {
  LoneStage stage(kOrderColumns, {{"group-by", "shop"}, {"sort-by", "day"}, {"select", item}});
  return type_name(stage.plan().shape.types.at(0)) + ": " + joined(stage.results(*stage.sorted(kOrders)), "; ");
}

TEST(Results, OfAggregatesKeepTheirTypes) {
  for (const auto& [item, expected] : std::initializer_list<std::pair<const char*, const char*>>{
           {"count()", "int: 1; 3"},
           {"count(price)", "int: 0; 3"},
           {"count_distinct(day)", "int: 1; 2"},
           {"first(price)", "decimal(2): null; 0.20"},
           {"last(price)", "decimal(2): null; 0.60"},
           {"max(day)", "date: 2024-03-01; 2024-03-02"},
           {"min(shop)", "text: north; south"},
           {"sum(price)", "wide decimal(2): null; 0.90"},
           {"sum(weight)", "float: null; 1.0"},
           {"mean(price)", "float: null; 0.3"},
           {"variance(price)", "float: null; 0.07"},
           {"quantile(price,0.75)", "float: null; 0.4"},
           {"collect(price,'/')", "text: null; 0.20/0.10/0.60"}}) {
    EXPECT_EQ(by_shop_and_day(item), expected) << item;
  }
}

TEST(Results, OfOrderedFunctionsKeepTheirTypes) {
  EXPECT_EQ(by_shop_and_day("rank()"), "int: 1; 1; 2; 2");
  EXPECT_EQ(by_shop_and_day("lag(day)"), "date: null; null; 2024-03-01; 2024-03-02");
  EXPECT_EQ(by_shop_and_day("running_sum(price)"), "wide decimal(2): null; 0.20; 0.30; 0.90");
  EXPECT_EQ(by_shop_and_day("running_sum(weight)"), "float: null; 1.0; 1e+100; 1.0");
  EXPECT_EQ(by_shop_and_day("session(day,12h)"), "int: 1; 1; 2; 2");
}

TEST(Results, HoldSumsPast64BitsBesideSmallOnes) {
  LoneStage stage("key:int,n:int", {{"group-by", "key"}, {"select", "sum(n)"}});
  const Names lines{"1,-1", "2,-9223372036854775808", "2,-9223372036854775808", "3,null", "4,-2"};
  EXPECT_EQ(stage.results(*stage.sorted(lines)), Names({"-1", "-18446744073709551616", "null", "-2"}));
}

TEST(Results, OfNoRowsAreOneRowOnlyWithoutGroupKeys) {
  const auto results_of_nothing = [](const Settings& settings) {
    const LoneStage stage(kOrderColumns, settings);
    Sorter sorter(stage.plan().sort, small_backend(stage.plan().sort), stage.options.runs, 1 << 20);
    return stage.results(*sorter.finish());
  };
  EXPECT_EQ(results_of_nothing({{"select", "count(),sum(price),first(shop),median(price),count_distinct(day)"}}),
            Names({"0,null,null,null,0"}));
  EXPECT_EQ(results_of_nothing({{"group-by", "shop"}, {"select", "count()"}}), Names());
}

TEST(Results, OfAGroupThatOutgrowsItsMemoryAreWhole) {
  constexpr int kValues = 10'000;
  Names lines;
  for (int row = 0; row < 2 * kValues; ++row) lines.push_back(std::to_string(row * 7919 % kValues));  // Each twice.
  LoneStage stage("n:int", {{"select", "median(n),count_distinct(n),collect(n)"}});
  EXPECT_EQ(stage.results(*stage.sorted(lines)), Names({"4999.5,10000," + joined(lines, ";")}));

  // They did need the disk.
  stage.options.runs.temp_dir = stage.scratch.path("missing");
  EXPECT_THROW(stage.results(*stage.sorted(lines)), Error);
}

}  // namespace
}  // namespace keyfold::test
