#include "host/formats/line_sink.h"

#include "host/columns/batch.h"

namespace keyfold {
namespace {

class LineSink final : public FileSink {
 public:
  LineSink(const LineSinkPlan& plan, std::unique_ptr<Destination> destination, std::size_t buffer_bytes, Codec codec)
      : plan_(plan), destination_(std::move(destination)), output_{*destination_, buffer_bytes, codec} {}

  std::unique_ptr<BlockWriter> writer() override { return plan_.writer(output_); }
  void cancel() override { output_.turnstile.cancel(); }
  void start_again() override { output_.start_again(); }
  void finish() override { destination_->finish(); }

 private:
  const LineSinkPlan& plan_;
  std::unique_ptr<Destination> destination_;
  OrderedOutput output_;
};

}  // namespace

void LineWriter::copy_rows(std::span<const Text> rows) {
  std::size_t bytes = rows.size();
  for (const Text& row : rows) bytes += row.size;
  char* out = buffer().extend(bytes);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i + kPrefetchRows < rows.size()) {
      const Text ahead = rows[i + kPrefetchRows];
      __builtin_prefetch(ahead.data);
      __builtin_prefetch(ahead.data + (ahead.size | (kPaddingBytes / 2 - 1)));
    }
    out = copy_padded(out, rows[i].data, rows[i].size);
    *out++ = '\n';
  }
}

LineSinkPlan::LineSinkPlan(std::string_view extension, Codec codec)
    : extension_(std::string(extension).append(file_extension(codec))),
      member_codec_(whole_file_codec(codec) == codec ? Codec::kNone : codec),
      whole_codec_(whole_file_codec(codec)) {}

// A compressed file needs a member even when it has no text.
Bytes LineSinkPlan::file_start(std::string_view text) const {
  Bytes bytes;
  append_compressed(member_codec_, text, bytes);
  return bytes;
}

// Fragments share one header and one whole stream, which join() writes.
std::unique_ptr<FileSink> LineSinkPlan::open(const SinkTarget& target) const {
  const Bytes start = file_start(target.are_fragments ? "" : header());
  std::unique_ptr<Destination> destination =
      target.stream ? stream_destination(compressing(target.stream, whole_codec_), start.view())
                    : parts_destination(*target.directory, {target.parts, target.folder_parts, extension_},
                                        start.view(), target.are_fragments ? Codec::kNone : whole_codec_);
  return std::make_unique<LineSink>(*this, std::move(destination), target.buffer_bytes, member_codec_);
}

void LineSinkPlan::join(const Names& fragments, std::shared_ptr<OutputFile> stream) const {
  stream = compressing(stream, whole_codec_);
  stream->append(file_start(header()).view());
  for (const std::string& path : fragments) read_in_parts(path, [&](std::string_view bytes) { stream->append(bytes); });
  stream->finish();
}

}  // namespace keyfold
