#include "host/io/scratch.h"

#include <algorithm>

namespace keyfold {
namespace {

class Concatenation final : public InputFile {
 public:
  explicit Concatenation(std::vector<FileSpan> spans) : spans_(std::move(spans)) {
    for (const FileSpan& span : spans_) starts_.push_back(starts_.back() + span.size);
  }

  void read_at(char* data, std::size_t size, std::uint64_t offset) const override {
    for (std::size_t done = 0; done < size;) {
      const std::size_t index = std::ranges::upper_bound(starts_, offset + done) - starts_.begin() - 1;
      const FileSpan& span = spans_.at(index);
      const std::uint64_t within = offset + done - starts_[index];
      const std::size_t count = std::min<std::uint64_t>(size - done, span.size - within);
      if (span.file) {
        span.file->read_exactly_at(data + done, count, span.offset + within);
      } else {
        file_system_for(span.path).open(span.path)->read_at(data + done, count, span.offset + within);
      }
      done += count;
    }
  }

  [[nodiscard]] bool is_remote() const override { return !spans_.empty() && !is_local_path(spans_[0].path); }

 private:
  std::vector<FileSpan> spans_;
  std::vector<std::uint64_t> starts_{0};
};

}  // namespace

std::shared_ptr<const InputFile> concatenated(std::vector<FileSpan> spans) {
  return std::make_shared<Concatenation>(std::move(spans));
}

class ScratchParts::Part final : public OutputFile {
 public:
  explicit Part(ScratchParts& parts) : parts_(parts) {}

  std::optional<std::uint64_t> reserve(std::size_t bytes) override {
    return std::exchange(parts_.end_, parts_.end_ + bytes);
  }
  void write(std::string_view bytes, std::optional<std::uint64_t> offset) override {
    parts_.file_->write_at(bytes, offset.value());
  }
  void finish() override {}

 private:
  ScratchParts& parts_;
};

std::shared_ptr<OutputFile> ScratchParts::create(const std::string& /*name*/) {
  starts_.push_back(end_);
  return std::make_shared<Part>(*this);
}

FileSpan ScratchParts::part(std::size_t index) const {
  const std::uint64_t end = index + 1 < starts_.size() ? starts_[index + 1] : end_;
  return {.file = file_, .offset = starts_.at(index), .size = end - starts_[index]};
}

}  // namespace keyfold
