#include "host/plan/join_source.h"

#include <algorithm>

#include "host/formats/decisions.h"
#include "host/plan/catalog.h"
#include "host/plan/folder_source.h"
#include "host/plan/join_reading.h"
#include "host/plan/known_formats.h"
#include "host/plan/names_used.h"

namespace keyfold {
namespace {

struct JoinDecisions {
  std::string main;
  std::string joined;
  bool joined_has_delimiter = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JoinDecisions, main, joined, joined_has_delimiter)

std::size_t count_main(std::span<const Input> inputs) { return std::ranges::count(inputs, false, &Input::is_joined); }

void forget_delimiter(InputOptions& options) {
  options.has_delimiter = false;
  options.dialect.fields = Dialect::Fields::kDelimited;
  options.dialect.delimiter_rest.clear();
}

// An empty input may have been meant to have them.
Names names_that_neither_has(const Job& job, const SourceInfo& main, const SourceInfo& joined) {
  if (!main.takes_any_name && !joined.takes_any_name) return {};
  Names known = main.names;
  known.insert(known.end(), joined.names.begin(), joined.names.end());
  for (const ColumnDeclaration& declared : job.input.columns) known.push_back(declared.column.name);
  for (const ColumnDeclaration& declared : job.join.options.columns) known.push_back(declared.column.name);
  const auto is_known = [&](const std::string& name) { return !matching_names(known, name).empty(); };
  Names names = names_used_by_stages(job, is_known);
  std::erase_if(names, is_known);
  return names;
}

}  // namespace

JoinSource::JoinSource(const Job& job, const Format& main_format, const SourceRequest& request)
    : joined_options_(job.join.options) {
  const Join& join = job.join;
  std::optional<JoinDecisions> decided;
  if (request.decisions != nullptr) decided = decode_decisions(*request.decisions).get<JoinDecisions>();
  if (decided && !decided->joined_has_delimiter) forget_delimiter(joined_options_);
  std::vector<ColumnRef> main_keys;
  std::vector<ColumnRef> joined_keys;
  Names joined_names;
  for (const ColumnPair& pair : join.pairs()) {
    main_keys.push_back(pair.main);
    joined_keys.push_back(pair.joined);
    if (!pair.joined.field_number()) joined_names.push_back(pair.joined.name);
  }
  const std::size_t main_count = count_main(request.inputs);
  main_.source = open_input_source(main_format,
                                   {request.options, request.inputs.first(main_count), request.names_used,
                                    request.budget, decided ? &decided->main : nullptr},
                                   filters_on_input(job));
  open_joined(join, {joined_options_, request.inputs.subspan(main_count), joined_names, request.budget,
                     decided ? &decided->joined : nullptr});

  const Names unknown = names_that_neither_has(job, main_.source->info(), joined_.source->info());
  const bool main_takes_them = main_.source->info().takes_any_name;
  const std::vector<std::size_t> main_fields =
      add_fields(main_, main_takes_them ? unknown : Names(), request.options, main_keys);
  const std::vector<std::size_t> joined_fields =
      add_fields(joined_, main_takes_them ? Names() : unknown, joined_options_, joined_keys);
  for (std::size_t k = 0; k < main_fields.size(); ++k) paired_fields_.emplace_back(main_fields[k], joined_fields[k]);
  const SourceInfo& main_info = main_.source->info();
  info_.field_count = info_.names.size();
  info_.count_is_final = true;
  info_.bytes_per_row = main_info.bytes_per_row;
  info_.key_separator = main_info.key_separator;
  info_.description =
      fmt::format("{}; the joined input has {}", main_info.description, joined_.source->info().description);
  gather_notes();
}

// The main input's stated delimiter is tried first, since it may be one that no guess finds.
void JoinSource::open_joined(const Join& join, const SourceRequest& request) {
  InputOptions own_options = joined_options_;
  own_options.has_delimiter = join.has_own_delimiter;
  own_options.states_dialect = false;
  const Format& format = format_of(own_options, request.inputs);
  if (joined_options_.has_delimiter && !join.has_own_delimiter && request.decisions == nullptr) {
    try {
      joined_.source = open_input_source(format, request);
    } catch (const MissingColumn&) {
      joined_.source = nullptr;
    }
    if (joined_.source && joined_.source->info().field_count > 1) return;
    forget_delimiter(joined_options_);
  }
  try {
    joined_.source = open_input_source(format, request);
  } catch (const MissingColumn& missing) {
    throw job_error(
        "--join: {}; for the joined input these options are --join-delimiter and --join-columns, and a key "
        "with another name is given as in --on station=id",
        missing.what());
  }
}

std::vector<std::size_t> JoinSource::add_fields(Side& side, const Names& other_names, const InputOptions& options,
                                                const std::vector<ColumnRef>& keys) {
  const StageInput input{.info = side.source->info(), .names = options.columns, .is_source = true};
  const Catalog catalog(input);
  side.first_field = info_.names.size();
  side.names = catalog.selection().input_names;
  side.names.insert(side.names.end(), other_names.begin(), other_names.end());
  std::vector<std::size_t> fields;
  for (const ColumnRef& key : keys) {
    const std::size_t field = catalog.field_of(key);
    while (side.names.size() <= field) side.names.push_back(name_by_position(side.names.size()));
    fields.push_back(side.first_field + field);
  }
  for (const auto& [field, type] : catalog.selection().declared_types) info_.types[side.first_field + field] = type;
  for (const auto& [field, type] : input.info.stored_types) info_.stored_types[side.first_field + field] = type;
  for (const std::size_t field : input.info.unlisted_fields) info_.unlisted_fields.insert(side.first_field + field);
  const Names taken = info_.names;
  for (std::string name : side.names) {
    const auto is_in = [&](const Names& names) { return std::ranges::find(names, name) != names.end(); };
    if (is_in(taken)) {
      for (name += "_right"; is_in(taken) || is_in(side.names);) name += "_right";
    }
    info_.names.push_back(name);
  }
  return fields;
}

void JoinSource::gather_notes() {
  info_.notes = main_.source->info().notes;
  for (const std::string& note : joined_.source->info().notes) info_.notes.push_back("--join: " + note);
}

std::string JoinSource::decisions() const {
  return encode_decisions(
      JoinDecisions{main_.source->decisions(), joined_.source->decisions(), joined_options_.has_delimiter});
}

Selection JoinSource::selection_for(const Side& side, const Selection& selection) const {
  Selection own{.columns = selection.columns, .input_names = side.names, .has_star = selection.has_star};
  own.needs_same_fields = selection.has_star || (&side == &main_ && selection.needs_same_fields);
  for (SelectedColumn& column : own.columns) {
    if (column.form == SelectedColumn::Form::kWholeRow && &side == &main_) continue;
    column.field -= side.first_field;
    if (!column.is_read() || column.field >= side.names.size()) {
      column = {};
      continue;
    }
    const std::string& name = side.names[column.field];
    const bool goes_by_name = side.source->info().finds_by_name && matching_names(side.names, name).size() == 1;
    if (goes_by_name && !own.has_star) column.header_name = name;
  }
  return own;
}

void JoinSource::guess_types(Selection& selection) {
  for (const Side* const side : {&main_, &joined_}) {
    Selection own = selection_for(*side, selection);
    side->source->guess_types(own);
    for (std::size_t c = 0; c < own.columns.size(); ++c) {
      if (!own.columns[c].is_read()) continue;
      selection.columns[c].rule = own.columns[c].rule;
      selection.columns[c].shows_no_values = own.columns[c].shows_no_values;
    }
  }
  gather_notes();
}

std::unique_ptr<Reading> JoinSource::read(std::span<const Input> inputs, const Selection& selection,
                                          const ReadingOptions& options) const {
  const std::size_t main_count = count_main(inputs);
  return read_both({*main_.source, inputs.first(main_count), selection_for(main_, selection)},
                   {*joined_.source, inputs.subspan(main_count), selection_for(joined_, selection)}, options);
}

std::vector<std::uint64_t> JoinSource::cut(const Input& input, const Selection& selection, std::uint64_t split_bytes,
                                           Cuts cuts) const {
  const Side& side = side_of(input);
  return side.source->cut(input, selection_for(side, selection), split_bytes, cuts);
}

}  // namespace keyfold
