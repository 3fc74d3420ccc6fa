// For one row of x and int4 codes in groups of 32, which is how the 4-bit schemes decode. A group is then 16
// bytes, so the sums of four vectors of codes fold into one, with a group in each lane. That one is scaled,
// where FewRows would scale all four.
#pragma once

#include <utility>

#include "op_cpu/quant_matmul/streams.h"

namespace ms_ops::cpu::MS_OPS_ISA {

template <typename Dots>
class OneRow {
 public:
  static bool Suits(const Product& product) {
    return product.rows == 1 && product.p.group_size == kGroup && product.p.groups > 1;
  }

  static void Run(const Schedule& schedule, const Product& product) {
    const QuantMatmulProblem& p = product.p;
    const OneRow self(product);
    const auto multiply =
        WithFloatType(p.scale_type, [](auto type) { return &OneRow::Multiply<decltype(type)::value>; });
    const Work work{p.channels, p.channels * p.depth, kBlock, product.AsWeights()};
    ParallelFor(schedule, work, [&](int64_t begin, int64_t end) { (self.*multiply)(begin, end); });
  }

 private:
  using Term = typename Dots::Term;
  static constexpr int kParts = Dots::kParts;
  static constexpr int kGroup = 32, kChannels = 4, kFolded = 4, kValues = 2 * kVectorBytes;

  // The part of x that meets four vectors of codes.
  struct Fold {
    Ints terms[kFolded][kParts];
    Ints unbias;  // What takes the codes' bias out of each group's sum.
    Floats group_sums;
  };

  struct Channel {
    const char *codes, *scales, *offsets;
  };

  explicit OneRow(const Product& product)
      : product_(product),
        p_(product.p),
        vectors_(DivideUp(p_.depth, kValues)),
        fold_count_(DivideUp(vectors_, kFolded)),
        codes_(product.codes, p_.channels, p_.depth / 2, vectors_ * kVectorBytes),
        scales_(ByGroup(product.scale)),
        offsets_(ByGroup(p_.has_offset ? product.offset : product.scale)) {
    const int64_t padded = fold_count_ * kFolded * kValues;
    Term* x;
    scratch_.Carve(Take(&folds_, fold_count_), Take(&x, padded + kValues), codes_.Room(), scales_.Room(),
                   offsets_.Room());
    for (ByChannel* array : {&codes_, &scales_, &offsets_}) array->CopyLast();
    worth_ = product.ToTerms(0, x);
    std::memset(x + p_.depth, 0, (padded - p_.depth) * sizeof(Term));
    for (int64_t fold = 0; fold < fold_count_; ++fold) Prepare(x + fold * kFolded * kValues, &folds_[fold]);
  }

  ByChannel ByGroup(const char* data) const {
    return {data, p_.channels, BytesOf(p_.scale_type, p_.groups),
            BytesOf(p_.scale_type, fold_count_ * kLanes)};
  }

  static void Prepare(const Term* x, Fold* fold) {
    Ints sums[kFolded] = {};
    for (int v = 0; v < kFolded; ++v, x += kValues) {
      Deal<kParts>(x, fold->terms[v]);
      for (const Ints terms : fold->terms[v]) sums[v] = Dots::Add(sums[v], Ones<Dots>(), terms);
    }
    const Ints group_sums = InOrder(Folded(sums));
    fold->unbias = group_sums * -Dots::kBias;
    fold->group_sums = ToFloats(group_sums);
  }

  // In each 16 bytes, takes the lanes kPick of a (0 to 3) and b (4 to 7).
  template <int... kPick, size_t... kLane>
  static MS_OPS_INLINE Ints Mix(Ints a, Ints b, std::index_sequence<kLane...>) {
    constexpr int kPicks[] = {kPick...};
    return Shuffle<kLane / 4 * 4 + kPicks[kLane % 4] % 4 + kPicks[kLane % 4] / 4 * kLanes...>(a, b);
  }

  // Puts the groups of Folded() in their order.
  template <size_t... kLane>
  static MS_OPS_INLINE Ints InOrder(Ints folded, std::index_sequence<kLane...>) {
    const Ints sums = Dots::Total(folded);
    return Shuffle<kLane % (kLanes / 4) * 4 + kLane / (kLanes / 4)...>(sums, sums);
  }
  static MS_OPS_INLINE Ints InOrder(Ints folded) {
    return InOrder(folded, std::make_index_sequence<kLanes>());
  }

  // In each 16 bytes, lane j holds the sum of those bytes of dots[j].
  static MS_OPS_INLINE Ints Folded(const Ints (&dots)[kFolded]) {
    constexpr std::make_index_sequence<kLanes> kAll;
    const auto halve = [&](Ints a, Ints b) MS_OPS_INLINE_LAMBDA {
      return Dots::Merge(Mix<0, 4, 1, 5>(a, b, kAll), Mix<2, 6, 3, 7>(a, b, kAll));
    };
    const Ints low = halve(dots[0], dots[1]), high = halve(dots[2], dots[3]);
    return Dots::Merge(Mix<0, 1, 4, 5>(low, high, kAll), Mix<2, 3, 6, 7>(low, high, kAll));
  }

