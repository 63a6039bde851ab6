#include "host/plugins/arrow/row_importer.h"

#include <arrow/array.h>
#include <arrow/array/builder_base.h>
#include <arrow/c/bridge.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>

#include <cstring>

namespace keyfold::plugin {
namespace {

std::shared_ptr<arrow::DataType> type_of(const std::string& format, Failures& failures) {
  ArrowSchema plain{.format = format.c_str(), .release = [](ArrowSchema* own) { own->release = nullptr; }};
  return failures.take(arrow::ImportType(&plain));
}

std::shared_ptr<arrow::KeyValueMetadata> metadata_of(const KeyValues& entries) {
  if (entries.empty()) return nullptr;
  auto metadata = std::make_shared<arrow::KeyValueMetadata>();
  for (const auto& [key, value] : entries) metadata->Append(key, value);
  return metadata;
}

std::string_view text_at(const arrow::Array& texts, std::int64_t row) {
  if (arrow::is_large_binary_like(texts.type_id()))
    return static_cast<const arrow::LargeBinaryArray&>(texts).GetView(row);
  return static_cast<const arrow::BinaryArray&>(texts).GetView(row);
}

}  // namespace

RowImporter::RowImporter(const TableLayout& layout) : failures_(Failures::of_writing(layout.format)) {
  arrow::FieldVector plain;
  arrow::FieldVector stated;
  for (const TableField& field : layout.fields) {
    plain.push_back(field_of(field, /*states_dictionary=*/false));
    stated.push_back(field_of(field, /*states_dictionary=*/true));
    if (field.type.is_ordered)
      categories_[static_cast<int>(plain.size()) - 1] = categories_of(field.type.categories, plain.back()->type());
  }
  plain_ = arrow::schema(plain);
  stated_ = arrow::schema(stated, metadata_of(layout.metadata));
}

std::shared_ptr<arrow::Field> RowImporter::field_of(const TableField& field, bool states_dictionary) const {
  const StoredType& stored = field.type;
  arrow::FieldVector children;
  for (const TableField& child : stored.children) children.push_back(field_of(child, states_dictionary));
  std::shared_ptr<arrow::DataType> type =
      stored.is_nested() ? nested_type(stored.format, children) : type_of(stored.format, *failures_);
  if (const auto extension = arrow::GetExtensionType(stored.extension))
    type = failures_->take(extension->Deserialize(type, ""));
  if (states_dictionary && !stored.index_format.empty())
    type = arrow::dictionary(type_of(stored.index_format, *failures_), type, stored.is_ordered);
  return arrow::field(field.name, type, !stored.is_required, metadata_of(stored.metadata));
}

RowImporter::Categories RowImporter::categories_of(const Names& names,
                                                   const std::shared_ptr<arrow::DataType>& type) const {
  Categories categories;
  const std::unique_ptr<arrow::ArrayBuilder> values = failures_->take(arrow::MakeBuilder(type, pool()));
  for (const std::string& name : names) {
    categories.places.emplace(name, values->length());
    failures_->check(values->AppendScalar(*failures_->take(arrow::MakeScalar(type, arrow::Buffer::FromString(name)))));
  }
  categories.values = failures_->take(values->Finish());
  return categories;
}

std::shared_ptr<arrow::Array> RowImporter::encoded(const arrow::Array& texts, const Categories& categories,
                                                   const arrow::Field& field) const {
  const int bytes = field.type()->byte_width();
  const std::shared_ptr<arrow::Buffer> indexes = failures_->take(arrow::AllocateBuffer(texts.length() * bytes, pool()));
  std::string text;
  for (std::int64_t row = 0; row < texts.length(); ++row) {
    const auto found = texts.IsNull(row) ? categories.places.end() : categories.places.find(text = text_at(texts, row));
    if (found == categories.places.end() && !texts.IsNull(row)) throw unknown_category_error(field.name());
    const std::int64_t index = texts.IsNull(row) ? 0 : found->second;
    std::memcpy(indexes->mutable_data() + row * bytes, &index, bytes);
  }
  const auto data =
      arrow::ArrayData::Make(field.type(), texts.length(), {texts.null_bitmap(), indexes}, texts.null_count());
  data->dictionary = categories.values->data();
  return arrow::MakeArray(data);
}

std::shared_ptr<arrow::RecordBatch> RowImporter::import(ArrowArray& rows) const {
  const std::shared_ptr<arrow::RecordBatch> batch = failures_->take(arrow::ImportRecordBatch(&rows, plain_));
  arrow::ArrayVector columns = batch->columns();
  for (const auto& [c, categories] : categories_) columns[c] = encoded(*columns[c], categories, *stated_->field(c));
  return arrow::RecordBatch::Make(stated_, batch->num_rows(), columns);
}

}  // namespace keyfold::plugin
