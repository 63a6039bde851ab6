// Arrow's C data interface, in which all rows pass between keyfold and the Arrow library. Its specification fixes the
// two structures, and the macro that lets several headers define them.
#pragma once

#include <cstdint>

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

#endif

namespace keyfold {

// Releases what the library put into it.
template <class Structure>
struct Exported : Structure {
  Exported() : Structure{} {}
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() {
    if (this->release != nullptr) this->release(this);
  }
};

// A struct array, with a child for each column.
struct ArrowBatch {
  Exported<ArrowSchema> schema;
  Exported<ArrowArray> rows;
};

}  // namespace keyfold
