#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace keyfold::test {

// Runs the check on each instruction set that is compiled in and that this machine has.
template <class Check>
void on_every_simd_target(Check check) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace keyfold::test
