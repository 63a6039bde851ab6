#include "host/plan/known_formats.h"

#include <algorithm>
#include <array>

#include "host/formats/text/text_format.h"

namespace keyfold {
namespace {

// They are tried in this order. The last recognizes anything.
constexpr std::array kFormats{kTextFormat};

}  // namespace

const Format& format_of(std::span<const Input> inputs) {
  if (inputs.empty()) return kFormats.back();
  return *std::ranges::find_if(kFormats, [&](const Format& format) { return format.recognizes(inputs[0]); });
}

const Format& format_named(std::string_view name) {
  const auto* const found = std::ranges::find(kFormats, name, &Format::name);
  if (found == kFormats.end()) throw job_error("this keyfold has no format called {}", shown(name));
  return *found;
}

}  // namespace keyfold
