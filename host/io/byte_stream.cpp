#include "host/io/byte_stream.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "host/io/file_system.h"

namespace keyfold {
namespace {

class StoredStream final : public ByteStream {
 public:
  StoredStream(const Input& input, std::atomic<std::uint64_t>& bytes_read) : input_(input), bytes_read_(bytes_read) {}

  std::size_t read_some(char* data, std::size_t size) override {
    if (input_.tape) {
      size = input_.tape->read_at(data, size, offset_);
    } else {
      if (!file_) file_ = open_in_order(input_);
      size = std::min(size, input_.end - offset_);
      file_->read_at(data, size, offset_);
    }
    offset_ += size;
    bytes_read_ += size;
    return size;
  }

 private:
  const Input& input_;
  std::atomic<std::uint64_t>& bytes_read_;
  std::shared_ptr<const InputFile> file_;
  std::uint64_t offset_ = input_.begin;
};

using Converter = std::unique_ptr<void, int (*)(iconv_t)>;

Converter open_converter(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw job_error("--encoding {} is not one that iconv knows (see iconv --list)", shown(encoding));
  }
  return {converter, iconv_close};
}

class Utf8Stream final : public ByteStream {
 public:
  Utf8Stream(std::unique_ptr<ByteStream> source, std::string encoding, std::string name)
      : source_(std::move(source)), encoding_(std::move(encoding)), name_(std::move(name)) {
    converter_ = open_converter(encoding_);
  }

  std::size_t read_some(char* data, std::size_t size) override {
    while (converted_.empty()) {
      if (!convert_more()) return 0;
    }
    size = converted_.copy(data, size);
    converted_.remove_prefix(size);
    return size;
  }

 private:
  static constexpr std::size_t kInputBytes = 32 << 10;

  bool convert_more() {
    const std::size_t fresh = source_->read(input_.data() + unconverted_, input_.size() - unconverted_);
    unconverted_ += fresh;
    char* from = input_.data();
    char* to = output_.data();
    std::size_t room = output_.size();
    if (unconverted_ == 0) {
      // In some encodings iconv holds a letter back, in case an accent follows.
      iconv(converter_.get(), nullptr, nullptr, &to, &room);
      converted_ = {output_.data(), to};
      return !converted_.empty();
    }
    iconv(converter_.get(), &from, &unconverted_, &to, &room);
    if (from == input_.data()) {
      throw data_error("{}: byte {} is not valid {} (try another --encoding)", name_, offset_ + 1, encoding_);
    }
    offset_ += from - input_.data();
    std::memmove(input_.data(), from, unconverted_);
    converted_ = {output_.data(), to};
    return true;
  }

  std::unique_ptr<ByteStream> source_;
  std::string encoding_;
  std::string name_;
  Converter converter_{nullptr, iconv_close};
  Vector<char> input_ = Vector<char>(kInputBytes);
  Vector<char> output_ = Vector<char>(4 * kInputBytes);
  std::size_t unconverted_ = 0;
  std::uint64_t offset_ = 0;
  std::string_view converted_;
};

}  // namespace

std::size_t ByteStream::read(char* data, std::size_t size) {
  std::size_t done = 0;
  while (done < size) {
    const std::size_t count = read_some(data + done, size - done);
    if (count == 0) break;
    done += count;
  }
  return done;
}

std::unique_ptr<ByteStream> converted_to_utf8(std::unique_ptr<ByteStream> source, const std::string& encoding,
                                              std::string name) {
  return std::make_unique<Utf8Stream>(std::move(source), encoding, std::move(name));
}

bool is_single_byte(const std::string& encoding) {
  const Converter converter = open_converter(encoding);
  for (int value = 0; value < 256; ++value) {
    char byte = static_cast<char>(value);
    std::array<char, 16> converted;
    char* from = &byte;
    char* to = converted.data();
    std::size_t left = 1;
    std::size_t room = converted.size();
    // EINVAL: the byte is only the start of a character.
    if (iconv(converter.get(), &from, &left, &to, &room) == SIZE_MAX && errno == EINVAL) return false;
  }
  return true;
}

std::unique_ptr<ByteStream> open_stream(const Input& input, const std::string& encoding,
                                        std::atomic<std::uint64_t>& stored_bytes_read) {
  std::unique_ptr<ByteStream> stream = decompressed(std::make_unique<StoredStream>(input, stored_bytes_read), input);
  return encoding.empty() ? std::move(stream) : converted_to_utf8(std::move(stream), encoding, input.name);
}

}  // namespace keyfold
