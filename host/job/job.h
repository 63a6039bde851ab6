// A job as the user stated it: every option, read and checked, before any input is looked at.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/job/lists.h"

namespace keyfold {

enum class BackendWish { kAuto, kCpu, kCuda };
enum class CombineWish { kAuto, kOn, kOff };

struct Job {
  // Input.
  bool recursive = false;
  bool hadoop_dialect = false;
  Dialect dialect;
  bool has_delimiter = false;
  std::vector<ColumnDeclaration> columns;
  std::vector<ColumnDeclaration> types;
  std::optional<bool> header;
  std::uint64_t skip_rows = 0;
  ValueSyntax syntax;
  std::string encoding;
  bool skips_bad_rows = false;
  std::string rejects_path;
  std::optional<std::uint64_t> max_rejects;
  std::uint64_t min_rows = 0;

  // Keys.
  std::vector<Derivation> derivations;
  std::vector<Expression> filters;
  std::vector<KeyItem> sort_by;
  std::vector<ColumnRef> group_by;
  std::vector<ColumnRef> partition_by;
  std::uint32_t partitions = 1;
  PartitionerChoice partitioner;

  // Results.
  std::vector<SelectItem> select;
  std::uint64_t top = 0;
  std::string output_dir;
  std::string output_file;
  bool overwrite = false;
  std::optional<char> output_delimiter;
  std::optional<char> output_quote;
  std::optional<bool> output_header;
  std::optional<ValueFormat> float_format;
  Codec codec = Codec::kNone;
  bool escape_formulas = false;

  // Resources.
  BackendWish backend = BackendWish::kAuto;
  CombineWish combine = CombineWish::kAuto;
  unsigned threads = 0;
  std::uint64_t split_bytes = 64 << 20;
  std::optional<std::size_t> memory_limit;
  std::size_t gpu_memory_limit = 0;
  std::string temp_dir;
  std::size_t run_bytes = SIZE_MAX;
  std::size_t merge_width = 256;
  std::string stats_path;
  bool quiet = false;
};

}  // namespace keyfold
