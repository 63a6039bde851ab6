// The functions of --select. An aggregate is some lanes and a finisher, or else reads each whole group in order; an
// ordered function gives a value for every row.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "host/output/cells.h"
#include "host/reduce/fold_builder.h"
#include "host/reduce/slice.h"
#include "host/runs/run_writer.h"

namespace keyfold {

struct Call {
  std::string text;  // As written, for messages.
  std::optional<std::uint32_t> column;
  ColumnType type;
  std::optional<std::string> parameter;
};

// What a function may use on one thread.
struct Workspace {
  const SortPlan& plan;
  RunOptions runs;
  std::size_t memory_bytes = 0;
};

// Sees all of each group's rows, in order, and puts the cells for its groups or rows.
class SliceReader {
 public:
  virtual ~SliceReader() = default;
  // `values` is the call's column, if it has one.
  virtual void read(const Slice& slice, const Column& values, Cells& out) = 0;
  // The cell of an aggregate over no rows.
  virtual void put_empty(Cells& out) { out.put_null(); }
};

using Finisher = std::function<void(const Block& states, std::size_t group, Cells& out)>;
using ReaderMaker = std::function<std::unique_ptr<SliceReader>(const Workspace&)>;

// One output column: a finisher, a reader, or else a plain column of every row.
struct ResultColumn {
  Finisher finish;
  ReaderMaker make_reader;
  std::optional<std::uint32_t> column;
};

enum class Need { kNone, kOptional, kRequired };

// What a function does with its column, which guides the guess of its type.
enum class ColumnUse { kCopies, kOrders, kCalculates, kMeasures };

struct Function {
  std::string_view name;
  std::string_view example;
  Need column;
  Need parameter;
  ColumnUse use;
  ResultColumn (*make)(const Call& call, FoldBuilder& fold);
};

std::span<const Function> aggregates();
std::span<const Function> ordered_functions();

// Writes a column of the groups' states.
Finisher state_column(ColumnType type, std::uint32_t column, bool drops_zero_sign);

}  // namespace keyfold
