#include "host/io/s3_committer.h"

#include <chrono>
#include <random>

#include "host/base/error.h"
#include "host/base/signals.h"
#include "host/base/threads.h"
#include "host/io/directory_change.h"
#include "host/io/earlier_output.h"
#include "host/io/output_names.h"

namespace keyfold {
namespace {

// These only wait for the server, so they need no cores.
constexpr unsigned kRequestsAtOnce = 8;
constexpr std::uint64_t kMostCopiedBytes = std::uint64_t{5} << 30;  // S3 itself copies no larger object.

// Finishing an upload publishes it, so that waits.
class HeldUpload final : public OutputFile {
 public:
  explicit HeldUpload(std::shared_ptr<OutputFile> upload) : upload_(std::move(upload)) {}

  std::optional<std::uint64_t> reserve(std::size_t bytes) override { return upload_->reserve(bytes); }
  void write(std::string_view bytes, std::optional<std::uint64_t> offset) override { upload_->write(bytes, offset); }
  void finish() override {}

 private:
  std::shared_ptr<OutputFile> upload_;
};

class OneObjectCommitter final : public Committer {
 public:
  OneObjectCommitter(ObjectStore& store, std::string target) : store_(store), target_(std::move(target)) {}

  void adopt(const std::string& path, const std::string& name) override { copy_file(path, *create(name)); }
  void sync(unsigned /*threads*/) override {}

  std::shared_ptr<OutputFile> create(const std::string& /*name*/) override {
    upload_ = store_.create(target_);
    return std::make_shared<HeldUpload>(upload_);
  }

  bool publish(IfTaken if_taken) override {
    if (if_taken == IfTaken::kRefuse && store_.examine(target_)) return false;
    upload_->finish();
    return true;
  }

 private:
  ObjectStore& store_;
  std::string target_;
  std::shared_ptr<OutputFile> upload_;
};

std::string staged_name(const std::string& staging, std::size_t index) { return fmt::format("{}-{}", staging, index); }

class ChangingPrefix final : public ChangingDirectory {
 public:
  ChangingPrefix(ObjectStore& store, std::string path) : ChangingDirectory(std::move(path)), store_(store) {}

  void drop_staged_files(const Change& change) override {
    parallel_for(kRequestsAtOnce, change.written.size(),
                 [&](std::size_t index, unsigned) { remove(staged_name(change.staging, index)); });
  }

 private:
  void write_mark(const Change& change, std::string_view text) override {
    const std::shared_ptr<OutputFile> mark = store_.create(path_of(change.mark));
    mark->append(text);
    mark->finish();
  }

  [[nodiscard]] bool has_staged_files(const Change& change) override {
    listed_ = store_.list(path());
    for (std::size_t index = 0; index < change.written.size(); ++index) {
      if (!listed_.contains(path_of(staged_name(change.staging, index)))) return false;
    }
    return true;
  }

  void bring_in(const Change& change, std::size_t index) override {
    const std::string from = path_of(staged_name(change.staging, index));
    const std::string to = path_of(change.written[index]);
    if (listed_.at(from).size <= kMostCopiedBytes) return store_.copy(from, to);
    const std::lock_guard lock(upload_mutex_);  // Each upload holds a buffer.
    copy_file(from, *store_.create(to));
  }

  void remove(const std::string& name) override {
    if (name.ends_with('/')) return store_.remove_directory(path_of(name.substr(0, name.size() - 1)));
    store_.remove(path_of(name));
  }

  ObjectStore& store_;
  std::map<std::string, PathInfo> listed_;
  std::mutex upload_mutex_;
};

class PrefixCommitter final : public DirectoryCommitter {
 public:
  PrefixCommitter(ObjectStore& store, std::string target)
      : store_(store), target_(std::move(target)), directory_(store, target_) {
    std::random_device random;
    change_.staging = fmt::format("{}{:08x}{:08x}", kStagedObjectPrefix, random(), random());
    add_clean_up(this, [this] { discard(); });
  }
  PrefixCommitter(const PrefixCommitter&) = delete;
  PrefixCommitter& operator=(const PrefixCommitter&) = delete;
  ~PrefixCommitter() override {
    const auto signals = hold_off_signals();
    forget_clean_up(this);
    discard();
  }

