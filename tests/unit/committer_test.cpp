// A result appears whole or not at all.
#include <filesystem>

#include "host/io/file_system.h"
#include "host/io/output_place.h"
#include "tests/unit/support.h"

namespace keyfold::test {
namespace {

class Committing : public testing::Test {
 protected:
  // Starts the directory `out`, with one file in it.
  [[nodiscard]] std::unique_ptr<Committer> begin_with(const std::string& name, const std::string& content) const {
    std::unique_ptr<Committer> committer = file_system_for(target_).begin_directory(target_);
    committer->create(name)->append(content);
    return committer;
  }

  Scratch scratch_;
  std::string target_ = scratch_.path("out");
};

TEST_F(Committing, ShowsNothingUntilItPublishesAll) {
  auto committer = begin_with("a", "first");
  committer->adopt(scratch_.write("finished", "second"), "b");
  committer->sync(2);
  EXPECT_FALSE(std::filesystem::exists(target_));
  EXPECT_TRUE(committer->publish(IfTaken::kRefuse));
  committer.reset();
  EXPECT_EQ(scratch_.list(), "finished out");
  EXPECT_EQ(scratch_.read("out/a") + " " + scratch_.read("out/b"), "first second");
}

TEST_F(Committing, LeavesNothingWhenItIsDropped) {
  auto committer = begin_with("a", "text");
  EXPECT_NE(scratch_.list(), "");
  committer.reset();
  EXPECT_EQ(scratch_.list(), "");
}

TEST_F(Committing, LetsOnlyOneOfTwoRivalsWin) {
  auto slow = begin_with("a", "slow");
  EXPECT_TRUE(begin_with("b", "quick")->publish(IfTaken::kRefuse));
  EXPECT_FALSE(slow->publish(IfTaken::kRefuse));
  slow.reset();
  EXPECT_EQ(scratch_.list(), "out");
  EXPECT_EQ(scratch_.list("out"), "b");
}

TEST_F(Committing, ReplacesAllOfAnEarlierResult) {
  scratch_.write("out/a", "old");
  scratch_.write("out/b", "old");
  auto committer = begin_with("a", "new");
  EXPECT_EQ(scratch_.read("out/a"), "old");
  EXPECT_TRUE(committer->publish(IfTaken::kReplace));
  committer.reset();
  EXPECT_EQ(scratch_.list(), "out");
  EXPECT_EQ(scratch_.list("out"), "a");
  EXPECT_EQ(scratch_.read("out/a"), "new");
}

// The job died between the two renames that replace a result where one cannot.
TEST_F(Committing, ClearsUpAfterADeadJobAndPutsBackWhatItHadMovedAside) {
  scratch_.write(".out.keyfold-abc123/new/a", "unfinished");
  scratch_.write(".out.keyfold-abc123/old/a", "earlier");
  begin_with("a", "dropped").reset();
  EXPECT_EQ(scratch_.list(), "out");
  EXPECT_EQ(scratch_.read("out/a"), "earlier");
}

TEST_F(Committing, PutsBytesWhereTheyWereReserved) {
  write_file_atomically(target_, [](OutputFile& file) {
    const auto first = file.reserve(4);
    file.write("two", file.reserve(3));
    file.write("one ", first);
  });
  EXPECT_EQ(scratch_.read("out"), "one two");
}

TEST_F(Committing, KeepsTheEarlierFileWhenWritingFails) {
  scratch_.write("out", "old");
  const auto write_half = [](OutputFile& file) {
    file.append("ne");
    throw machine_error("the disk is full");
  };
  EXPECT_TRUE(fails(Status::kMachineFailed, "the disk is full", [&] { write_file_atomically(target_, write_half); }));
  EXPECT_EQ(scratch_.list(), "out");
  EXPECT_EQ(scratch_.read("out"), "old");
}

TEST_F(Committing, MarksAJobsOutputAndSparesAFileThatCameWhileItRan) {
  const OutputPaths paths{.directory = target_, .overwrite = true};
  OutputPlace first(paths, {}, File());
  first.directory()->create("part-r-00000")->append("first");
  first.publish();
  EXPECT_EQ(scratch_.list("out"), "_SUCCESS part-r-00000");

  OutputPlace second(paths, {}, File());
  scratch_.write("out/notes.txt", "mine");
  EXPECT_TRUE(fails(Status::kBadJob, "notes.txt", [&] { second.publish(); }));
  EXPECT_EQ(scratch_.list("out"), "_SUCCESS notes.txt part-r-00000");
}

}  // namespace
}  // namespace keyfold::test
