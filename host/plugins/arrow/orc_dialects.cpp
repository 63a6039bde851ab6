#include "host/plugins/arrow/orc_dialects.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

namespace keyfold::plugin {
namespace {

constexpr const char* kSparkType = "spark.sql.catalyst.type";

bool is_sparks_clock_time(const arrow::Field& field) {
  return field.metadata() && field.metadata()->Get(kSparkType).ValueOr("") == "timestamp_ntz";
}

// ORC describes a file in Protocol Buffers. A field is a varint of its number and kind, and then a varint, which for
// kind 2 is the size of the bytes that follow.
std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 127U} << shift;
    if (byte < 128) break;
  }
  return value;
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 128; value >>= 7) bytes += static_cast<char>(value | 128);
  return bytes + static_cast<char>(value);
}

struct MessageField {
  std::uint64_t value = 0;
  std::string_view bytes;
};

std::vector<MessageField> fields_of(std::string_view message, std::uint64_t number) {
  std::vector<MessageField> found;
  while (!message.empty()) {
    const std::uint64_t tag = take_varint(message);
    const std::uint64_t value = take_varint(message);
    const std::string_view bytes = message.substr(0, tag % 8 == 2 ? value : 0);
    message.remove_prefix(bytes.size());
    if (tag / 8 == number) found.push_back({value, bytes});
  }
  return found;
}

// Zero and empty if it is missing.
MessageField field_of(std::string_view message, std::uint64_t number) {
  const std::vector<MessageField> found = fields_of(message, number);
  return found.empty() ? MessageField() : found.back();
}

constexpr std::uint64_t kFooterOfTail = 2;
constexpr std::uint64_t kWriterOfFooter = 9;
constexpr std::uint64_t kCalendarOfFooter = 11;
constexpr std::uint64_t kJavaWriter = 0;
constexpr std::uint64_t kJulianCalendar = 1;
constexpr std::uint64_t kGregorianCalendar = 2;

// A file ends with its footer, a postscript whose first field is the footer's size, and the postscript's size in a
// byte. So the last 256 bytes are held back.
class GregorianFile final : public OutputFile {
 public:
  GregorianFile(std::shared_ptr<OutputFile> file, bool is_compressed)
      : file_(std::move(file)), is_compressed_(is_compressed) {}

  std::optional<std::uint64_t> reserve(std::size_t /*bytes*/) override { return std::nullopt; }

  void write(std::string_view bytes, std::optional<std::uint64_t> /*offset*/) override {
    constexpr std::size_t kHeldBytes = 256;
    held_ += bytes;
    if (held_.size() <= kHeldBytes) return;
    file_->append(std::string_view(held_).substr(0, held_.size() - kHeldBytes));
    held_.erase(0, held_.size() - kHeldBytes);
  }

  void finish() override {
    std::string mark = varint(8 * kCalendarOfFooter) + varint(kGregorianCalendar);
    // Among compressed chunks, this header starts one that is stored as it is.
    if (is_compressed_) mark.insert(0, {static_cast<char>(2 * mark.size() + 1), 0, 0});
    const std::size_t old_size = static_cast<unsigned char>(held_.back());
    const std::size_t start = held_.size() - 1 - old_size;
    std::string_view rest = std::string_view(held_).substr(start, old_size);
    std::string postscript = varint(take_varint(rest));
    postscript += varint(take_varint(rest) + mark.size());
    postscript += rest;
    file_->append(held_.substr(0, start) + mark + postscript + static_cast<char>(postscript.size()));
    file_->finish();
  }

 private:
  std::shared_ptr<OutputFile> file_;
  bool is_compressed_;
  std::string held_;
};

using FieldPointer = std::shared_ptr<arrow::Field>;

// With change(field) in place of each flat field, at any depth. keyfold reads no union.
arrow::FieldVector with_leaves_changed(arrow::FieldVector fields,
                                       const std::function<FieldPointer(const FieldPointer&)>& change) {
  for (FieldPointer& field : fields) {
    const std::shared_ptr<arrow::DataType> type = field->type();
    if (arrow::is_union(type->id())) continue;
    field = type->num_fields() == 0
                ? change(field)
                : field->WithType(with_children(*type, with_leaves_changed(type->fields(), change)));
  }
  return fields;
}

