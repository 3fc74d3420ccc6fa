// For a few rows of x: each channel's codes are read once, in order, and multiplied where they are loaded.
// Lanes run along K. x is shuffled once to match how a vector of codes splits into terms.
#pragma once

#include "op_cpu/quant_matmul/product.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// A run is the vectors of codes whose products are summed as integers.
enum class Runs {
  kExact,    // They stay integers.
  kInGroup,  // A run lies within one group, and takes its scale.
  kOfOne,    // A vector spans several groups, so each lane takes its own.
};

template <typename Dots>
class FewRows {
 public:
  static constexpr int kMostRows = 4;

  static bool Suits(const QuantMatmulProblem& p) {
    return p.groups <= kMostGroups && (p.groups == 1 || p.group_size % (kValues / kLanes) == 0);
  }

  static void Run(const Schedule& schedule, const Product& product) {
    const QuantMatmulProblem& p = product.p;
    FewRows self(product);
    const auto multiply = WithConstant<1, 2, 3, 4>(product.rows, [&](auto rows) {
      return WithConstant<Runs::kExact, Runs::kInGroup, Runs::kOfOne>(
          self.kind_, [](auto kind) { return &FewRows::Multiply<decltype(rows)::value, kind>; });
    });
    // Further rows count too: they take arithmetic, which a second thread shares.
    const Work work{p.channels, p.channels * p.depth * (product.rows + 1) / 2, 2 * kChannels};
    ParallelFor(schedule, work, [&](int64_t begin, int64_t end) { (self.*multiply)(begin, end); });
  }

 private:
  using Term = typename Dots::Term;
  static constexpr int kParts = Dots::kParts;
  static constexpr int kValues = kLanes * kTermsPerLane<Dots> * kParts;  // In a vector of codes.
  static constexpr int kChannels = 2;                                    // At a time, to share loads of x.
  static constexpr int64_t kMostGroups = 2048;
  static constexpr int64_t kStagedScales = 512;  // More would stall the loop while they arrive.
  // A float sum of more terms than this could lose more than the contract allows. Then doubles take over.
  static constexpr int kMostFloatTerms = 32;

  struct Span {
    int64_t end;    // In vectors.
    int64_t group;  // The first that it touches.
  };

  explicit FewRows(const Product& product) : product_(product), p_(product.p) {
    vectors_ = DivideUp(p_.depth, kValues);
    padded_groups_ = DivideUp(p_.groups, kLanes) * kLanes;
    const bool in_group = p_.groups == 1 || p_.group_size % kValues == 0;
    kind_ = product.is_exact ? Runs::kExact : in_group ? Runs::kInGroup : Runs::kOfOne;
    const int64_t tile_bytes = kChannels * BytesOf(Dots::kCodeType, p_.depth);
    ahead_ = DivideUp(kLookAhead, tile_bytes) * tile_bytes;
    Term* in_order;
    scratch_.Carve(Take(&terms_, vectors_ * product.rows * kParts), Take(&unbias_, vectors_ * product.rows),
                   Take(&lane_groups_, vectors_), Take(&runs_, vectors_),
                   Take(&group_sums_, product.rows * padded_groups_),
                   Take(&in_order, (vectors_ + 1) * kValues));
    FindRuns();
    for (int64_t row = 0; row < product.rows; ++row) Prepare(row, in_order);
  }

  void FindRuns() {
    for (int64_t v = 0, group = 0; v < vectors_; v = runs_[run_count_++].end) {
      while ((group + 1) * p_.group_size <= v * kValues) ++group;
      int64_t end = v + 1;
      if (kind_ == Runs::kOfOne) {
        for (int64_t lane = 0, own = group; lane < kLanes; ++lane) {
          own += own + 1 < p_.groups && (own + 1) * p_.group_size <= v * kValues + lane * (kValues / kLanes);
          lane_groups_[v][lane] = own - group;
        }
      } else {
        const int64_t group_end = Smaller(vectors_, DivideUp((group + 1) * p_.group_size, kValues));
        end = Smaller(v + Dots::kMostSteps / kParts, group_end);
      }
      runs_[run_count_] = {end, group};
    }
  }

