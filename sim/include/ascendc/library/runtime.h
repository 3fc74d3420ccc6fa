// The type-erased forms of the calls that sim/library/step.h executes as one step: CANN's high-level API,
// and the instructions that no elementwise, copy or reduction primitive covers.
#pragma once

#include "../runtime.h"

namespace AscendC {
template <typename T>
class LocalTensor;
}

namespace sim {

// Where a call keeps its intermediate values. Without a tensor, that is the space that the buffers leave.
struct Scratch {
  Scratch() = default;
  template <typename T>
  Scratch(const AscendC::LocalTensor<T>& tensor) : ref(tensor.sim_ref()), given(true) {}

  UbRef ref;
  bool given = false;
};

struct LibraryCall {
  const char* name;
  Site site;
  Operand dst, src;
  Scratch scratch = {};
};

// One argument of a formula.
struct Term {
  enum Kind : uint8_t { kAbsent, kTensor, kFirstElement, kScalar };

  Term() = default;
  Term(Operand operand, Kind kind = kTensor) : operand(operand), kind(kind) {}
  template <typename T>
  Term(const AscendC::LocalTensor<T>& tensor, Kind kind = kTensor) : Term(Strided(tensor), kind) {}

  Operand operand;
  Kind kind = kAbsent;
  uint64_t bits = 0;
};

// sim/library/formulas.cpp knows each formula by its call's name.
struct FormulaCall {
  const char* name;
  Site site;
  Extent extent;
  Operand dst;
  Term terms[3];
  Scratch scratch = {};
};

// `length` elements in each of `rows`, which start `pitch` elements apart.
struct Rows {
  uint32_t rows, length, pitch;
};

// Each is absent unless its call has it.
struct Norm {
  Operand mean, variance, rstd, gamma, beta;
  float epsilon;
  bool reads_moments;  // Or else it writes the mean and the variance.
};

constexpr int kMostCopyAxes = 5;

// In elements.
struct CopyAxis {
  uint64_t src_step = 0, dst_step = 0, size = 1;
  int32_t left = 0, right = 0;

  uint64_t Length() const { return left + size + right; }
};

struct AxesCopy {
  CopyAxis axes[kMostCopyAxes];
  bool pads_with_nearest;
  uint64_t padding;
};

// Up to four sorted lists.
struct SortedLists {
  UbRef lists[4];
  uint16_t lengths[4];
  uint32_t valid_bits, repeats;
  bool stops_at_an_end;
};

namespace runtime {

void ApplyFormula(const FormulaCall& call);
// Leaves a tensor and a plain scalar to `primitive`, which must commute, unless that is Op::kLibrary.
void ApplyWithScalar(const FormulaCall& call, Op primitive);

void Broadcast(const LibraryCall& call, int32_t rank, const uint32_t* dst_shape, const uint32_t* src_shape);
void BroadcastAxis(const LibraryCall& call, int32_t rank, int32_t axis, const uint32_t* dst_shape,
                   const uint32_t* src_shape);
void Pad(const LibraryCall& call, Rows source, uint32_t left, uint32_t right, uint64_t value);
void UnPad(const LibraryCall& call, Rows source);
// `kind` is a TransposeType, and `words` begin its tiling.
void Permute(const LibraryCall& call, uint32_t kind, const uint32_t (&words)[5]);
void TransData(const LibraryCall& call, const uint32_t* ncdhw, bool to_blocks, bool blocks_n_too);
// Without `second_src`, call.src holds both halves.
void Interleave(const LibraryCall& call, Operand second_dst, Operand second_src, uint32_t count, bool undoes);
void Scatter(const VectorCall& call);
// `call.src` is the tensor, which is chosen where the mask is 0 unless `scalar_first`.
void SelectByBytes(const LibraryCall& call, uint64_t scalar, bool scalar_first, Operand mask, Rows mask_rows);

// The call's name says how to reduce.
void ReduceAxis(const LibraryCall& call, Rows source, bool along_rows);
void CumulativeSum(const LibraryCall& call, Operand last_row, Rows source, bool along_rows);
void SoftMax(const LibraryCall& call, Operand sums, Operand maxima, Rows source, bool takes_log = false);
void Normalize(const LibraryCall& call, const Norm& norm, Rows source);
void Quantize(const LibraryCall& call, float scale, float offset, uint32_t count);
void CopyAlongAxes(Operand dst, GmRef src, const AxesCopy& copy, Site site);

// Sorts `repeats` runs of 32 scores, each by itself or all together, into pairs of a score and an index.
void SortPairs(const LibraryCall& call, Operand indices, int64_t repeats, bool all_together);
void ExtractPairs(const LibraryCall& call, Operand indices, int64_t repeats);
void MergeSorted(const LibraryCall& call, const SortedLists& merge, bool of_proposals);
uint16_t MergedCount(uint32_t list, Site site);
void SortProposals(const LibraryCall& call, int64_t repeats);
void MoveProposalField(const LibraryCall& call, int64_t repeats, int32_t field, bool into_proposals);

}  // namespace runtime
}  // namespace sim
