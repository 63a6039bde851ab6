#include "host/io/s3_committer.h"

#include <set>

#include "host/base/file.h"

namespace keyfold {
namespace {

class ObjectCommitter : public Committer {
 public:
  ObjectCommitter(ObjectStore& store, std::string target) : store_(store), target_(std::move(target)) {}

  void adopt(const std::string& path, const std::string& name) final {
    const std::shared_ptr<OutputFile> copy = create(name);
    read_in_parts(path, [&](std::string_view bytes) { copy->append(bytes); });
    copy->finish();
  }
  void sync(unsigned /*threads*/) final {}

 protected:
  ObjectStore& store_;
  const std::string target_;
};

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

class OneObjectCommitter final : public ObjectCommitter {
 public:
  using ObjectCommitter::ObjectCommitter;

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
  std::shared_ptr<OutputFile> upload_;
};

// An earlier output stays whole until the first part is written, so a job that fails on its input leaves it alone.
class PrefixCommitter final : public ObjectCommitter {
 public:
  PrefixCommitter(ObjectStore& store, std::string target)
      : ObjectCommitter(store, std::move(target)), mark_(fmt::format("{}/{}", target_, kSuccessMark)) {
    for (const std::string& name : files_below(target_)) earlier_.insert(name);
  }
  PrefixCommitter(const PrefixCommitter&) = delete;
  PrefixCommitter& operator=(const PrefixCommitter&) = delete;

  ~PrefixCommitter() override {
    if (!has_begun_ || is_published_) return;
    print_message(fmt::format("{} has no {}. It may hold up to {} of this job{}; --overwrite replaces them", target_,
                              kSuccessMark, counted(parts_, "part"),
                              earlier_.empty() ? "" : fmt::format(", and {} of the one before", earlier_.size())));
  }

  std::shared_ptr<OutputFile> create(const std::string& name) override {
    begin();
    ++parts_;
    earlier_.erase(name);
    return store_.create(fmt::format("{}/{}", target_, name));
  }

  void mark_success() override {}

  bool publish(IfTaken if_taken) override {
    begin();
    if (if_taken == IfTaken::kRefuse && store_.examine(mark_)) {
      store_.remove(mark_);  // Another job wrote it meanwhile, and its parts may now be mixed with these.
      return false;
    }
    for (const std::string& name : earlier_) store_.remove(fmt::format("{}/{}", target_, name));
    store_.create(mark_)->finish();
    return is_published_ = true;
  }

 private:
  void begin() {
    if (earlier_.erase(kSuccessMark) > 0) store_.remove(mark_);
    has_begun_ = true;
  }

  std::string mark_;
  std::set<std::string> earlier_;  // The files of an earlier output that nothing has replaced yet.
  std::size_t parts_ = 0;
  bool has_begun_ = false;
  bool is_published_ = false;
};

}  // namespace

std::unique_ptr<Committer> s3_file_committer(ObjectStore& store, std::string target) {
  return std::make_unique<OneObjectCommitter>(store, std::move(target));
}

std::unique_ptr<Committer> s3_directory_committer(ObjectStore& store, std::string target) {
  return std::make_unique<PrefixCommitter>(store, std::move(target));
}

}  // namespace keyfold
