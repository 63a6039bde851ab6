#include "host/formats/sink.h"

#include <algorithm>

#include "host/base/error.h"
#include "host/formats/utf8.h"

namespace keyfold {

void ResultShape::require_distinct_headings(std::string_view format) const {
  Names sorted = headings;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end())
    throw job_error("{} cannot hold two columns called {} (rename one with `as`)", format, shown(*twice));
  if (const auto odd = std::ranges::find_if_not(headings, is_valid_utf8); odd != headings.end())
    throw job_error("{} needs UTF-8, and the name {} is not (try --encoding)", format, shown(*odd));
}

}  // namespace keyfold
