// A join's two inputs as one source. Its fields are the main input's and then the joined one's; a row has those of its
// own input, and harmless values in the others. So a join is read, widened, spilled and spread like any other job.
#pragma once

#include <memory>

#include "host/formats/format.h"
#include "host/job/job.h"

namespace keyfold {

// The column that is 1 in the main input's rows. Each selection for the source keeps it free.
constexpr std::uint32_t kIsMainColumn = 1;

class JoinSource final : public Source {
 public:
  // The request is for both inputs, with the names that the main one must have.
  JoinSource(const Job& job, const Format& main_format, const SourceRequest& request);

  [[nodiscard]] std::size_t main_fields() const { return main_.names.size(); }
  // The two fields of each of Join::pairs().
  [[nodiscard]] const std::vector<std::pair<std::size_t, std::size_t>>& paired_fields() const { return paired_fields_; }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  [[nodiscard]] const Source& main() const override { return main_.source->main(); }
  [[nodiscard]] std::string decisions() const override;
  void guess_types(Selection& selection) override;
  [[nodiscard]] std::unique_ptr<Reading> read(std::span<const Input> inputs, const Selection& selection,
                                              const ReadingOptions& options) const override;
  [[nodiscard]] std::string why_not_plain(const Selection& /*selection*/) const override {
    return "the job has a join";
  }
  [[nodiscard]] bool is_splittable(const Input& input) const override {
    return side_of(input).source->is_splittable(input);
  }
  [[nodiscard]] std::vector<std::uint64_t> cut(const Input& input, const Selection& selection,
                                               std::uint64_t split_bytes, Cuts cuts) const override;

 private:
  struct Side {
    std::unique_ptr<Source> source;
    std::size_t first_field = 0;
    Names names;  // Of all its fields.
  };

  void open_joined(const Join& join, const SourceRequest& request);
  // Returns the fields of its keys.
  std::vector<std::size_t> add_fields(Side& side, const Names& other_names, const InputOptions& options,
                                      const std::vector<ColumnRef>& keys);
  void gather_notes();
  [[nodiscard]] const Side& side_of(const Input& input) const { return input.is_joined ? joined_ : main_; }
  // The columns that it reads, in their places, with its own numbers for their fields.
  [[nodiscard]] Selection selection_for(const Side& side, const Selection& selection) const;

  InputOptions joined_options_;
  Side main_;
  Side joined_;
  std::vector<std::pair<std::size_t, std::size_t>> paired_fields_;
  SourceInfo info_;
};

}  // namespace keyfold