  std::shared_ptr<OutputFile> create(const std::string& name) override {
    const auto signals = hold_off_signals();
    return store_.create(stage(name));
  }
  // The server copies what lies in the same bucket.
  void adopt(const std::string& path, const std::string& name) override {
    const std::string bucket = target_.substr(0, target_.find('/', std::string_view("s3://").size())) + "/";
    if (!path.starts_with(bucket) || file_system_for(path).examine(path).size > kMostCopiedBytes)
      return copy_file(path, *create(name));
    copies_.emplace_back(path, stage(name));
  }
  void mark_success() override { create(kSuccessMark)->finish(); }
  void sync(unsigned /*threads*/) override {
    parallel_for(kRequestsAtOnce, copies_.size(),
                 [&](std::size_t index, unsigned) { store_.copy(copies_[index].first, copies_[index].second); });
    copies_.clear();
  }
  [[nodiscard]] Names written() const override { return change_.written; }

  bool publish(IfTaken if_taken) override {
    if (if_taken == IfTaken::kRefuse && is_taken(target_)) return false;
    directory_.finish_marked_change();
    Names others = entries_besides(target_, change_.written);
    std::erase_if(others, [&](const std::string& name) { return name.starts_with(change_.staging); });
    make_change(std::move(others));
    return true;
  }

  void publish_among(Namesakes namesakes, const std::function<Names()>& find_outdated) override {
    if (namesakes == Namesakes::kNone) change_.mark = fmt::format("{}-{}", kChangeMark, change_.staging);
    directory_.finish_marked_change();
    Names outdated = find_outdated();
    // Younger ones may belong to a job that is still writing other folders.
    const auto long_ago = std::chrono::system_clock::now().time_since_epoch() - std::chrono::weeks(1);
    for (const auto& [path, info] : store_.list(target_)) {
      const std::string name = path.substr(target_.size() + 1);
      if (is_staged_object(name) && !name.starts_with(change_.staging) && info.kind == PathInfo::Kind::kFile &&
          std::chrono::nanoseconds(info.modified_ns) < long_ago)
        outdated.push_back(name);
    }
    make_change(std::move(outdated));
  }

 private:
  // Gives the path at which the file waits.
  std::string stage(const std::string& name) {
    const auto signals = hold_off_signals();
    change_.written.push_back(name);
    return fmt::format("{}/{}", target_, staged_name(change_.staging, change_.written.size() - 1));
  }

  void make_change(Names removed) {
    const auto signals = hold_off_signals();
    change_.removed = std::move(removed);
    may_have_marked_ = true;
    directory_.make(change_, kRequestsAtOnce);
    may_have_marked_ = false;
  }

  // What a lost server leaves behind is hidden, and a later job clears it.
  void discard() noexcept {
    try {
      if (!may_have_marked_ || !has_change_mark(target_, change_.mark)) directory_.drop_staged_files(change_);
    } catch (const std::exception&) {
      return;
    }
  }

  ObjectStore& store_;
  std::string target_;
  ChangingPrefix directory_;
  Change change_;
  std::vector<std::pair<std::string, std::string>> copies_;  // From and to.
  bool may_have_marked_ = false;
};

}  // namespace

std::unique_ptr<Committer> s3_file_committer(ObjectStore& store, std::string target) {
  return std::make_unique<OneObjectCommitter>(store, std::move(target));
}

std::unique_ptr<DirectoryCommitter> s3_directory_committer(ObjectStore& store, std::string target) {
  return std::make_unique<PrefixCommitter>(store, std::move(target));
}

void finish_s3_change(ObjectStore& store, const std::string& directory) {
  ChangingPrefix(store, directory).finish_marked_change();
}

}  // namespace keyfold
