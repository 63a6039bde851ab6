#include "host/formats/folder_sink.h"

#include <climits>
#include <map>
#include <mutex>

#include "host/base/error.h"
#include "host/io/folder_names.h"

namespace keyfold {
namespace {

// Gives each folder's part a number, by which a format's sink knows it.
class FileNumbers {
 public:
  std::uint32_t number_of(const FolderPart& part) {
    const std::lock_guard lock(mutex_);
    const auto [known, is_new] = numbers_.try_emplace(part, parts_.size());
    if (is_new) parts_.push_back(&known->first);
    return known->second;
  }
  FolderPart part_of(std::uint32_t number) {
    const std::lock_guard lock(mutex_);
    return *parts_[number];
  }

 private:
  std::mutex mutex_;
  std::map<FolderPart, std::uint32_t> numbers_;
  std::vector<const FolderPart*> parts_;
};

bool differs_from_row_before(const Column& column, std::size_t row) {
  if (column.is_null(row) || column.is_null(row - 1)) return column.is_null(row) != column.is_null(row - 1);
  if (column.texts.empty()) return column.wide_at(row) != column.wide_at(row - 1);
  return view_of(column.texts[row]) != view_of(column.texts[row - 1]);
}

void copy_range(const Column& from, std::size_t begin, std::size_t end, Column& to) {
  const auto copy = [&](const auto& values, auto& out) {
    if (!values.empty()) out.assign(values.data() + begin, values.data() + end);
  };
  copy(from.words, to.words);
  copy(from.texts, to.texts);
  copy(from.nulls, to.nulls);
  copy(from.high_words, to.high_words);
  for (const LongText& text : from.long_texts) {
    if (text.row >= begin && text.row < end) to.long_texts.push_back({text.row - begin, text.bytes});
  }
}

class FolderWriter final : public BlockWriter {
 public:
  FolderWriter(std::unique_ptr<BlockWriter> files, const ResultShape& shape, const Zone& zone, FileNumbers& numbers)
      : files_(std::move(files)), shape_(shape), zone_(zone), numbers_(numbers) {}

  void begin(std::uint64_t segment) override { files_->begin(segment); }
  void end() override { files_->end(); }

  void write(std::uint32_t partition, const Block& results) override {
    const std::size_t kept = results.columns.size() - shape_.folder_columns;
    const auto starts_folder = [&](std::size_t row) {
      return std::ranges::any_of(std::span(results.columns).subspan(kept),
                                 [&](const Column& column) { return differs_from_row_before(column, row); });
    };
    for (std::size_t begin = 0, end = 1; begin < results.rows; begin = end++) {
      while (end < results.rows && !starts_folder(end)) ++end;
      rows_.reset(kept);
      rows_.rows = end - begin;
      for (std::size_t c = 0; c < kept; ++c) copy_range(results.columns[c], begin, end, rows_.columns[c]);
      if (const Vector<std::uint8_t>& marks = results.continues_group; !marks.empty())
        rows_.continues_group.assign(marks.data() + begin, marks.data() + end);
      std::string path;
      for (std::size_t c = kept; c < results.columns.size(); ++c) path += folder_of(c, results.columns[c], begin) + "/";
      files_->write(numbers_.number_of({path, partition}), rows_);
    }
  }

 private:
  std::string folder_of(std::size_t index, const Column& column, std::size_t row) {
    const std::string& key = shape_.headings[index];
    std::string name = folder_text(
        {key, column.is_null(row)
                  ? std::nullopt
                  : std::optional(value_text(shape_.types[index], shape_.stored_type(index), column, row, zone_))});
    if (name.size() > NAME_MAX)
      throw data_error("--partition-dirs: the folder {} would have a name of more than {} bytes", shown(name),
                       NAME_MAX);
    return name;
  }

  std::unique_ptr<BlockWriter> files_;
  const ResultShape& shape_;
  const Zone& zone_;
  FileNumbers& numbers_;
  Block rows_;
};

class FolderSink final : public FileSink {
 public:
  FolderSink(const SinkPlan& files, const ResultShape& shape, const Zone& zone, SinkTarget target)
      : shape_(shape), zone_(zone) {
    target.folder_parts = [this](std::uint32_t number) { return numbers_.part_of(number); };
    files_ = files.open(target);
  }

  std::unique_ptr<BlockWriter> writer() override {
    return std::make_unique<FolderWriter>(files_->writer(), shape_, zone_, numbers_);
  }
  void cancel() override { files_->cancel(); }
  void start_again() override { files_->start_again(); }
  void finish() override { files_->finish(); }

 private:
  const ResultShape& shape_;
  const Zone& zone_;
  FileNumbers numbers_;
  std::unique_ptr<FileSink> files_;
};

class FolderPlan final : public SinkPlan {
 public:
  FolderPlan(std::unique_ptr<SinkPlan> files, ResultShape shape, Zone zone)
      : files_(std::move(files)), shape_(std::move(shape)), zone_(std::move(zone)) {}

  [[nodiscard]] std::string part_name(std::uint32_t part) const override {
    std::string folders;
    for (const std::string& key : std::span(shape_.headings).last(shape_.folder_columns)) folders += key + "=*/";
    return folders + files_->part_name(part);
  }
  [[nodiscard]] std::size_t memory_bytes() const override { return files_->memory_bytes(); }
  [[nodiscard]] std::unique_ptr<FileSink> open(const SinkTarget& target) const override {
    return std::make_unique<FolderSink>(*files_, shape_, zone_, target);
  }
  void join(const Names& /*fragments*/, std::shared_ptr<OutputFile> /*stream*/) const override {
    assert(false && "folders are never one stream");
  }

 private:
  std::unique_ptr<SinkPlan> files_;
  ResultShape shape_;
  Zone zone_;
};

}  // namespace

ResultShape without_folder_columns(ResultShape shape) {
  if (shape.folder_columns == 0) return shape;
  const std::size_t kept = shape.types.size() - std::exchange(shape.folder_columns, 0);
  shape.headings.resize(kept);
  shape.types.resize(kept);
  shape.stored_types.erase(shape.stored_types.lower_bound(kept), shape.stored_types.end());
  return shape;
}

std::unique_ptr<SinkPlan> with_folders(std::unique_ptr<SinkPlan> files, const ResultShape& shape, const Zone& zone) {
  return std::make_unique<FolderPlan>(std::move(files), shape, zone);
}

}  // namespace keyfold