  template <DType kScale>
  void Multiply(int64_t begin, int64_t end) const {
    for (int64_t first = begin; first < end; first += Product::kMostChannels) {
      const int64_t count = Smaller<int64_t>(Product::kMostChannels, end - first);
      const Streams<kChannels> streams(count, codes_.bytes());
      Product::Sums sums;
      product_.RequestChannels(first, count);
      for (int64_t step = 0; step < streams.steps(); ++step) {
        Channel tile[kChannels];
        MS_OPS_UNROLL
        for (int c = 0; c < kChannels; ++c) {
          const int64_t channel = first + streams.Channel(c, step);
          tile[c] = {codes_.Of(channel), scales_.Of(channel), offsets_.Of(channel)};
        }
        RequestScales(first + Product::kMostChannels + step * kChannels);
        double wide[kChannels] = {};
        MultiplyTile<kScale>(tile, streams.Ahead(step), wide);
        MS_OPS_UNROLL
        for (int c = 0; c < kChannels; ++c) sums[streams.Channel(c, step)] = wide[c] * worth_;
      }
      product_.Write(&sums, &worth_, first, count);
    }
  }

  // As many as a tile reads.
  MS_OPS_INLINE void RequestScales(int64_t first) const {
    for (int64_t at = first * scales_.bytes(); at < (first + kChannels) * scales_.bytes(); at += kCacheLine) {
      request_(product_.scale, at);
      if (p_.has_offset) request_(product_.offset, at);
    }
  }

  template <DType kScale>
  MS_OPS_INLINE void MultiplyTile(const Channel* tile, int64_t ahead, double* wide) const {
    const int64_t whole = p_.groups / kLanes;
    for (int64_t fold = 0; fold < fold_count_;) {
      Floats totals[kChannels][1];
      Clear(totals);
      const int64_t last = Smaller(fold + kMostFloatTerms / 2, fold_count_);
      for (; fold < Smaller(last, whole); ++fold) AddFold<kScale, true>(tile, fold, ahead, totals);
      for (; fold < last; ++fold) AddFold<kScale, false>(tile, fold, ahead, totals);
      const FourFloats sum = SumLanes<FourFloats, Floats>({*totals[0], *totals[1], *totals[2], *totals[3]});
      MS_OPS_UNROLL
      for (int c = 0; c < kChannels; ++c) wide[c] += sum[c];
    }
  }

  // Each stage goes through the whole tile, so that the channels' long chains of steps overlap.
  template <DType kScale, bool kIsWhole>
  MS_OPS_INLINE void AddFold(const Channel* tile, int64_t fold, int64_t ahead, Floats (*totals)[1]) const {
    constexpr int kBytes = kFolded * kVectorBytes;
    const int vectors = kIsWhole ? kFolded : vectors_ - fold * kFolded;
    for (int byte = 0; byte < vectors * kVectorBytes; byte += kCacheLine) {
      MS_OPS_UNROLL
      for (int c = 0; c < kChannels; ++c) request_(tile[c].codes, fold * kBytes + byte + ahead);
    }
    const Fold& x = folds_[fold];
    Ints sums[kChannels];
    MS_OPS_UNROLL
    for (int c = 0; c < kChannels; ++c) sums[c] = Sums(tile[c].codes + fold * kBytes, *ReadAnew(&x), vectors);
    const auto load = [&](const char* array) MS_OPS_INLINE_LAMBDA {
      const Floats values = Load<kScale>(array + BytesOf(kScale, fold * kLanes));
      if (kIsWhole) return values;
      // The next channel's may be infinite.
      return BitCast<Floats>(BitCast<Ints>(values) & LeadingLanes{p_.groups % kLanes}.At(0));
    };
    Floats scales[kChannels];
    MS_OPS_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      scales[c] = load(tile[c].scales);
      const Ints unbiased = Dots::kBias != 0 ? InOrder(sums[c]) + x.unbias : InOrder(sums[c]);
      *totals[c] = AddProduct(*totals[c], ToFloats(unbiased), scales[c]);
    }
    if (!p_.has_offset) return;
    MS_OPS_UNROLL
    for (int c = 0; c < kChannels; ++c)
      *totals[c] = AddProduct(*totals[c], load(tile[c].offsets) * scales[c], x.group_sums);
  }

  static MS_OPS_INLINE Ints Sums(const char* codes, const Fold& x, int vectors) {
    Ints dots[kFolded] = {};
    MS_OPS_UNROLL
    for (int v = 0; v < kFolded; ++v) {
      if (v >= vectors) break;
      const Ints stored = LoadAs<Ints>(codes + v * kVectorBytes);
      MS_OPS_UNROLL
      for (int part = 0; part < kParts; ++part)
        dots[v] = Dots::Add(dots[v], Dots::Split(stored, part), x.terms[v][part]);
    }
    return Folded(dots);
  }

  const Product& product_;
  const QuantMatmulProblem& p_;
  int64_t vectors_, fold_count_;
  ByChannel codes_, scales_, offsets_;
  Requester request_;
  double worth_;
  Scratch scratch_;
  Fold* folds_;
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
