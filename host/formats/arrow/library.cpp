#include "host/formats/arrow/library.h"

#include "host/io/plugin.h"

namespace keyfold {

const ArrowLibrary& arrow_library(TableFormat purpose) {
  static const ArrowLibrary* const library =
      reinterpret_cast<const ArrowLibrary* (*)()>(plugin_entry("arrow", title_of(purpose)))();
  return *library;
}

}  // namespace keyfold
