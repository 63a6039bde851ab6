// Reads limits from cgroup files that each test sets up.
#include "host/base/cgroup.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>

namespace keyfold {
namespace {

namespace fs = std::filesystem;

class Cgroup : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "keyfold-cgroup-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    root = pattern;
  }
  void TearDown() override { fs::remove_all(root); }

  void join(const std::string& lines) const { write("proc/self/cgroup", lines); }
  void set(const std::string& file, const std::string& value) const { write("sys/fs/cgroup/" + file, value); }

  fs::path root;

 private:
  void write(const std::string& path, const std::string& text) const {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  }
};

TEST_F(Cgroup, NoFilesMeanNoLimit) {
  EXPECT_EQ(cgroup_cores(root), SIZE_MAX);
  EXPECT_EQ(cgroup_memory_bytes(root), SIZE_MAX);
}

TEST_F(Cgroup, QuotaRoundsUpToWholeCores) {
  join("0::/");
  for (const auto& [quota, cores] : {std::pair<std::string, std::size_t>{"max 100000", SIZE_MAX},
                                     {"1000 100000", 1},
                                     {"100000 100000", 1},
                                     {"150000 100000", 2},
                                     {"200000 50000", 4}}) {
    set("cpu.max", quota);
    EXPECT_EQ(cgroup_cores(root), cores) << quota;
  }
}

TEST_F(Cgroup, TheTightestLimitAboveTheProcessCounts) {
  join("0::/pods/pod:runtime:1/task");
  set("pods/cpu.max", "800000 100000");
  set("pods/pod:runtime:1/cpu.max", "300000 100000");
  set("pods/pod:runtime:1/task/cpu.max", "max 100000");
  set("pods/other/cpu.max", "100000 100000");
  set("pods/memory.max", "1000");
  set("pods/pod:runtime:1/memory.max", "max");
  set("pods/pod:runtime:1/task/memory.max", "2000");
  EXPECT_EQ(cgroup_cores(root), 3);
  EXPECT_EQ(cgroup_memory_bytes(root), 1000);
}

TEST_F(Cgroup, Version1HasATreeForEachController) {
  join("5:cpuset:/pinned\n4:cpuacct,cpu:/job\n3:memory:/small\n0::/");
  for (const auto& [group, quota] : {std::pair{"cpu/", "-1"}, {"cpu/job/", "250000"}, {"cpu/pinned/", "100000"}}) {
    set(std::string(group) + "cpu.cfs_quota_us", quota);
    set(std::string(group) + "cpu.cfs_period_us", "100000");
  }
  set("memory/memory.limit_in_bytes", "9223372036854771712");
  set("memory/small/memory.limit_in_bytes", "4096");
  EXPECT_EQ(cgroup_cores(root), 3);
  EXPECT_EQ(cgroup_memory_bytes(root), 4096);
}

TEST_F(Cgroup, AContainerSeesItsOwnGroupAtTheTop) {
  join("0::/containers/not-mounted-here");
  set("cpu.max", "200000 100000");
  EXPECT_EQ(cgroup_cores(root), 2);
}

}  // namespace
}  // namespace keyfold
