// Sorting, largest score first. Of equal scores the earlier stays first.
#include <cmath>
#include <numeric>

#include "step.h"

namespace sim::runtime {
namespace {

using namespace types;

constexpr PerChip kOfPairs{0, kFloats, kFloats}, kOfProposals{kFloats, 0, 0};
constexpr uint32_t kPairBytes = 8, kPairsPerRepeat = 32;
constexpr uint32_t kProposalFields = 8, kScoreField = 4, kNamedFields = 6, kProposalsPerRepeat = 16;

// The order depends on every score, so each must be defined.
double ScoreAt(const Core& core, const Elements& source, size_t index) {
  if (const Cause cause = source.CauseOf(index))
    core.causes.Complain("sorts by element " + std::to_string(index), cause);
  return source.Number(index);
}

// CANN does not say where NaN goes. Here it is the largest.
bool Before(double a, double b) { return std::isnan(a) ? !std::isnan(b) : a > b; }

// Which record goes to each place, when each `run` of them is sorted by itself.
std::vector<uint32_t> Order(const Core& core, const Elements& source, uint32_t fields, uint32_t score_field,
                            uint32_t run) {
  std::vector<double> scores(source.size() / fields);
  for (size_t i = 0; i < scores.size(); ++i) scores[i] = ScoreAt(core, source, i * fields + score_field);
  std::vector<uint32_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  for (auto first = order.begin(); first != order.end(); first += run) {
    std::stable_sort(first, first + run,
                     [&](uint32_t a, uint32_t b) { return Before(scores[a], scores[b]); });
  }
  return order;
}

uint32_t Records(int64_t repeats, uint32_t per_repeat) {
  RequireRange(rule::kRepeatLimit, "repeatTime", repeats, 0, kMax8Bits);
  return repeats * per_repeat;
}

// A pair is two words: the score's bits, then the index.
Operand AsWords(Operand tensor) { return {tensor.ref, Type::kUint32}; }

}  // namespace

void SortPairs(const LibraryCall& call, Operand indices, int64_t repeats, bool all_together) {
  LibraryStep step(call, kOfPairs);
  const uint32_t count = Records(repeats, kPairsPerRepeat);
  if (!step.Issue(call, count)) return;
  const Elements &scores = step.Read(call.src, count, "the scores"),
                 &labels = step.Read(indices, count, "the indices");
  Result& result = step.Writes(AsWords(call.dst), 2 * count, "dst");
  const std::vector<uint32_t> order = Order(step.core, scores, 1, 0, all_together ? count : kPairsPerRepeat);
  for (uint32_t i = 0; i < count; ++i) {
    result.Move(2 * i, scores, order[i]);
    result.Move(2 * i + 1, labels, order[i]);
  }
  if (all_together && repeats > 1) step.UseScratch(call.scratch, count * kPairBytes);
  step.Finish();
}

void ExtractPairs(const LibraryCall& call, Operand indices, int64_t repeats) {
  LibraryStep step(call, kOfPairs);
  const uint32_t count = Records(repeats, kPairsPerRepeat);
  if (!step.Issue(call, count)) return;
  const Elements& pairs = step.Read(AsWords(call.src), 2 * count, "sorted");
  Result &scores = step.Writes(call.dst, count, "dstValue"),
         &labels = step.Writes(indices, count, "dstIndex");
  for (uint32_t i = 0; i < count; ++i) {
    scores.Move(i, pairs, 2 * i);
    labels.Move(i, pairs, 2 * i + 1);
  }
  step.Finish();
}

void MergeSorted(const LibraryCall& call, const SortedLists& merge, bool of_proposals) {
  LibraryStep step(call, of_proposals ? kOfProposals : kOfPairs);
  Core& core = step.core;
  const uint32_t width = BitsOf(call.src.type) / 8,
                 fields = of_proposals ? kProposalFields : kPairBytes / width;
  const uint32_t lists = __builtin_popcount(merge.valid_bits), score_field = of_proposals ? kScoreField : 0;
  if (merge.valid_bits != 3 && merge.valid_bits != 7 && merge.valid_bits != 15) {
    Fail(rule::kArgument, "validBit is %u; it must be 3, 7 or 15", merge.valid_bits);
  }
  const uint32_t repeats = Records(merge.repeats, 1);
  uint32_t total = 0;
  for (uint32_t list = 0; list < lists; total += merge.lengths[list++]) {
    RequireRange(rule::kArgument, "a list's length", merge.lengths[list], 0, kMax12Bits);
    const bool regular = merge.lengths[list] == merge.lengths[0] &&
                         merge.lists[list].address == merge.lists[0].address + total * fields * width;
    if (repeats > 1 && (!regular || lists < 4 || merge.stops_at_an_end)) {
      Fail(rule::kArgument, "it repeats only over four adjacent lists of one length, without suspension");
    }
  }
  core.merged_counts.reset();
  if (merge.stops_at_an_end)
    core.merged_counts = {merge.lengths[0], merge.lengths[1], merge.lengths[2], merge.lengths[3]};
  if (!step.Issue(call, uint64_t{repeats} * total * fields)) return;

  const Elements* sources[4] = {};
  for (uint32_t list = 0; list < lists; ++list) {
    if (!merge.lengths[list]) continue;
    const uint32_t records = (repeats - 1) * total + merge.lengths[list];
    sources[list] =
        &step.Read({merge.lists[list], call.src.type}, records * fields, "a list", fields * width);
  }
  std::vector<std::pair<const Elements*, uint32_t>> picks;
  std::array<uint16_t, 4> taken{};
  for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
    taken = {};
    const auto head = [&](uint32_t list) { return (repeat * total + taken[list]) * fields; };
    const auto score = [&](uint32_t list) { return ScoreAt(core, *sources[list], head(list) + score_field); };
    for (uint32_t i = 0; i < total; ++i) {
      uint32_t best = lists;
      for (uint32_t list = 0; list < lists; ++list) {
        if (taken[list] < merge.lengths[list] && (best == lists || Before(score(list), score(best))))
          best = list;
      }
      picks.emplace_back(sources[best], head(best));
      if (++taken[best] == merge.lengths[best] && merge.stops_at_an_end) break;
    }
  }
  if (merge.stops_at_an_end) core.merged_counts = taken;
  Result& result =
      step.Writes(call.dst, picks.size() * fields, "dst", of_proposals ? fields * width : kBlockBytes);
  for (size_t i = 0; i < result.size(); ++i)
    result.Move(i, *picks[i / fields].first, picks[i / fields].second + i % fields);
  step.Finish();
}

