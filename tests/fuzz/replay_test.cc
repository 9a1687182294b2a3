#include <gtest/gtest.h>

#include <random>

#include "tests/fuzz/targets.h"

namespace portcullis {
namespace {

class Fuzz : public testing::TestWithParam<FuzzTarget> {};

INSTANTIATE_TEST_SUITE_P(Targets, Fuzz, testing::ValuesIn(fuzz_targets()),
                         [](const auto& info) { return info.param.name; });

TEST_P(Fuzz, TakesItsSeedsAndRefusesSomeOfTheirMutations) {
  std::mt19937 random(1);
  size_t refused = 0;
  for (const std::string& seed : GetParam().seeds()) {
    EXPECT_TRUE(GetParam().accepts(seed)) << seed.substr(0, 80);
    for (int round = 0; round < 300; ++round) {
      std::string changed = seed;
      // Most of the structure is near the start.
      changed.replace(random() % std::min<size_t>(seed.size(), 300), random() % 3,
                      seed.substr(random() % seed.size(), random() % 3));
      refused += GetParam().accepts(changed) ? 0 : 1;
    }
  }
  EXPECT_GT(refused, 0U);
}

}  // namespace
}  // namespace portcullis
