#include "host/plugins/arrow/parquet_annotations.h"

#include <fmt/core.h>

namespace keyfold::plugin {

std::string annotation_of(const parquet::LogicalType& type) {
  if (type.is_enum()) return "ENUM";
  if (type.is_BSON()) return "BSON";
  if (type.is_geometry()) return "GEOMETRY " + dynamic_cast<const parquet::GeometryLogicalType&>(type).crs();
  if (!type.is_geography()) return "";
  const auto& geography = dynamic_cast<const parquet::GeographyLogicalType&>(type);
  return fmt::format("GEOGRAPHY {} {}", static_cast<int>(geography.algorithm()), geography.crs());
}

std::shared_ptr<const parquet::LogicalType> logical_type_of(const std::string& annotation) {
  using parquet::LogicalType;
  const auto after_first_word = [](const std::string& text) { return text.substr(text.find(' ') + 1); };
  if (annotation.empty()) return nullptr;
  if (annotation == "ENUM") return LogicalType::Enum();
  if (annotation == "BSON") return LogicalType::BSON();
  const std::string parameters = after_first_word(annotation);
  if (annotation.starts_with("GEOMETRY")) return LogicalType::Geometry(parameters);
  return LogicalType::Geography(after_first_word(parameters),
                                static_cast<LogicalType::EdgeInterpolationAlgorithm>(std::stoi(parameters)));
}

namespace {

// `leaves` are those that are still to come, from the last to the next.
parquet::schema::NodePtr annotated(const parquet::schema::Node& node, std::vector<const TableField*>& leaves) {
  if (const auto* const group = dynamic_cast<const parquet::schema::GroupNode*>(&node)) {
    parquet::schema::NodeVector nodes;
    for (int field = 0; field < group->field_count(); ++field) nodes.push_back(annotated(*group->field(field), leaves));
    return parquet::schema::GroupNode::Make(node.name(), node.repetition(), nodes,
                                            node.logical_type()->is_none() ? nullptr : node.logical_type(),
                                            node.field_id());
  }
  const auto& leaf = dynamic_cast<const parquet::schema::PrimitiveNode&>(node);
  const std::shared_ptr<const parquet::LogicalType> logical = logical_type_of(leaves.back()->type.annotation);
  leaves.pop_back();
  return parquet::schema::PrimitiveNode::Make(node.name(), node.repetition(), logical ? logical : node.logical_type(),
                                              leaf.physical_type(), leaf.type_length(), node.field_id());
}

}  // namespace

parquet::schema::NodePtr annotated(const parquet::SchemaDescriptor& schema, const std::vector<TableField>& fields) {
  std::vector<const TableField*> leaves;
  for (const TableField& field : fields) std::ranges::copy(leaves_of(field), std::back_inserter(leaves));
  std::ranges::reverse(leaves);
  return annotated(*schema.schema_root(), leaves);
}

}  // namespace keyfold::plugin
