#include "host/cluster/input_record.h"

#include <xxhash.h>

#include <algorithm>

#include "host/commands/mapper.h"
#include "host/io/file_system.h"

namespace keyfold::cluster {
namespace {

std::uint64_t checksum_of_ends(const std::string& path, std::uint64_t size) {
  constexpr std::uint64_t kEndBytes = 16 << 10;
  const std::unique_ptr<InputFile> file = file_system_for(path).open(path);
  const std::size_t count = std::min(size, kEndBytes);
  std::string ends(2 * count, 0);
  file->read_at(ends.data(), count, 0);
  file->read_at(ends.data() + count, count, size - count);
  return XXH3_64bits(ends.data(), ends.size());
}

void check_mapped_splits(const InputRecord& record, std::uint64_t begin, std::uint64_t end) {
  std::uint64_t offset = 0;
  for (const MappedSplit& split : record.mapped) {
    const bool is_read = offset < end && offset + split.file.size > begin;
    offset += split.file.size;
    if (const std::string_view fault = is_read ? visible_fault(split.path, split.file) : ""; !fault.empty())
      throw machine_error("{}, which the mapper wrote, {}: delete the work directory and plan again", split.path,
                          fault);
  }
}

}  // namespace

InputRecord record_input(const Input& input) {
  if (input.is_pipe) throw job_error("{} is a pipe, which a cluster's tasks cannot share", input.name);
  if (char byte = 0; input.tape && input.tape->read_at(&byte, 1, 0) > 0) {
    throw job_error("{} has text but no size, so a cluster's tasks cannot share it: copy it to a file", input.name);
  }
  return {.path = absolute_path(input.path),
          .name = input.name,
          .size = input.size,
          .compression = input.compression,
          .modified_ns = input.modified_ns,
          .ends_checksum = checksum_of_ends(input.path, input.size),
          .source = input.source};
}

Input stored_input(const InputRecord& record) {
  return {.path = record.path,
          .name = record.name,
          .size = record.size,
          .modified_ns = record.modified_ns,
          .compression = record.compression,
          .source = record.source,
          .end = record.size};
}

Input recorded_input(const InputRecord& record) {
  if (record.mapped.empty()) return stored_input(record);
  std::vector<FileSpan> outputs;
  for (const MappedSplit& split : record.mapped) outputs.push_back({.path = split.path, .size = split.file.size});
  return mapped_input({.path = record.path, .name = record.name}, std::move(outputs));
}

void check_as_planned(const InputRecord& record, std::uint64_t begin, std::uint64_t end) {
  if (!record.mapped.empty()) return check_mapped_splits(record, begin, end);
  const FileSystem& file_system = file_system_for(record.path);
  const std::optional<PathInfo> found = file_system.examine_afresh(record.path);
  const PathInfo now = found ? *found : file_system.examine(record.path);  // Which says why it cannot be read.
  if (now.kind != PathInfo::Kind::kFile || now.size != record.size ||
      (record.modified_ns && now.modified_ns != *record.modified_ns) ||
      checksum_of_ends(record.path, record.size) != record.ends_checksum) {
    throw machine_error("{} has changed since the job was planned: delete the work directory and plan again",
                        record.name);
  }
}

}  // namespace keyfold::cluster
