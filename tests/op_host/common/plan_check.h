// Property tests for tiling plans. Each <op>_plan_test.cpp passes CheckPlans() a function that draws a
// problem, plans it and states what must hold. test_plans.py builds them with sanitizers, which catch any
// overflow on the way.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <random>
#include <string>

#include "op_host/common/chip.h"
#include "op_host/common/launch.h"

#define REQUIRE(condition) ::ms_ops::Require(condition, #condition, __FILE__, __LINE__)

namespace ms_ops {

inline std::string& CaseNotes() {
  static std::string notes;
  return notes;
}

// Describes the current case, should it fail.
inline void Note(const std::string& text) { CaseNotes() += " " + text; }
inline void Note(const char* name, int64_t value) { Note(name + ("=" + std::to_string(value))); }

inline void Require(bool holds, const char* condition, const char* file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: %s fails for%s\n", file, line, condition, CaseNotes().c_str());
  std::exit(1);
}

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  int64_t Between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(engine_() % static_cast<uint64_t>(most - least + 1));
  }

  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, static_cast<int64_t>(choices.size()) - 1)];
  }

  // 0 to `most`: every order of magnitude alike, and often on or beside a round number.
  int64_t Extent(int64_t most) {
    int64_t bits = 0;
    while ((most >> bits) > 0) ++bits;
    int64_t extent = Between(0, int64_t{1} << Between(0, bits));
    if (Between(0, 1) == 1) extent = RoundUp(extent, int64_t{1} << Between(0, bits)) + Between(-1, 1);
    return Larger(0, Smaller(extent, most));
  }

  DType FloatType(const Chip& chip) {
    const DType type = Pick({DType::kFloat16, DType::kBFloat16, DType::kFloat32});
    return Supports(chip.family, type) ? type : DType::kFloat16;
  }

 private:
  std::mt19937_64 engine_;
};

template <typename Tiling>
void RequireLaunchable(const Plan<Tiling>& plan, const Chip& chip) {
  REQUIRE(plan.blocks >= 1 && plan.blocks <= chip.cores);
  REQUIRE(plan.ub_bytes > 0 && plan.ub_bytes <= chip.ub_bytes);
  REQUIRE(plan.workspace_bytes >= 0);
}

// The shares hold each of `total` items once, begin on grains, and leave no part idle.
inline void RequireCovers(const Split& split, int64_t total) {
  REQUIRE(split.parts >= 1);
  REQUIRE(ShareOf(split, 0).begin == 0 && ShareOf(split, split.parts - 1).end == total);
  const auto check = [&](int64_t part) {
    const Range share = ShareOf(split, part);
    REQUIRE(share.begin % split.grain == 0);
    REQUIRE(share.Size() >= Smaller(total, split.grain) && share.Size() <= LargestShare(split));
    REQUIRE(part == 0 || share.begin == ShareOf(split, part - 1).end);
  };
  // Of very many parts, those between the ends and the change of length are all alike.
  constexpr int64_t kNear = 64;
  for (int64_t centre : {int64_t{0}, split.longer_parts, split.parts}) {
    for (int64_t part = Larger(0, centre - kNear); part < Smaller(split.parts, centre + kNear); ++part)
      check(part);
  }
}

// Calls check(random, chip) `cases` times for each chip. Returns main()'s exit status.
template <typename Check>
int CheckPlans(Check check, int cases = 2000) {
  constexpr int64_t kKiB = 1024, kMiB = kKiB * kKiB;
  const Chip chips[] = {
      {Family::k310P, 8, 248 * kKiB, 16 * kMiB},  {Family::k910B, 48, 184 * kKiB, 192 * kMiB},
      {Family::k910B, 40, 184 * kKiB, 96 * kMiB}, {Family::k950, 56, 248 * kKiB, 128 * kMiB},
      {Family::k950, 64, 248 * kKiB, 128 * kMiB}, {Family::k910B, 1, 184 * kKiB, 192 * kMiB}};
  Random random(20240607);
  for (const Chip& chip : chips) {
    for (int i = 0; i < cases; ++i) {
      CaseNotes().clear();
      Note("family", static_cast<int64_t>(chip.family));
      Note("cores", chip.cores);
      check(random, chip);
    }
  }
  return 0;
}

}  // namespace ms_ops