  void Prepare(int64_t row, Term* in_order) {
    const int64_t rows = product_.rows;
    worth_[row] = product_.ToTerms(row, in_order);
    std::memset(in_order + p_.depth, 0, (vectors_ * kValues - p_.depth) * sizeof(Term));
    for (int64_t run = 0, v = 0; run < run_count_; ++run) {
      Ints sum = {};
      for (; v < runs_[run].end; ++v) {
        Term parts[kParts][kValues / kParts];
        for (int j = 0; j < kValues / kParts; ++j) {
          MS_OPS_UNROLL
          for (int part = 0; part < kParts; ++part)
            parts[part][j] = in_order[v * kValues + j * kParts + part];
        }
        for (int part = 0; part < kParts; ++part) {
          terms_[(v * rows + row) * kParts + part] = LoadAs<Ints>(parts[part]);
          if (Dots::kBias != 0) sum += SumTerms<Dots>(LoadAs<Ints>(parts[part]));
        }
      }
      unbias_[run * rows + row] = sum * -Dots::kBias;
    }
    for (int64_t group = 0; group < padded_groups_ && p_.has_offset; ++group) {
      int64_t sum = 0;
      const int64_t end = Smaller((group + 1) * p_.group_size, p_.depth);
      for (int64_t k = group * p_.group_size; k < end; ++k) sum += in_order[k];
      group_sums_[row * padded_groups_ + group] = sum;
    }
  }

  template <int kRows, Runs kKind>
  void Multiply(int64_t begin, int64_t end) const {
    constexpr int kRoom = kChannels * kMostGroups + kLanes;
    float scale_room[kRoom], offset_room[kRoom];
    const int64_t groups = p_.groups;
    const int64_t staged = Larger<int64_t>(1, kStagedScales / groups / kChannels) * kChannels;
    for (int64_t first = begin; first < end; first += Product::kMostChannels) {
      const int64_t count = Smaller<int64_t>(Product::kMostChannels, end - first);
      double sums[Product::kMostChannels][kRows] = {};
      for (int64_t at = 0; at < count; at += staged) {
        const int64_t channels = Smaller(staged, count - at);
        const float* const scales =
            kKind == Runs::kExact ? scale_room : AsFloats(product_.scale, first + at, channels, scale_room);
        const float* const offsets =
            p_.has_offset ? AsFloats(product_.offset, first + at, channels, offset_room) : offset_room;
        for (int64_t c = 0; c < channels; c += kChannels) {
          // A last odd channel is multiplied twice.
          const int64_t step = c + 1 < channels;
          AddChannels<kRows, kKind>(first + at + c, step, scales + c * groups, offsets + c * groups,
                                    sums + at + c);
        }
      }
      product_.Write(&sums[0][0], 1, kRows, worth_, first, count);
    }
  }

  // A vector can be read past their end. They are copied to `room` only if need be.
  const float* AsFloats(const char* from, int64_t first, int64_t channels, float* room) const {
    if (p_.scale_type == DType::kFloat32 && (p_.channels - first - channels) * p_.groups >= kLanes) {
      return reinterpret_cast<const float*>(from) + first * p_.groups;
    }
    Widen(p_.scale_type, from, first * p_.groups, channels * p_.groups, room);
    StoreAs(room + channels * p_.groups, Floats{});
    return room;
  }

  template <typename Vector>
  static MS_OPS_INLINE auto SumLanes(Vector lanes) {
    typedef std::decay_t<decltype(lanes[0])> Four __attribute__((vector_size(16)));
    Four quarters[kLanes / 4];
    std::memcpy(quarters, &lanes, sizeof lanes);
    Four sum = quarters[0];
    MS_OPS_UNROLL
    for (int i = 1; i < kLanes / 4; ++i) sum += quarters[i];
    sum += Four{sum[2], sum[3], sum[2], sum[3]};
    return sum[0] + sum[1];
  }