arrow::ArrayDataVector with_types_of(const arrow::FieldVector& fields, arrow::ArrayDataVector arrays) {
  for (std::size_t c = 0; c < arrays.size(); ++c) {
    arrays[c] = arrays[c]->Copy();
    arrays[c]->type = fields[c]->type();
    arrays[c]->child_data = with_types_of(fields[c]->type()->fields(), arrays[c]->child_data);
  }
  return arrays;
}

void check_times(const arrow::ArrayData& array, const std::string& column) {
  for (const std::shared_ptr<arrow::ArrayData>& child : array.child_data) check_times(*child, column);
  const auto* const type = dynamic_cast<const arrow::TimestampType*>(array.type.get());
  if (type == nullptr) return;
  std::int64_t per_second = 1;
  for (int unit = type->unit(); unit > 0; --unit) per_second *= 1000;
  for (const std::int64_t time : std::span(array.GetValues<std::int64_t>(1), array.length)) {
    if (time >= 0 || time % per_second == 0) continue;
    throw data_error(
        "column {} has a time before 1970 with a fraction of a second, which Arrow cannot write to ORC so that Spark "
        "and Hive read it (write Parquet, or drop the fraction with bucket(t,1s))",
        column);
  }
}

}  // namespace

std::shared_ptr<arrow::Schema> schema_from_orc(const arrow::Schema& stored) {
  const auto as_read = [](const FieldPointer& field) {
    const bool is_time = is_sparks_clock_time(*field) && field->type()->id() == arrow::Type::INT64;
    return is_time ? field->WithType(arrow::timestamp(arrow::TimeUnit::MICRO)) : field;
  };
  return arrow::schema(with_leaves_changed(stored.fields(), as_read), stored.metadata());
}

std::shared_ptr<arrow::Schema> schema_for_orc(const arrow::Schema& schema) {
  return arrow::schema(with_leaves_changed(schema.fields(), [](const FieldPointer& field) {
    const auto* const type = dynamic_cast<const arrow::TimestampType*>(field->type().get());
    if (type == nullptr) return field;
    if (is_sparks_clock_time(*field) && type->Equals(arrow::timestamp(arrow::TimeUnit::MICRO)))
      return field->WithType(arrow::int64());
    // Spark has no name of its own for ORC's instants.
    return type->timezone().empty() ? field
                                    : field->WithMergedMetadata(arrow::key_value_metadata({kSparkType}, {"timestamp"}));
  }));
}

std::shared_ptr<arrow::RecordBatch> viewed_as(const std::shared_ptr<arrow::Schema>& schema,
                                              const arrow::RecordBatch& batch) {
  return arrow::RecordBatch::Make(schema, batch.num_rows(), with_types_of(schema->fields(), batch.column_data()));
}

void check_times_for_orc(const arrow::RecordBatch& batch) {
  for (int c = 0; c < batch.num_columns(); ++c) check_times(*batch.column_data(c), batch.column_name(c));
}

bool has_julian_dates(std::string_view tail) {
  const std::string_view footer = field_of(tail, kFooterOfTail).bytes;
  const std::uint64_t calendar = field_of(footer, kCalendarOfFooter).value;
  return calendar == kJulianCalendar ||
         (calendar != kGregorianCalendar && field_of(footer, kWriterOfFooter).value == kJavaWriter);
}

std::vector<double> value_bytes_of_columns(std::string_view tail) {
  constexpr std::uint64_t kStatisticsOfFooter = 7;
  constexpr std::uint64_t kValueCount = 1;
  constexpr std::uint64_t kOfStrings = 4;
  constexpr std::uint64_t kSumOfStrings = 3;
  constexpr std::uint64_t kOfBinaries = 8;
  constexpr std::uint64_t kSumOfBinaries = 1;
  std::vector<double> bytes;
  for (const MessageField& column : fields_of(field_of(tail, kFooterOfTail).bytes, kStatisticsOfFooter)) {
    // The sums have a sign in their lowest bit.
    const std::uint64_t text_bytes = (field_of(field_of(column.bytes, kOfStrings).bytes, kSumOfStrings).value >> 1) +
                                     (field_of(field_of(column.bytes, kOfBinaries).bytes, kSumOfBinaries).value >> 1);
    bytes.push_back(static_cast<double>(field_of(column.bytes, kValueCount).value) * sizeof(std::int64_t) +
                    static_cast<double>(text_bytes));
  }
  return bytes;
}

std::shared_ptr<OutputFile> with_gregorian_mark(std::shared_ptr<OutputFile> file, Codec codec) {
  return std::make_shared<GregorianFile>(std::move(file), codec != Codec::kNone);
}

}  // namespace keyfold::plugin
