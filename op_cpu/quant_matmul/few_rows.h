// For a few rows of x: each channel's codes are read once, in order, and multiplied where they are loaded.
// Lanes run along K. x is shuffled once to match how a vector of codes splits into terms.
#pragma once

#include "op_cpu/quant_matmul/streams.h"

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
    const bool fills_lanes = p.group_size % (kValues / kLanes) == 0 && p.group_size >= kValues / kPickable;
    return p.groups <= kMostGroups && (p.groups == 1 || fills_lanes);
  }

  static void Run(const Schedule& schedule, const Product& product) {
    const QuantMatmulProblem& p = product.p;
    FewRows self(product);
    const auto multiply = WithConstant<1, 2, 3, 4>(product.rows, [&](auto rows) {
      return WithConstant<Runs::kExact, Runs::kInGroup, Runs::kOfOne>(
          self.kind_, [](auto kind) { return &FewRows::Multiply<decltype(rows)::value, kind>; });
    });
    // Further rows count too: they take arithmetic, which a second thread shares.
    const Work work{p.channels, p.channels * p.depth * (product.rows + 1) / 2, kBlock, product.AsWeights()};
    ParallelFor(schedule, work, [&](int64_t begin, int64_t end) { (self.*multiply)(begin, end); });
  }

 private:
  using Term = typename Dots::Term;
  static constexpr int kParts = Dots::kParts;
  static constexpr int kValues = kLanes * kTermsPerLane<Dots> * kParts;  // In a vector of codes.
  // At a time. Their sums for all rows fill whole groups of four, but for three rows.
  template <int kRows>
  static constexpr int kTileChannels = kRows == 1 ? 4 : 2;
  static constexpr int64_t kMostGroups = 2048;
  static constexpr int64_t kStagedScales = 512;  // More would stall the loop while they arrive.

  struct Span {
    int64_t end;    // In vectors.
    int64_t group;  // The first that it touches.
  };

  struct Channel {
    const char* codes;
    const float *scales, *offsets;
    int64_t place;  // Among the sums.
  };

  explicit FewRows(const Product& product)
      : product_(product),
        p_(product.p),
        vectors_(DivideUp(p_.depth, kValues)),
        codes_(product.codes, p_.channels, BytesOf(Dots::kCodeType, p_.depth), vectors_ * kVectorBytes) {
    padded_groups_ = DivideUp(p_.groups, kLanes) * kLanes;
    const bool in_group = p_.groups == 1 || p_.group_size % kValues == 0;
    kind_ = product.is_exact ? Runs::kExact : in_group ? Runs::kInGroup : Runs::kOfOne;
    Term* in_order;
    scratch_.Carve(Take(&terms_, vectors_ * product.rows * kParts), Take(&unbias_, vectors_ * product.rows),
                   Take(&lane_groups_, vectors_), Take(&runs_, vectors_),
                   Take(&group_sums_, product.rows * padded_groups_),
                   Take(&in_order, (vectors_ + 1) * kValues), codes_.Room());
    codes_.CopyLast();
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
        end = Smaller(v + MostSteps<Dots>(product_.is_exact) / kParts, group_end);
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
        Ints* const parts = terms_ + (v * rows + row) * kParts;
        Deal<kParts>(in_order + v * kValues, parts);
        for (int part = 0; part < kParts && Dots::kBias != 0; ++part) sum += SumTerms<Dots>(parts[part]);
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
    constexpr int kChannels = kTileChannels<kRows>, kRoom = kChannels * kMostGroups + kLanes;
    float scale_room[kRoom], offset_room[kRoom];
    const int64_t groups = p_.groups;
    const int64_t staged = Larger<int64_t>(1, kStagedScales / groups / kChannels) * kChannels;
    for (int64_t first = begin; first < end; first += Product::kMostChannels) {
      const int64_t count = Smaller<int64_t>(Product::kMostChannels, end - first);
      Product::Sums sums[kRows];
      product_.RequestChannels(first, count);
      for (int64_t at = 0; at < count; at += staged) {
        const int64_t channels = Smaller(staged, count - at);
        const float* const scales =
            kKind == Runs::kExact ? scale_room : AsFloats(product_.scale, first + at, channels, scale_room);
        const float* const offsets =
            p_.has_offset ? AsFloats(product_.offset, first + at, channels, offset_room) : offset_room;
        const Streams<kChannels> streams(channels, codes_.bytes());
        for (int64_t step = 0; step < streams.steps(); ++step) {
          Channel tile[kChannels];
          MS_OPS_UNROLL
          for (int i = 0; i < kChannels; ++i) {
            const int64_t own = streams.Channel(i, step);
            tile[i] = {codes_.Of(first + at + own), scales + own * groups, offsets + own * groups, at + own};
          }
          MultiplyTile<kRows, kKind>(tile, streams.Ahead(step), sums);
        }
      }
      product_.Write(sums, worth_, first, count);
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

  // It requests the codes that lie `ahead` bytes after its own, at the pace of their use.
  template <int kRows, Runs kKind>
  MS_OPS_INLINE void MultiplyTile(const Channel* tile, int64_t ahead, Product::Sums* sums) const {
    constexpr bool kExact = kKind == Runs::kExact;
    constexpr int kChannels = kTileChannels<kRows>, kFours = DivideUp(kChannels * kRows, 4);
    using Total = std::conditional_t<kExact, Words, Floats>;
    using Four = std::conditional_t<kExact, FourWords, FourFloats>;
    double wide[kFours * 4] = {};  // [row][channel]
    FourWords exact[kFours] = {};
    for (int64_t run = 0, v = 0, group = 0; run < run_count_;) {
      Total totals[kChannels][kRows];
      Clear(totals);
      const int64_t last = kExact ? run_count_ : Smaller(run + kMostFloatTerms, run_count_);
      for (; run < last; ++run) {
        Ints dots[kChannels][kRows] = {};
        const int64_t end = kKind == Runs::kOfOne ? v + 1 : runs_[run].end;
        do {
          if (v * kVectorBytes % kCacheLine == 0) {
            MS_OPS_UNROLL
            for (int c = 0; c < kChannels; ++c) request_(tile[c].codes, ahead + v * kVectorBytes);
          }
          MS_OPS_UNROLL
          for (int c = 0; c < kChannels; ++c) {
            AddVector<kRows>(tile[c].codes, v, dots[c]);
            if (kKind == Runs::kOfOne && kRows > 1)
              AddRun<kRows, kKind>(run, dots[c], tile[c].scales, totals[c]);
          }
        } while (++v < end);
        if (kKind == Runs::kOfOne && kRows > 1) continue;
        MS_OPS_UNROLL
        for (int c = 0; c < kChannels; ++c) AddRun<kRows, kKind>(run, dots[c], tile[c].scales, totals[c]);
        if (kRows > 2) KeepInMemory(totals);
      }
      if constexpr (!kExact) {
        const int64_t end = !p_.has_offset ? 0 : run < run_count_ ? runs_[run].group : p_.groups;
        for (; group < end; group += kLanes) {
          RequestScales<kChannels>(tile, group);
          MS_OPS_UNROLL
          for (int c = 0; c < kChannels; ++c) AddOffsets<kRows>(group, tile[c], totals[c]);
        }
      }
      MS_OPS_UNROLL
      for (int four = 0; four < kFours; ++four) {
        const auto total = [&](int i) MS_OPS_INLINE_LAMBDA {
          return totals[i % kChannels][Smaller((4 * four + i) / kChannels, kRows - 1)];
        };
        const Four sum = SumLanes<Four, Total>({total(0), total(1), total(2), total(3)});
        if constexpr (kExact) {
          exact[four] = sum;
        } else {
          for (int i = 0; i < 4; ++i) wide[4 * four + i] += sum[i];
        }
      }
    }
    MS_OPS_UNROLL
    for (int i = 0; i < kChannels * kRows; ++i) {
      float& sum = sums[i / kChannels][tile[i % kChannels].place];
      if constexpr (kExact) {
        sum = static_cast<int32_t>(exact[i / 4][i % 4]);
      } else {
        sum = wide[i] * worth_[i / kChannels];
      }
    }
  }

  // A tile's share of the float32 scales and offsets that follow. Widen() requests those of other types.
  template <int kChannels>
  MS_OPS_INLINE void RequestScales(const Channel* tile, int64_t group) const {
    if (p_.scale_type != DType::kFloat32 || group * sizeof(float) % kCacheLine != 0) return;
    const int64_t ahead = Larger(kStagedScales, kChannels * p_.groups) * sizeof(float);
    MS_OPS_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      request_(tile[c].scales + group, ahead);
      request_(tile[c].offsets + group, ahead);
    }
  }

  template <int kRows>
  MS_OPS_INLINE void AddVector(const char* codes, int64_t v, Ints* dots) const {
    const Ints stored = LoadAs<Ints>(codes + v * kVectorBytes);
    const Ints* x = terms_ + v * kRows * kParts;
    if (kRows * kParts > kRegisters / 4) x = ReadAnew(x);
    MS_OPS_UNROLL
    for (int part = 0; part < kParts; ++part) {
      const Ints w = Dots::Split(stored, part);
      MS_OPS_UNROLL
      for (int r = 0; r < kRows; ++r) dots[r] = Dots::Add(dots[r], w, x[r * kParts + part]);
    }
  }

  template <int kRows, Runs kKind, typename Total>
  MS_OPS_INLINE void AddRun(int64_t run, const Ints* dots, const float* scales, Total* totals) const {
    const Ints* const unbias = kRows > 2 ? ReadAnew(unbias_ + run * kRows) : unbias_ + run * kRows;
    Floats scale = {};
    if (kKind == Runs::kInGroup) scale = Splat(LoadAs<float>(scales + runs_[run].group));
    if (kKind == Runs::kOfOne) scale = Pick(scales + runs_[run].group, lane_groups_[run]);
    MS_OPS_UNROLL
    for (int r = 0; r < kRows; ++r) {
      Ints sum = Dots::Total(dots[r]);
      if (Dots::kBias != 0) sum = WrappingAdd(sum, unbias[r]);
      if constexpr (kKind == Runs::kExact) {
        totals[r] += BitCast<Words>(sum);
      } else {
        totals[r] = AddProduct(totals[r], ToFloats(sum), scale);
      }
    }
  }

  // An offset is the same throughout its group, so it multiplies the group's sum of x.
  template <int kRows>
  MS_OPS_INLINE void AddOffsets(int64_t group, const Channel& channel, Floats* totals) const {
    const auto [codes, scales, offsets, place] = channel;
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
  ByChannel codes_;  // A channel's last vector reaches into the next channel, where x is zeros.
  Requester request_;
  double worth_[kMostRows];
  Scratch scratch_;
  Ints* terms_;        // [vector][row][part]
  Ints* unbias_;       // [run][row]: what takes the codes' bias out of a run's sum.
  Ints* lane_groups_;  // [vector]: each lane's group, counted from the vector's first.
  Span* runs_;
  float* group_sums_;  // [row][group]
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
