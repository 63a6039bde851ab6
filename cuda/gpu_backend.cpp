// The backend that the host sees. Each piece becomes a table on a device as it arrives, and is folded there at once if
// the plan folds. The pieces then wait in input order until a batch of them is joined and sorted.
//
// Running out of device memory loses nothing: a piece that finds no room waits on the host, and a batch that fails is
// tried again at half the size.
#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cuda/device_stream.h"
#include "cuda/group_fold.h"
#include "cuda/parcel.h"
#include "cuda/table_transfer.h"
#include "cuda/text_parse.h"
#include "host/base/memory_budget.h"

namespace keyfold::gpu {
namespace {

// What sorting or folding a row takes at its peak, besides its columns, with some room for CUB's scratch space.
constexpr std::size_t kSortBytesPerRow = 34;
constexpr std::size_t kFoldBytesPerRow = 48;
constexpr std::size_t kRankBytesPerRow = 100;

constexpr std::size_t kSmallestBatchBytes = kSmallestGpuMemoryLimit / 8;
// States are merged when this many parcels, or parcels of this size, have come since the last time.
constexpr std::size_t kParcelsPerMerge = 64;
constexpr std::size_t kBytesPerMerge = 512 << 20;

// After a piece whose rows shared few groups, this many wait unfolded for the next merge.
constexpr int kPiecesUnfoldedAfterMiss = 31;

struct ParcelLoad final : Load {
  std::shared_ptr<Fleet> fleet;  // First, so that the parcel's memory goes before the devices do.
  Parcel parcel;
};

// Some parcels, added up.
struct Amount {
  std::size_t parcels = 0;
  std::size_t rows = 0;
  std::size_t bytes = 0;

  void add(const Parcel& parcel) {
    ++parcels;
    rows += parcel.rows;
    bytes += parcel.bytes;
  }
};

std::size_t scratch_bytes_per_row(const SortPlan& plan) {
  std::vector<SortKey> keys = plan.keys;
  for (const Pick& pick : plan.fold.value_or(FoldPlan()).picks)
    keys.insert(keys.end(), pick.order.begin(), pick.order.end());
  const bool ranks = std::ranges::any_of(keys, [&](const SortKey& key) { return is_text(plan.storage[key.column]); });
  return std::max(plan.fold ? kFoldBytesPerRow : kSortBytesPerRow, ranks ? kRankBytesPerRow : 0);
}

class GpuBackend final : public Backend {
 public:
  GpuBackend(SortPlan plan, const Options& options)
      : plan_(std::move(plan)),
        stored_(stored_plan(plan_)),
        scratch_bytes_per_row_(scratch_bytes_per_row(stored_)),
        most_held_bytes_(options.held_bytes),
        fleet_(std::make_shared<Fleet>(options)) {}

  [[nodiscard]] std::string name() const override { return backend_name(); }
  [[nodiscard]] Seconds seconds() const override { return fleet_->seconds(); }

  std::size_t piece_bytes(std::size_t most_bytes) override { return std::min(most_bytes, fleet_->piece_bytes()); }
  Buffer allocate_piece(std::size_t bytes) override { return fleet_->pinned_buffer(bytes); }

  std::unique_ptr<Load> load(Chunk chunk, Word position) override {
    assert(chunk.rows > 0);
    std::unique_ptr<ParcelLoad> made = new_load();
    made->rows = chunk.rows;
    const std::size_t device = device_for(position);
    try {
      fleet_->run(device, [&](Context& context) {
        made->parcel = parcel_on_device(folded(context, copy_in(context, chunk, plan_.storage), position), device);
      });
    } catch (const OutOfMemory&) {
      made->parcel = parcel_on_host(std::move(chunk), position);
      made->parcel.awaits_fold = folds_rows();
    }
    return made;
  }

  std::unique_ptr<Load> load_text(const PlainText& text, Word position) override {
    std::unique_ptr<ParcelLoad> made;
    const std::size_t device = device_for(position);
    try {
      fleet_->run(device, [&](Context& context) {
        std::optional<ParsedText> parsed = parse_text(context, text, plan_.storage);
        if (!parsed) return;
        made = new_load();
        made->rows = parsed->table.rows;
        made->odd_rows = parsed->odd_rows;
        made->parcel = parcel_on_device(folded(context, std::move(parsed->table), position), device);
      });
    } catch (const OutOfMemory&) {
      return nullptr;
    }
    return made;
  }

