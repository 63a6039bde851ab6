#include "host/plugins/arrow/bridge.h"

#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/extension_type.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

namespace keyfold::plugin {
namespace {

class ArrowInput final : public arrow::io::RandomAccessFile {
 public:
  ArrowInput(std::shared_ptr<const InputFile> file, std::uint64_t size, std::shared_ptr<Failures> failures)
      : file_(std::move(file)), size_(static_cast<std::int64_t>(size)), failures_(std::move(failures)) {}

  arrow::Result<std::int64_t> ReadAt(std::int64_t offset, std::int64_t size, void* out) override {
    ARROW_ASSIGN_OR_RAISE(size, available(offset, size));
    ARROW_RETURN_NOT_OK(failures_->keep([&] { file_->read_at(static_cast<char*>(out), size, offset); }));
    return size;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(std::int64_t offset, std::int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(size, available(offset, size));
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(size, pool()));
    ARROW_RETURN_NOT_OK(ReadAt(offset, size, buffer->mutable_data()));
    return buffer;
  }
  arrow::Result<std::int64_t> Read(std::int64_t size, void* out) override {
    return ReadAt(position_, size, out).Map([&](std::int64_t count) { return position_ += count, count; });
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, ReadAt(position_, size));
    position_ += buffer->size();
    return buffer;
  }
  arrow::Status Seek(std::int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Result<std::int64_t> GetSize() override { return size_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  [[nodiscard]] arrow::Result<std::int64_t> available(std::int64_t offset, std::int64_t size) const {
    if (offset < 0 || size < 0 || offset > size_) return arrow::Status::IOError("it points past its own end");
    return std::min(size, size_ - offset);
  }

  std::shared_ptr<const InputFile> file_;
  std::int64_t size_;
  std::shared_ptr<Failures> failures_;
  std::int64_t position_ = 0;
};

class ArrowOutput final : public arrow::io::OutputStream {
 public:
  ArrowOutput(std::shared_ptr<OutputFile> file, std::shared_ptr<Failures> failures)
      : file_(std::move(file)), failures_(std::move(failures)) {}

  arrow::Status Write(const void* data, std::int64_t size) override {
    position_ += size;
    return failures_->keep([&] { file_->append({static_cast<const char*>(data), static_cast<std::size_t>(size)}); });
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  std::shared_ptr<OutputFile> file_;
  std::shared_ptr<Failures> failures_;
  std::int64_t position_ = 0;
};

class ExportingReader final : public BatchReader {
 public:
  ExportingReader(NextBatch next, std::shared_ptr<Failures> failures)
      : next_(std::move(next)), failures_(std::move(failures)) {}

  std::unique_ptr<ArrowBatch> next() override {
    const std::shared_ptr<arrow::RecordBatch> rows = failures_->guard(std::ref(next_));
    return rows ? exported_batch(*rows, *failures_) : nullptr;
  }

 private:
  NextBatch next_;
  std::shared_ptr<Failures> failures_;
};

TableField described(const arrow::Field& field, Failures& failures) {
  Exported<ArrowSchema> exported;
  failures.check(arrow::ExportType(*field.type(), &exported));
  StoredType stored{
      .format = exported.format, .is_required = !field.nullable(), .metadata = key_values_of(field.metadata())};
  if (exported.dictionary != nullptr) {
    stored.index_format = std::exchange(stored.format, exported.dictionary->format);
    stored.is_ordered = (exported.flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
    if (stored.is_nested()) stored.format = "a dictionary of nested values";
  }
  const auto* const extension = dynamic_cast<const arrow::ExtensionType*>(field.type().get());
  if (extension != nullptr) {
    const std::string name = extension->extension_name();
    if (name == StoredType::kJson || name == StoredType::kUuid) {
      stored.extension = name;
    } else {
      stored.metadata["ARROW:extension:name"] = name;
      stored.metadata["ARROW:extension:metadata"] = extension->Serialize();
    }
  }
  for (const auto& child : (extension != nullptr ? extension->storage_type() : field.type())->fields())
    stored.children.push_back(described(*child, failures));
  return {field.name(), std::move(stored)};
}

}  // namespace

arrow::MemoryPool* pool() { return arrow::system_memory_pool(); }

std::shared_ptr<Failures> Failures::of_reading(TableFormat format, const std::string& name) {
  return std::make_shared<Failures>(Status::kBadData,
                                    fmt::format("{} cannot be read as {}, and may be damaged", name, title_of(format)));
}

std::shared_ptr<Failures> Failures::of_writing(TableFormat format) {
  return std::make_shared<Failures>(Status::kMachineFailed, fmt::format("cannot write {}", title_of(format)));
}

arrow::Status Failures::keep(const std::function<void()>& work) {
  try {
    work();
    return arrow::Status::OK();
  } catch (const std::exception& error) {
    const std::lock_guard lock(mutex_);
    kept_ = std::current_exception();
    return arrow::Status::IOError(error.what());
  }
}

void Failures::fail(std::string_view cause) {
  const std::lock_guard lock(mutex_);
  if (kept_) std::rethrow_exception(kept_);
  throw Error(status_, fmt::format("{}: {}", subject_, cause.substr(0, cause.find('\n'))));
}

std::shared_ptr<arrow::io::RandomAccessFile> arrow_input(std::shared_ptr<const InputFile> file, std::uint64_t size,
                                                         std::shared_ptr<Failures> failures) {
  return std::make_shared<ArrowInput>(std::move(file), size, std::move(failures));
}

std::shared_ptr<arrow::io::OutputStream> arrow_output(std::shared_ptr<OutputFile> file,
                                                      std::shared_ptr<Failures> failures) {
  return std::make_shared<ArrowOutput>(std::move(file), std::move(failures));
}

KeyValues key_values_of(const std::shared_ptr<const arrow::KeyValueMetadata>& metadata) {
  if (!metadata) return {};
  const std::vector<std::pair<std::string, std::string>> pairs = metadata->sorted_pairs();
  return {pairs.begin(), pairs.end()};
}

std::shared_ptr<arrow::DataType> nested_type(const std::string& format, const arrow::FieldVector& children) {
  if (format == "+s") return arrow::struct_(children);
  if (format == "+m") return std::make_shared<arrow::MapType>(children[0]);
  if (format.starts_with("+w:")) return arrow::fixed_size_list(children[0], std::stoi(format.substr(3)));
  return format == "+L" ? arrow::large_list(children[0]) : arrow::list(children[0]);
}

std::shared_ptr<arrow::DataType> with_children(const arrow::DataType& type, const arrow::FieldVector& children) {
  Exported<ArrowSchema> exported;
  Failures::of_writing(TableFormat::kArrowFile)->check(arrow::ExportType(type, &exported));
  return nested_type(exported.format, children);
}

void describe(const arrow::Schema& schema, Failures& failures, TableReader& table) {
  table.metadata = key_values_of(schema.metadata());
  for (const std::shared_ptr<arrow::Field>& field : schema.fields())
    table.fields.push_back(described(*field, failures));
}

arrow::Compression::type arrow_codec(const TableLayout& layout) {
  const bool is_ipc = layout.format == TableFormat::kArrowFile || layout.format == TableFormat::kArrowStream;
  switch (layout.codec) {
    case Codec::kSnappy: return arrow::Compression::SNAPPY;
    case Codec::kGzip: return arrow::Compression::GZIP;
    case Codec::kZstd: return arrow::Compression::ZSTD;
    case Codec::kLz4: return is_ipc ? arrow::Compression::LZ4_FRAME : arrow::Compression::LZ4;
    default: return arrow::Compression::UNCOMPRESSED;
  }
}

std::unique_ptr<ArrowBatch> exported_batch(const arrow::RecordBatch& rows, Failures& failures) {
  failures.check(rows.Validate());
  auto batch = std::make_unique<ArrowBatch>();
  failures.check(arrow::ExportRecordBatch(rows, &batch->rows, &batch->schema));
  return batch;
}

std::unique_ptr<BatchReader> batches_from(NextBatch next, std::shared_ptr<Failures> failures) {
  return std::make_unique<ExportingReader>(std::move(next), std::move(failures));
}

}  // namespace keyfold::plugin
