#include "host/types/zone.h"

#include <cctz/time_zone.h>

#include <algorithm>

#include "host/base/error.h"
#include "host/base/strings.h"
#include "host/types/times.h"

namespace keyfold {

struct Zone::Rules {
  cctz::time_zone zone;
};

std::string Zone::name() const { return is_named() ? rules_->zone.name() : ""; }

Zone::Zone(const std::string& name) {
  // cctz also takes paths and the machine's own zone, with which a job would give other results elsewhere.
  const auto is_name_part = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view("/_+-").find(c) != std::string_view::npos;
  };
  const bool is_a_name = !name.empty() && name[0] >= 'A' && name[0] <= 'Z' && std::ranges::all_of(name, is_name_part);
  Rules rules;
  if (!is_a_name || !cctz::load_time_zone(name, &rules.zone)) {
    throw job_error("unknown time zone {}; zones are named like UTC, Europe/Oslo and America/New_York", shown(name));
  }
  rules_ = std::make_shared<Rules>(rules);
}

Word Zone::offset_at(Word instant) const {
  const cctz::time_point<cctz::seconds> second(cctz::seconds(floor_to(instant, kMicrosPerSecond) / kMicrosPerSecond));
  return rules_->zone.lookup(second).offset * kMicrosPerSecond;
}

Word Zone::look_up_instant(Word local) const {
  const Word whole = floor_to(local, kMicrosPerSecond);
  const cctz::civil_second second = cctz::civil_second(1970) + whole / kMicrosPerSecond;
  return rules_->zone.lookup(second).pre.time_since_epoch().count() * kMicrosPerSecond + (local - whole);
}

}  // namespace keyfold
