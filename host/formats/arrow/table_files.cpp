#include "host/formats/arrow/table_files.h"

#include "host/base/threads.h"
#include "host/formats/arrow/arrow_type.h"
#include "host/formats/column_names.h"
#include "host/io/byte_stream.h"
#include "host/io/scratch.h"

namespace keyfold {
namespace {

class CountedFile final : public InputFile {
 public:
  CountedFile(std::shared_ptr<const InputFile> file, std::atomic<std::uint64_t>& bytes_read)
      : file_(std::move(file)), bytes_read_(bytes_read) {}

  void read_at(char* data, std::size_t size, std::uint64_t offset) const override {
    file_->read_at(data, size, offset);
    bytes_read_ += size;
  }

 private:
  std::shared_ptr<const InputFile> file_;
  std::atomic<std::uint64_t>& bytes_read_;
};

Input whole_of(Input input) {
  input.begin = 0;
  input.end = input.size;
  return input;
}

bool is_arrow_stream(const Input& input) {
  std::atomic<std::uint64_t> bytes_read = 0;
  std::string start = "ARROW1";
  start.resize(open_stream(input, "", bytes_read)->read(start.data(), start.size()));
  return start != "ARROW1";
}

class ColumnFinder {
 public:
  void add(const std::vector<TableField>& fields, const Input& input) {
    const std::vector<std::size_t> places = columns_of_fields(fields, columns_);
    const std::size_t known = columns_.size();
    std::vector<bool> is_here(known);
    for (std::size_t field = 0; field < fields.size(); ++field) {
      if (places[field] == known) {
        add_column(fields[field], input);
      } else {
        is_here[places[field]] = true;
        widen(places[field], fields[field].type, input);
      }
    }
    for (std::size_t c = 0; c < known; ++c) columns_[c].type.is_required &= is_here[c];
    if (columns_.size() > kMostColumns) throw too_many_columns(input.name);
    is_first_ = false;
  }

  std::vector<TableColumn> take() { return std::move(columns_); }

 private:
  void add_column(const TableField& field, const Input& input) {
    TableColumn& column = columns_.emplace_back(TableColumn{field.name, field.type});
    column.type.is_required &= is_first_;
    typed_by_.push_back(&input);
    note_unknown_type(column, field.type, input);
  }

  static void note_unknown_type(TableColumn& column, const StoredType& type, const Input& input) {
    if (!column.problem.empty() || arrow_type(type)) return;
    column.problem = fmt::format("column {} of {} is {}, which keyfold cannot read (name the others with --select)",
                                 shown(column.name), input.name, describe(type));
  }

  void widen(std::size_t index, const StoredType& type, const Input& input) {
    TableColumn& column = columns_[index];
    note_unknown_type(column, type, input);
    if (!column.problem.empty()) return;
    const std::optional<StoredType> common = common_stored_type(column.type, type);
    if (!common) {
      column.problem = fmt::format("column {} is {} in {} but {} in {}, and no type holds both", shown(column.name),
                                   describe(column.type), typed_by_[index]->name, describe(type), input.name);
      return;
    }
    if (common->format != column.type.format) typed_by_[index] = &input;
    column.type = *common;
  }

  std::vector<TableColumn> columns_;
  std::vector<const Input*> typed_by_;
  bool is_first_ = true;
};

}  // namespace

std::vector<std::size_t> columns_of_fields(std::span<const TableField> fields, std::span<const TableColumn> columns) {
  // Of several with one name, each takes the first that is left.
  std::multimap<std::string_view, std::size_t> left;
  for (std::size_t c = 0; c < columns.size(); ++c) left.emplace(columns[c].name, c);
  std::vector<std::size_t> places;
  for (const TableField& field : fields) {
    const auto found = left.lower_bound(field.name);
    places.push_back(found != left.end() && found->first == field.name ? left.extract(found).mapped() : columns.size());
  }
  return places;
}

Input TableFiles::seekable(const Input& input) const {
  if (!input.tape && input.compression == Compression::kNone) return input;
  const std::lock_guard lock(mutex_);
  if (const auto known = copies_.find(input.path); known != copies_.end()) return known->second;
  std::atomic<std::uint64_t> bytes_read = 0;
  const std::unique_ptr<ByteStream> stream = open_stream(input, "", bytes_read);
  if (input.tape) input.tape->stop_keeping();
  Scratch scratch(temp_dir_);
  Vector<char> buffer(1 << 20);
  while (const std::size_t size = stream->read(buffer.data(), buffer.size())) scratch.append({buffer.data(), size});
  const FileSpan copy = scratch.take_span();
  return copies_[input.path] = {.name = input.name, .size = copy.size, .content = concatenated({copy})};
}

std::unique_ptr<TableReader> TableFiles::open(const Input& input, std::atomic<std::uint64_t>& bytes_read) const {
  const ArrowLibrary& library = arrow_library(format_);
  const auto whole = std::make_shared<const Input>(whole_of(input));
  if (format_ == TableFormat::kArrowFile && is_arrow_stream(*whole)) {
    const std::shared_ptr<ByteStream> stream = open_stream(*whole, "", bytes_read);
    return library.open_stream([whole, stream](char* data, std::size_t size) { return stream->read(data, size); },
                               input.name);
  }
  const Input file = seekable(*whole);
  return library.open_file(format_, std::make_shared<CountedFile>(open_input(file), bytes_read), file.size, input.name);
}

TableFindings TableFiles::find_columns(std::span<const Input> inputs, unsigned threads) const {
  constexpr std::size_t kFilesAtOnce = 256;
  ColumnFinder finder;
  std::atomic<std::uint64_t> bytes_read = 0;
  std::atomic<std::uint64_t> rows = 0;
  std::atomic<std::uint64_t> bytes = 0;
  for (std::size_t first = 0; first < inputs.size(); first += kFilesAtOnce) {
    std::vector<std::vector<TableField>> fields(std::min(kFilesAtOnce, inputs.size() - first));
    std::vector<std::exception_ptr> failures(fields.size());  // So that the one reported is always the first.
    parallel_for(threads, fields.size(), [&](std::size_t i, unsigned) {
      try {
        const std::unique_ptr<TableReader> table = open(inputs[first + i], bytes_read);
        fields[i] = table->fields;
        rows += table->rows;
        if (table->rows > 0) bytes += inputs[first + i].size;
      } catch (const Error&) {
        failures[i] = std::current_exception();
      }
    });
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (failures[i]) std::rethrow_exception(failures[i]);
      finder.add(fields[i], inputs[first + i]);
    }
  }
  TableFindings found{finder.take()};
  if (bytes > 0) found.bytes_per_row = static_cast<double>(bytes) / static_cast<double>(rows);
  return found;
}

}  // namespace keyfold
