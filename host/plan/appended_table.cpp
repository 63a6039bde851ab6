#include "host/plan/appended_table.h"

#include "host/formats/arrow_type.h"
#include "host/formats/column_names.h"
#include "host/formats/folder_sink.h"
#include "host/io/appending.h"
#include "host/plan/known_formats.h"
#include "host/plan/spark_buckets.h"

namespace keyfold {

void check_fits_table(const Job& job, const Format& format, const StagePlan& last, const MemoryBudget& budget) {
  const std::string& table = job.output.paths.directory;
  if (!job.output.paths.appends) return;
  const FileSystem& files = file_system_for(table);
  if (!files.exists(table) || files.examine(table).kind != PathInfo::Kind::kDirectory) return;
  const Names earlier = first_files_of(table);
  const ResultShape shape = without_folder_columns(last.shape);
  if (shape.has_buckets) check_bucket_count(table, earlier, last.partitions);
  if (earlier.empty() || !format.is_binary()) return;
  const std::string path = table.substr(0, table.find_last_not_of('/') + 1) + "/" + earlier[0];
  const std::uint64_t size = files.examine(path).size;
  const std::vector<Input> first{{.path = path, .name = path, .size = size, .end = size}};
  const InputOptions options;
  if (size == 0 || &format_of(options, first) != &format) return;
  const std::unique_ptr<Source> source = format.open_source({options, first, {}, budget});
  const SourceInfo& info = source->info();
  for (std::size_t c = 0; c < shape.types.size(); ++c) {
    const std::vector<std::size_t> fields = matching_names(info.names, shape.headings[c]);
    if (fields.size() != 1 || !info.stored_types.contains(fields[0])) continue;
    const StoredType& there = info.stored_types.at(fields[0]);
    const StoredType added = stored_or_usual_type(shape.stored_type(c), shape.types[c], job.output.values.zone);
    if (there.format == "n" || added.format == "n") continue;
    const bool is_hashed = shape.has_buckets && std::ranges::any_of(last.bound.partition_keys, [&](std::uint32_t key) {
                             return last.bound.name_of(key) == shape.headings[c];
                           });
    if (!common_stored_type(there, added)) {
      throw job_error("--append: column {} is {} in {}, but {} in this job's results (try --types)",
                      shown(shape.headings[c]), describe(there), path, describe(added));
    }
    if (is_hashed && !hash_alike(there, added)) {
      throw job_error("--append: the key {} has another type or width in {}, so its rows would go to the wrong buckets",
                      shown(shape.headings[c]), path);
    }
  }
}

}  // namespace keyfold
