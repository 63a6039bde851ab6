// The names and the types of JSON's columns, from the job's first rows.
#pragma once

#include "host/formats/jsonl/json_rows.h"
#include "host/formats/text/sample.h"

namespace keyfold {

struct JsonFindings {
  Names names;  // The keys at the top, and then the paths below them.
  std::size_t top_keys = 0;
  std::set<std::string> nested;  // Those that hold arrays or objects.
  std::set<std::string> with_strings;
  double bytes_per_row = 1;
  bool has_rows = false;
};

// Looks further while one of `wanted` is missing.
JsonFindings find_json_names(std::span<const Input> inputs, const ReadOptions& read, const Names& wanted);

// As Source::guess_types().
void guess_json_types(std::span<const Input> inputs, const ReadOptions& read, const SourceInfo& info,
                      const ValueSyntax& syntax, Selection& selection);

}  // namespace keyfold
