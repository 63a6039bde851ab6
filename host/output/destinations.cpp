#include "host/output/destinations.h"

#include <fcntl.h>
#include <unistd.h>

#include "host/output/staging.h"

namespace keyfold {
namespace {

// A compressed file needs a member even when it has no text.
Bytes file_start(std::string_view header, Codec codec) {
  Bytes bytes;
  append_compressed(codec, header, bytes);
  return bytes;
}

class StreamDestination final : public ResultDestination {
 public:
  StreamDestination(File file, const Bytes& start, bool sync)
      : next_{std::make_shared<File>(std::move(file)), {}, sync} {
    next_.file->write(start.view());
    const int descriptor = next_.file->descriptor();
    if (S_ISREG(next_.file->status().st_mode) && (fcntl(descriptor, F_GETFL) & O_APPEND) == 0) {
      if (const off_t offset = lseek(descriptor, 0, SEEK_CUR); offset >= 0) next_.offset = offset;
    }
  }

  Placement place(std::uint32_t /*partition*/, std::size_t bytes) override {
    Placement placement = next_;
    if (next_.offset) *next_.offset += bytes;
    return placement;
  }

  void finish() override {
    // The shell may go on writing to the same file.
    if (next_.offset) lseek(next_.file->descriptor(), static_cast<off_t>(*next_.offset), SEEK_SET);
    if (next_.will_sync) next_.file->sync();
  }

 private:
  Placement next_;
};

class PartsDestination final : public ResultDestination {
 public:
  PartsDestination(std::string directory, PartRange parts, Bytes start, Codec codec, unsigned threads)
      : directory_(std::move(directory)),
        parts_(parts),
        start_(std::move(start)),
        codec_(codec),
        threads_(threads),
        next_part_(parts.begin) {}

  Placement place(std::uint32_t partition, std::size_t bytes) override {
    create_parts_before(partition + 1);
    return {file_, std::exchange(offset_, offset_ + bytes), true};
  }

  void finish() override {
    create_parts_before(parts_.end);
    file_.reset();
    parallel_for(threads_, parts_.end - parts_.begin, [&](std::size_t i, unsigned) {
      File::open(path_of(parts_.begin + static_cast<std::uint32_t>(i)), O_WRONLY).sync();
    });
  }

 private:
  [[nodiscard]] std::string path_of(std::uint32_t part) const { return directory_ + "/" + part_name(part, codec_); }

  void create_parts_before(std::uint32_t end) {
    for (; next_part_ < end; ++next_part_) {
      file_ = std::make_shared<File>(create_unfinished_file(path_of(next_part_)));
      file_->write(start_.view());
      offset_ = start_.size();
    }
  }

  std::string directory_;
  PartRange parts_;
  Bytes start_;
  Codec codec_;
  unsigned threads_;
  std::uint32_t next_part_;
  std::shared_ptr<File> file_;
  std::uint64_t offset_ = 0;
};

}  // namespace

std::unique_ptr<ResultDestination> stream_destination(File file, std::string_view header, Codec codec, bool sync) {
  return std::make_unique<StreamDestination>(std::move(file), file_start(header, codec), sync);
}

std::unique_ptr<ResultDestination> parts_destination(std::string directory, PartRange parts, std::string_view header,
                                                     Codec codec, unsigned threads) {
  return std::make_unique<PartsDestination>(std::move(directory), parts, file_start(header, codec), codec, threads);
}

std::string part_name(std::uint32_t partition, Codec codec) {
  return fmt::format("part-r-{:05}{}", partition, file_extension(codec));
}

}  // namespace keyfold
