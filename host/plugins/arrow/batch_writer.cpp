// Writes ORC, and Arrow's own files and streams.
#include <arrow/adapters/orc/adapter.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>

#include "host/plugins/arrow/orc_dialects.h"
#include "host/plugins/arrow/row_importer.h"
#include "host/plugins/arrow/tables.h"

namespace keyfold::plugin {
namespace {

struct ImportedRows final : EncodedRows {
  std::shared_ptr<void> owner;
  std::shared_ptr<arrow::RecordBatch> batch;
};

class BatchWriter final : public TableWriter {
 public:
  BatchWriter(const TableLayout& layout, const std::shared_ptr<arrow::Schema>& schema, std::shared_ptr<OutputFile> file)
      : failures_(Failures::of_writing(layout.format)),
        file_(layout.format == TableFormat::kOrc ? with_gregorian_mark(std::move(file), layout.codec)
                                                 : std::move(file)),
        output_(arrow_output(file_, failures_)) {
    if (layout.format == TableFormat::kOrc) {
      // A stripe is held in memory until it is whole.
      constexpr std::uint64_t kStripeBytes = 8 << 20;
      const std::uint64_t stripe_bytes =
          layout.file_bytes > 0 ? std::min(layout.file_bytes / 2, kStripeBytes) : kStripeBytes;
      orc_ = failures_->take(arrow::adapters::orc::ORCFileWriter::Open(
          output_.get(), {.stripe_size = static_cast<std::int64_t>(stripe_bytes), .compression = arrow_codec(layout)}));
      failures_->check(
          orc_->Write(*failures_->take(arrow::Table::MakeEmpty(schema))));  // So that even an empty file has columns.
      return;
    }
    const arrow::ipc::IpcWriteOptions options{.memory_pool = pool(),
                                              .codec = failures_->take(arrow::util::Codec::Create(arrow_codec(layout))),
                                              .use_threads = false};
    ipc_ = failures_->take(layout.format == TableFormat::kArrowFile
                               ? arrow::ipc::MakeFileWriter(output_, schema, options)
                               : arrow::ipc::MakeStreamWriter(output_, schema, options));
  }

  [[nodiscard]] std::uint64_t stored_bytes() const override { return failures_->take(output_->Tell()); }

  void append(EncodedRows& rows) override {
    const arrow::RecordBatch& batch = *dynamic_cast<const ImportedRows&>(rows).batch;
    failures_->guard([&] { failures_->check(orc_ ? orc_->Write(batch) : ipc_->WriteRecordBatch(batch)); });
  }

  void finish() override {
    failures_->guard([&] { failures_->check(orc_ ? orc_->Close() : ipc_->Close()); });
    file_->finish();
  }

 private:
  std::shared_ptr<Failures> failures_;
  std::shared_ptr<OutputFile> file_;
  std::shared_ptr<arrow::io::OutputStream> output_;
  // One of these is set.
  std::unique_ptr<arrow::adapters::orc::ORCFileWriter> orc_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> ipc_;
};

class ImportingEncoder final : public BatchEncoder {
 public:
  explicit ImportingEncoder(const TableLayout& layout)
      : layout_(layout),
        importer_(layout),
        schema_(layout.format == TableFormat::kOrc ? schema_for_orc(*importer_.schema()) : importer_.schema()) {}

  [[nodiscard]] std::unique_ptr<EncodedRows> encode(ArrowArray& rows, std::shared_ptr<void> owner) const override {
    auto imported = std::make_unique<ImportedRows>();
    imported->owner = std::move(owner);
    imported->batch = importer_.import(rows);
    if (layout_.format == TableFormat::kOrc) {
      imported->batch = viewed_as(schema_, *imported->batch);
      check_times_for_orc(*imported->batch);
    }
    return imported;
  }

  [[nodiscard]] std::unique_ptr<TableWriter> open(std::shared_ptr<OutputFile> file) const override {
    return std::make_unique<BatchWriter>(layout_, schema_, std::move(file));
  }

 private:
  TableLayout layout_;
  RowImporter importer_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

std::unique_ptr<BatchEncoder> batch_encoder(const TableLayout& layout) {
  return std::make_unique<ImportingEncoder>(layout);
}

}  // namespace keyfold::plugin
