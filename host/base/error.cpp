#include "host/base/error.h"

#include <cerrno>
#include <system_error>

namespace keyfold {

Error errno_error(std::string_view action, std::string_view path, Status status) {
  const int code = errno;
  return {status, fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(code))};
}

}  // namespace keyfold
