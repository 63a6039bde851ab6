#include "host/cluster/record_coding.h"

#include <xxhash.h>

#include <nlohmann/json.hpp>

#include "host/formats/type_records.h"

namespace nlohmann {

template <class T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

}  // namespace nlohmann

namespace keyfold {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceDecisions, format, names_used, has_delimiter, findings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JoinChoice, is_looked_up, key_widths)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Decisions, sources, rules, joins, estimated_groups, folds_early)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RowFault, input, line, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RowCounts, rows_read, lines_skipped, rows_rejected, titled_files, first_title_note,
                                   first_reject, doubts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScanReport, counts, later_failure, lines_in_last_input, fault, needs,
                                   ended_inside_row)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuRows, parsed, returned, formatted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StageStats, backend, rows_out, spilled_bytes, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stats, backend, combined, threads, splits, partitions, counts, rows_written,
                                   spilled_bytes, restarts, gpu_rows, seconds, gpu_name, main_rows_read, stages)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunLayout, index_offset, size)

namespace cluster {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileRecord, size, modified_ns, checksum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MappedSplit, path, file)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputRecord, path, name, size, compression, modified_ns, ends_checksum, source,
                                   mapped)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Split, input, begin, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Share, key, tied_runs, first_part, starts_inside_part)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRecord, stage, layout)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SettledTask, attempt, run)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Round, id, work, is_last, splits, shares, stage, settled)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HadoopSplit, start, length, task)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shipment, path, copies, programs, files, archives)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StreamingRecord, words, directory, output, name, splits, shipment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClusterPlan, settings, streaming, inputs, reduce_tasks, decisions, cuts,
                                   range_bounds, rounds, stats)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskId, round, number)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeySample, key, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskReport, task, attempt, files, stats, scan, join_too_large, run, samples,
                                   range_bounds, cuts, wrote_fragments, counters)

namespace {

// Records hold the plan as this program keeps it in memory, so only this version can read them.
constexpr const char* kRecordVersion = KEYFOLD_VERSION ", layout 2";

void write_json(const std::string& path, const nlohmann::json& record) {
  std::string bytes;
  nlohmann::json::to_cbor({{"version", kRecordVersion}, {"record", record}}, bytes);
  const std::uint64_t checksum = XXH3_64bits(bytes.data(), bytes.size());
  bytes.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  write_file_atomically(path, [&](OutputFile& file) { file.append(bytes); });
}

template <class Record>
std::optional<Record> read_record(const std::string& path) {
  std::string bytes;
  read_in_parts(path, [&](std::string_view more) { bytes += more; });
  const std::size_t size = bytes.size() - sizeof(std::uint64_t);
  if (bytes.size() < sizeof(std::uint64_t) ||
      XXH3_64bits(bytes.data(), size) != load_unaligned<std::uint64_t>(&bytes[size])) {
    return std::nullopt;
  }
  const nlohmann::json decoded = nlohmann::json::from_cbor(bytes.substr(0, size));
  if (decoded.at("version") != kRecordVersion) {
    throw job_error(
        "{} is from another version of keyfold: finish the job with that one, or delete the work directory and plan "
        "again",
        path);
  }
  try {
    return decoded.at("record").get<Record>();
  } catch (const nlohmann::json::out_of_range&) {
    return std::nullopt;  // It is another kind of record.
  }
}

}  // namespace

void write_record(const std::string& path, const ClusterPlan& plan) { write_json(path, plan); }
void write_record(const std::string& path, const TaskReport& report) { write_json(path, report); }

std::optional<ClusterPlan> read_plan(const std::string& path) { return read_record<ClusterPlan>(path); }
std::optional<TaskReport> read_report(const std::string& path) { return read_record<TaskReport>(path); }

}  // namespace cluster
}  // namespace keyfold