  void append(std::unique_ptr<Load> load) override {
    const Parcel& parcel = parcels_.emplace_back(std::move(static_cast<ParcelLoad&>(*load).parcel));
    held_.add(parcel);
    filling_.add(parcel);
    if (plan_.fold) {
      if (is_time_to_merge()) merge_states();
      is_full_ = !fits_batch(held_, full_batch_bytes(turn_));
    } else if (!fits_batch(filling_, full_batch_bytes(turn_))) {
      filling_ = {};
      is_full_ = ++turn_ >= fleet_->size();
    }
  }

  [[nodiscard]] bool holds_rows() const override { return !parcels_.empty(); }
  [[nodiscard]] std::size_t held_bytes() const override { return held_.bytes; }
  [[nodiscard]] bool is_full() const override { return is_full_; }

  std::unique_ptr<SortedStream> sort() override {
    assert(holds_rows());
    if (plan_.fold && fleet_->size() > 1) bring_states_together();
    for (bool failed_at_smallest = false;;) {
      const std::size_t device = parcels_.front().table ? parcels_.front().device : fleet_->usable_device(0);
      const std::size_t batch_bytes = std::min(batch_bytes_, memory_for_batch(device));
      const Amount batch = next_batch(device, batch_bytes);
      try {
        std::optional<LiftedLimit> lifted;
        if (failed_at_smallest || !fits_batch(batch, batch_bytes)) lifted.emplace(fleet_->memory(device));
        SortedTable sorted = sort_batch(device, batch.parcels);
        batch_bytes_ = 2 * batch_bytes;
        return device_stream(fleet_, stored_, std::move(sorted));
      } catch (const OutOfMemory&) {
        batch_bytes_ = std::max(kSmallestBatchBytes, working_bytes(batch) / 2);
        if (batch.parcels > 1 && batch_bytes_ > kSmallestBatchBytes) continue;
        // The parcels that wait may be what fills the device.
        for (Parcel& parcel : parcels_) move_to_host(*fleet_, parcel);
        if (batch_bytes == kSmallestBatchBytes && std::exchange(failed_at_smallest, true)) throw;
      }
    }
  }

 private:
  [[nodiscard]] bool folds_rows() const { return plan_.fold && !plan_.fold->merges_states; }

  [[nodiscard]] std::unique_ptr<ParcelLoad> new_load() const {
    auto made = std::make_unique<ParcelLoad>();
    made->fleet = fleet_;
    return made;
  }

  // States carry their positions, so the devices can take a piece each. Rows are ordered only by their batches, so a
  // device takes pieces until it has one.
  std::size_t device_for(Word position) {
    return fleet_->usable_device(plan_.fold ? static_cast<std::size_t>(position) : turn_.load());
  }

  static DeviceTable copy_in(Context& context, const Chunk& chunk, const Storages& storage) {
    DeviceTable table;
    context.run_phase("gpu_copy_in", [&] { table = upload_chunk(context, chunk, storage); });
    return table;
  }

  DeviceTable folded(Context& context, DeviceTable rows, Word position) {
    if (!folds_rows()) return rows;
    if (pieces_to_leave_unfolded_ > 0) {
      --pieces_to_leave_unfolded_;
      return states_of_rows(context, rows, *plan_.fold, position);
    }
    DeviceTable states = fold_table(context, rows, plan_, position);
    if (states.rows > rows.rows / 2) pieces_to_leave_unfolded_ = kPiecesUnfoldedAfterMiss;
    return states;
  }

  // The parcels stay until their batch is sorted, so its columns are there twice.
  [[nodiscard]] std::size_t working_bytes(const Amount& amount) const {
    return 2 * amount.bytes + amount.rows * scratch_bytes_per_row_;
  }
  [[nodiscard]] bool fits_batch(const Amount& amount, std::size_t batch_bytes) const {
    return working_bytes(amount) <= batch_bytes && amount.rows <= kMostBatchRows && amount.bytes < kMostTableTextBytes;
  }
  // The rest is for what does not grow with the rows.
  std::size_t memory_for_batch(std::size_t device) { return fleet_->memory(device).limit_bytes / 8 * 7; }
  // Leaves room for the pieces that are on their way when a device is found to be full.
  std::size_t full_batch_bytes(std::size_t turn) { return memory_for_batch(fleet_->usable_device(turn)) / 8 * 7; }

  // Merging costs as much as there are states, so it waits until the new ones are a fair share of them.
  [[nodiscard]] bool is_time_to_merge() {
    const bool is_crowded = held_.bytes >= most_held_bytes_ / 2 || !fits_batch(held_, full_batch_bytes(0) / 2);
    if (is_crowded) return held_.parcels > 1 && filling_.bytes >= held_.bytes / 4;
    return filling_.bytes >= held_.bytes / 2 &&
           (filling_.parcels >= kParcelsPerMerge || filling_.bytes >= kBytesPerMerge);
  }