uint16_t MergedCount(uint32_t list, Site site) {
  const Core& core = Enter("GetMrgSortResult", site);
  if (!core.merged_counts) Fail(rule::kArgument, "it needs a merge with ifExhaustedSuspension first");
  return (*core.merged_counts)[list];
}

void SortProposals(const LibraryCall& call, int64_t repeats) {
  LibraryStep step(call, kOfProposals);
  const uint32_t count = Records(repeats, kProposalsPerRepeat) * kProposalFields;
  if (!step.Issue(call, count)) return;
  const Elements& source = step.Read(call.src, count, "src");
  Result& result = step.Writes(call.dst, count, "dst");
  const std::vector<uint32_t> order =
      Order(step.core, source, kProposalFields, kScoreField, kProposalsPerRepeat);
  for (uint32_t i = 0; i < count; ++i)
    result.Move(i, source, order[i / kProposalFields] * kProposalFields + i % kProposalFields);
  step.Finish(InPlace::kYes);
}

void MoveProposalField(const LibraryCall& call, int64_t repeats, int32_t field, bool into_proposals) {
  LibraryStep step(call, kOfProposals);
  RequireRange(rule::kArgument, "modeNumber", field, 0, kNamedFields - 1);
  const uint32_t count = Records(repeats, kProposalsPerRepeat);
  if (!step.Issue(call, count)) return;
  const Elements& source = step.Read(call.src, into_proposals ? count : count * kProposalFields, "src");
  Result& result = step.Writes(call.dst, into_proposals ? count * kProposalFields : count, "dst");
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t in_proposal = i * kProposalFields + field;
    result.Move(into_proposals ? in_proposal : i, source, into_proposals ? i : in_proposal);
  }
  step.Finish();
}

}  // namespace sim::runtime