  template <int kRows, Runs kKind>
  MS_OPS_INLINE void AddChannels(int64_t channel, int64_t step, const float* scales, const float* offsets,
                                 double (*sums)[kRows]) const {
    const int64_t bytes = BytesOf(Dots::kCodeType, p_.depth), whole = bytes / kVectorBytes;
    const char* const codes[kChannels] = {product_.Codes(channel), product_.Codes(channel + step)};
    const int64_t scale_step = step * p_.groups;
    const bool is_read_once = Fetch::CanSpareLastCache();
    Ints tails[kChannels];
    for (int c = 0; c < kChannels && whole < vectors_; ++c) {
      tails[c] = Ints{};
      std::memcpy(&tails[c], codes[c] + whole * kVectorBytes, bytes % kVectorBytes);
    }

    for (int64_t run = 0, v = 0, group = 0; run < run_count_;) {
      std::conditional_t<kKind == Runs::kExact, Words, Floats> totals[kChannels][kRows] = {};
      for (const int64_t last = Smaller(run + kMostFloatTerms, run_count_); run < last; ++run) {
        Ints dots[kChannels][kRows] = {};
        do {
          MS_OPS_UNROLL
          for (int c = 0; c < kChannels; ++c) {
            const char* const from = codes[c] + v * kVectorBytes;
            const Fetch later{reinterpret_cast<uintptr_t>(from) + ahead_, 0};
            is_read_once ? later.RequestLineOnce() : later.RequestLine();
            const Ints stored = __builtin_expect(v < whole, true) ? LoadAs<Ints>(from) : tails[c];
            MS_OPS_UNROLL
            for (int part = 0; part < kParts; ++part) {
              const Ints w = Dots::Split(stored, part);
              MS_OPS_UNROLL
              for (int r = 0; r < kRows; ++r) {
                dots[c][r] = Dots::Add(dots[c][r], w, terms_[(v * kRows + r) * kParts + part]);
              }
            }
            if (kKind == Runs::kOfOne) AddRun<kRows, kKind>(run, dots[c], scales + c * scale_step, totals[c]);
          }
          ++v;
        } while (kKind != Runs::kOfOne && v < runs_[run].end);
        MS_OPS_UNROLL
        for (int c = 0; c < kChannels; ++c) {
          if (kKind != Runs::kOfOne) AddRun<kRows, kKind>(run, dots[c], scales + c * scale_step, totals[c]);
        }
      }
      if constexpr (kKind != Runs::kExact) {
        const int64_t end = !p_.has_offset ? 0 : run < run_count_ ? runs_[run].group : p_.groups;
        for (; group < end; group += kLanes) {
          MS_OPS_UNROLL
          for (int c = 0; c < kChannels; ++c) {
            AddOffsets<kRows>(group, scales + c * scale_step, offsets + c * scale_step, totals[c]);
          }
        }
      }
      MS_OPS_UNROLL
      for (int c = 0; c < kChannels; ++c) {
        MS_OPS_UNROLL
        for (int r = 0; r < kRows; ++r) {
          const auto total = SumLanes(totals[c][r]);
          sums[c][r] += kKind == Runs::kExact ? static_cast<double>(static_cast<int32_t>(total)) : total;
        }
      }
    }
  }

  template <int kRows, Runs kKind, typename Total>
  MS_OPS_INLINE void AddRun(int64_t run, const Ints* dots, const float* scales, Total* totals) const {
    Floats scale = {};
    if (kKind == Runs::kInGroup) scale = Splat(LoadAs<float>(scales + runs_[run].group));
    if (kKind == Runs::kOfOne) scale = Pick(LoadAs<Floats>(scales + runs_[run].group), lane_groups_[run]);
    MS_OPS_UNROLL
    for (int r = 0; r < kRows; ++r) {
      Ints sum = Dots::Total(dots[r]);
      if (Dots::kBias != 0) sum += unbias_[run * kRows + r];
      if constexpr (kKind == Runs::kExact) {
        totals[r] += BitCast<Words>(sum);
      } else {
        totals[r] = AddProduct(totals[r], ToFloats(sum), scale);
      }
    }
  }

  // An offset is the same throughout its group, so it multiplies the group's sum of x.
  template <int kRows>
  MS_OPS_INLINE void AddOffsets(int64_t group, const float* scales, const float* offsets,
                                Floats* totals) const {
    Fetch::Ahead(scales + group, DType::kFloat32, kLookAhead / 2).RequestLine();
    Fetch::Ahead(offsets + group, DType::kFloat32, kLookAhead / 2).RequestLine();
    // The next channel's scale may be infinite.
    const Ints is_own = LeadingLanes{Smaller<int64_t>(kLanes, p_.groups - group)}.At(0);
    const Floats shift = LoadAs<Floats>(scales + group) * LoadAs<Floats>(offsets + group);
    MS_OPS_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Floats of_x = LoadAs<Floats>(group_sums_ + r * padded_groups_ + group);
      totals[r] = AddProduct(totals[r], BitCast<Floats>(BitCast<Ints>(shift) & is_own), of_x);
    }
  }

  const Product& product_;
  const QuantMatmulProblem& p_;
  Runs kind_;
  int64_t vectors_, padded_groups_, run_count_ = 0;
  int64_t ahead_;  // In bytes: the same place in a later tile of channels.
  double worth_[kMostRows];
  Scratch scratch_;
  Ints* terms_;        // [vector][row][part]
  Ints* unbias_;       // [run][row]: what takes the codes' bias out of a run's sum.
  Ints* lane_groups_;  // [vector]: each lane's group, counted from the vector's first.
  Span* runs_;
  float* group_sums_;  // [row][group]
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