  // Makes one parcel of those on each device. Without the memory for that, they stay as they are.
  void merge_states() {
    for (std::size_t device = 0; device < fleet_->size(); ++device) {
      const auto is_here = [&](const Parcel& parcel) { return parcel.table && parcel.device == device; };
      std::vector<const DeviceTable*> tables;
      for (const Parcel& parcel : parcels_) {
        if (is_here(parcel)) tables.push_back(parcel.table.get());
      }
      if (tables.size() < 2) continue;
      Parcel merged;
      try {
        fleet_->run(device, [&](Context& context) {
          merged = parcel_on_device(fold_table(context, concatenate(context, tables), stored_, 0), device);
        });
      } catch (const OutOfMemory&) {
        continue;
      }
      std::erase_if(parcels_, is_here);
      parcels_.push_front(std::move(merged));
    }
    count_held();
  }

  // Only merged states go from one device to another, by way of the host.
  void bring_states_together() {
    merge_states();
    for (Parcel& parcel : parcels_) {
      if (parcel.device != parcels_.front().device) move_to_host(*fleet_, parcel);
    }
  }

  // The leading parcels that make a batch on the device. It exceeds `batch_bytes` only when it is a single row.
  Amount next_batch(std::size_t device, std::size_t batch_bytes) {
    while (parcels_.front().rows > 1 && !fits_batch({1, parcels_.front().rows, parcels_.front().bytes}, batch_bytes)) {
      Parcel& first = parcels_.front();
      move_to_host(*fleet_, first);
      std::array<Parcel, 2> halves = halves_of(first, first.awaits_fold ? plan_.storage : stored_.storage);
      first = std::move(halves[1]);
      parcels_.push_front(std::move(halves[0]));
    }
    Amount batch;
    for (const Parcel& parcel : parcels_) {
      Amount larger = batch;
      larger.add(parcel);
      if (batch.parcels > 0 && (!fits_batch(larger, batch_bytes) || (parcel.table && parcel.device != device))) break;
      batch = larger;
    }
    return batch;
  }

  std::shared_ptr<const DeviceTable> join_parcels(Context& context, std::size_t count) {
    std::vector<std::shared_ptr<const DeviceTable>> owners;
    std::vector<const DeviceTable*> tables;
    for (std::size_t i = 0; i < count; ++i) {
      const Parcel& parcel = parcels_[i];
      if (parcel.table) {
        owners.push_back(parcel.table);
      } else if (parcel.awaits_fold) {
        owners.push_back(std::make_shared<DeviceTable>(
            folded(context, copy_in(context, parcel.chunk, plan_.storage), parcel.position)));
      } else {
        owners.push_back(std::make_shared<DeviceTable>(copy_in(context, parcel.chunk, stored_.storage)));
      }
      tables.push_back(owners.back().get());
    }
    return count == 1 ? owners[0] : std::make_shared<DeviceTable>(concatenate(context, tables));
  }

  // Takes the leading parcels away, unless it throws.
  SortedTable sort_batch(std::size_t device, std::size_t count) {
    SortedTable result{.device = device};
    fleet_->run(device, [&](Context& context) {
      result.table = join_parcels(context, count);
      if (plan_.fold) result.table = std::make_shared<DeviceTable>(fold_table(context, *result.table, stored_, 0));
      result.sorted = sort_table(context, *result.table, stored_);
    });
    parcels_.erase(parcels_.begin(), parcels_.begin() + static_cast<std::ptrdiff_t>(count));
    count_held();
    turn_ = 0;
    is_full_ = false;
    return result;
  }

  void count_held() {
    held_ = filling_ = {};
    for (const Parcel& parcel : parcels_) held_.add(parcel);
  }

  SortPlan plan_;
  SortPlan stored_;
  std::size_t scratch_bytes_per_row_;
  std::size_t most_held_bytes_;
  std::shared_ptr<Fleet> fleet_;  // Before the parcels, so that their memory goes before the devices do.

  std::deque<Parcel> parcels_;  // In input order, except for states, whose positions keep that order.
  Amount held_;
  Amount filling_;  // What has come since the last merge, or since the turn passed to this device.
  std::atomic<std::size_t> turn_ = 0;
  std::atomic<int> pieces_to_leave_unfolded_ = 0;
  bool is_full_ = false;
  std::size_t batch_bytes_ = SIZE_MAX;  // Halves when a batch fails, and doubles when one succeeds.
};

}  // namespace

std::unique_ptr<Backend> make_backend(const SortPlan& plan, const Options& options) {
  return std::make_unique<GpuBackend>(plan, options);
}

}  // namespace keyfold::gpu
