#include "host/plan/names_used.h"

#include <algorithm>

#include "host/job/shorthands.h"

namespace keyfold {
namespace {

class NameCollector {
 public:
  // With `takes_odd_names`, an item that is neither a column nor an expression is no error.
  explicit NameCollector(const std::function<bool(const std::string&)>& is_column, bool takes_odd_names = false)
      : is_column_(is_column), takes_odd_names_(takes_odd_names) {}

  void add(const ColumnRef& ref) {
    if (ref.is_star() || ref.field_number() || is_made(ref.name)) return;
    if (std::ranges::find(names_, ref.name) == names_.end()) names_.push_back(ref.name);
  }

  // Returns whether the next stage sees the input's columns too.
  bool add(const Stage& stage) {
    for (const Derivation& derivation : stage.derivations) {
      add(derivation.expression);
      made_.push_back(derivation.name);
    }
    for (const Expression& filter : stage.filters) add(filter);
    for (const ColumnRef& ref : stage.group_by) add_key(ref);
    for (const KeyItem& key : stage.sort_by) add_key(key.column);
    for (const ColumnRef& ref : stage.partition_by) add_key(ref);
    for (const SelectItem& item : stage.select) {
      add(item.expression);
      for (const ColumnRef& ref : item.excluded) add(ref);
    }
    for (const Expression& test : stage.having) add(test, &stage);
    for (const KeyItem& key : stage.order_by) {
      if (item_named(stage, key.column.name) == nullptr) add_key(key.column);
    }
    for (const ColumnRef& ref : stage.folders) {
      if (item_named(stage, ref.name) == nullptr) add(ref);
    }
    for (const SelectItem& item : stage.select) made_.push_back(item.alias.value_or(item.expression.source));
    return stage.select.empty() || std::ranges::any_of(stage.select, &SelectItem::is_star);
  }

  Names take() { return std::move(names_); }

 private:
  [[nodiscard]] bool is_made(const std::string& name) const { return !matching_names(made_, name).empty(); }

  void add_key(const ColumnRef& key) {
    const std::optional<Expression> expression =
        is_column_(key.name) || is_made(key.name) ? std::nullopt : key_as_expression("", key);
    if (expression && !expression->root.has(Syntax::Kind::kGroupCall)) return add(*expression);
    add(key);
  }

  void add(const Expression& expression, const Stage* with_items = nullptr) {
    Syntax root = expression.root;
    if (!takes_odd_names_)
      settle_names(root, [&](const std::string& name) { return is_column_(name) || is_made(name); });
    add(root, with_items);
  }

  void add(const Syntax& node, const Stage* with_items) {
    const bool is_item = with_items != nullptr && item_named(*with_items, node.text) != nullptr;
    if (node.is_column() && !is_item) add(ColumnRef{node.text, node.quoted});
    if (node.kind != Syntax::Kind::kGroupCall) {
      for (const Syntax& argument : node.arguments) add(argument, with_items);
      return;
    }
    for (std::size_t a = 0; a < function_named(node.text).value_arguments(node.arguments.size()); ++a) {
      add(node.arguments[a], nullptr);
    }
  }

  const std::function<bool(const std::string&)>& is_column_;
  bool takes_odd_names_;
  Names names_;
  Names made_;  // By the job itself.
};

}  // namespace

Names names_used(const Job& job, std::size_t source, const std::function<bool(const std::string&)>& is_column) {
  NameCollector names(is_column);
  if (source > 0) {
    const Join& join = job.joins[source - 1];
    for (const ColumnPair& pair : join.pairs()) names.add(pair.joined);
    for (const ColumnDeclaration& declaration : join.options.types) names.add(declaration.column);
    names.add(join.reading);
    return names.take();
  }
  if (job.joins.empty()) return names_used_by_stages(job, is_column);
  for (const Stage& stage : job.stages) {
    if (stage.join) {
      for (const ColumnPair& pair : job.joins[*stage.join].pairs()) names.add(pair.main);
    }
    if (stage.join || !names.add(stage)) break;
  }
  return names.take();
}

Names subscripted_names(const Job& job) {
  const std::function<bool(const std::string&)> is_column = [](const std::string&) { return false; };
  NameCollector collector(is_column, /*takes_odd_names=*/true);
  for (const ColumnDeclaration& declaration : job.input.types) collector.add(declaration.column);
  for (const Join& join : job.joins) {
    for (const ColumnPair& pair : join.pairs()) {
      collector.add(pair.main);
      collector.add(pair.joined);
    }
    for (const ColumnDeclaration& declaration : join.options.types) collector.add(declaration.column);
    collector.add(join.reading);
  }
  for (const Stage& stage : job.stages) {
    if (!collector.add(stage)) break;
  }
  Names names = collector.take();
  std::erase_if(names, [](const std::string& name) { return name.find('[') == std::string::npos; });
  return names;
}

Names names_used_by_stages(const Job& job, const std::function<bool(const std::string&)>& is_column) {
  NameCollector names(is_column);
  for (const ColumnDeclaration& declaration : job.input.types) names.add(declaration.column);
  for (const Stage& stage : job.stages) {
    if (stage.join) {
      for (const ColumnPair& pair : job.joins[*stage.join].pairs()) names.add(pair.main);
    }
    if (!names.add(stage)) break;
  }
  return names.take();
}

}  // namespace keyfold
