// For many rows of x: a tile of sums stays in registers, and its operands in the first two caches.
//
// Lanes run along the rows of x, which is transposed once. So the weights are never transposed or packed: a
// small panel of them at a time is widened to terms, and each is broadcast from there.
#pragma once

#include "op_cpu/quant_matmul/product.h"

namespace ms_ops::cpu::MS_OPS_ISA {

template <typename Dots>
class ManyRows {
 public:
  static constexpr int kMostRows = 256;

  static void Run(const Schedule& schedule, const Product& product) {
    const QuantMatmulProblem& p = product.p;
    ManyRows self(product);
    ParallelFor(schedule, {self.strips_, 8 * product.rows * p.depth}, [&](int64_t begin, int64_t end) {
      for (int64_t strip = begin; strip < end; ++strip) self.Prepare(strip);
    });
    // Four rows take about as long as reading a weight.
    const Work work{p.channels, p.channels * p.depth * DivideUp(product.rows, 4), kPanelChannels};
    ParallelFor(schedule, work, [&](int64_t begin, int64_t end) {
      for (int64_t first = begin; first < end; first += kPanelChannels) {
        self.Multiply(first, Smaller<int64_t>(kPanelChannels, end - first));
      }
    });
  }

 private:
  using Term = typename Dots::Term;
  static constexpr int kTerms = kTermsPerLane<Dots>;  // A step along K.
  // A strip is the rows of one tile. The tile's sums fill three quarters of the registers.
  static constexpr int kTileVectors = 2, kStripRows = kTileVectors * kLanes;
  static constexpr int kTileChannels = kRegisters * 3 / 4 / kTileVectors;
  static constexpr int kPanelChannels = 48;
  // A strip of x then takes about half of the first cache.
  static constexpr int kPanelSteps = Smaller(288, (18 << 10) / (kTileVectors * kVectorBytes));
  // In a panel. A longer float sum could lose more than the contract allows.
  static constexpr int kMostRuns = 32;
  // A panel's rows are not a power of two apart, or they would compete for the same cache sets.
  static constexpr int kPanelWidth = kPanelSteps + kCacheLine / 4;
  static_assert(kPanelChannels <= Product::kMostChannels && kPanelChannels % kTileChannels == 0);

  // Values within one group, whose products are summed as integers. The last step is padded with zeros.
  struct Span {
    int64_t first, count, group;
    int64_t first_step, steps;
  };

  struct RunSums {
    Floats of_x[kTileVectors];  // An offset is the same throughout its group, so it multiplies these.
    Ints unbias[kTileVectors];  // What takes the codes' bias out of the run's products.
  };

  struct Panel {
    alignas(kCacheLine) int32_t terms[kPanelChannels][kPanelWidth];
    // By group, from the panel's first. A shift is the offset times the scale.
    float scales[kPanelChannels][kMostRuns], shifts[kPanelChannels][kMostRuns];
    const Span *begin, *end;
  };

  // A channel's sums for the rows of a strip: in doubles between panels, and in floats after the last.
  using Totals = double[kStripRows];
  using Finished = float[kStripRows];

  explicit ManyRows(const Product& product) : product_(product), p_(product.p) {
    const int64_t longest_run = Smaller<int64_t>(MostSteps<Dots>(product.is_exact), kPanelSteps) * kTerms;
    strips_ = DivideUp(product.rows, kStripRows);
    const int64_t most_runs = p_.groups * DivideUp(p_.group_size, longest_run);
    const int64_t most_steps = p_.groups * DivideUp(p_.group_size, kTerms);
    row_room_ = p_.depth + 2 * kLanes;
    scratch_.Carve(Take(&runs_, most_runs + 1), Take(&terms_, strips_ * most_steps * kTileVectors),
                   Take(&sums_, strips_ * most_runs), Take(&in_order_, strips_ * 4 * row_room_));
    for (int64_t group = 0, first = 0; first < p_.depth; ++run_count_) {
      const int64_t count = Smaller(longest_run, Smaller((group + 1) * p_.group_size, p_.depth) - first);
      runs_[run_count_] = {first, count, group, steps_, DivideUp(count, kTerms)};
      steps_ += runs_[run_count_].steps;
      first += count;
      group += first == (group + 1) * p_.group_size;
    }
    runs_[run_count_] = {p_.depth, 0, p_.groups, steps_, 0};
    is_padded_ = p_.groups > 1 && p_.group_size % kTerms != 0;
  }

  // Four rows at a time, so that a transposition moves whole quarters of a cache line.
  void Prepare(int64_t strip) {
    typedef int32_t Four __attribute__((vector_size(16)));
    Ints* const terms = terms_ + strip * steps_ * kTileVectors;
    Term* const in_order = in_order_ + strip * 4 * row_room_;
    for (int lane = 0; lane < kStripRows; lane += 4) {
      for (int i = 0; i < 4; ++i) {
        const int64_t row = strip * kStripRows + lane + i, filled = row < product_.rows ? p_.depth : 0;
        worth_[row] = filled ? product_.ToTerms(row, in_order + i * row_room_) : 0;
        std::memset(in_order + i * row_room_ + filled, 0, (row_room_ - filled) * sizeof(Term));
      }
      char* to = reinterpret_cast<char*>(terms) + lane * 4;
      for (const Span* run = runs_; run < runs_ + run_count_; ++run) {
        for (int64_t k = 0; k < run->count; k += kTerms, to += kTileVectors * kVectorBytes) {
          const auto step = [&](int i) { return LoadAs<int32_t>(in_order + i * row_room_ + run->first + k); };
          Four steps = {step(0), step(1), step(2), step(3)};
          if (run->count - k < kTerms) steps &= (1 << 32 / kTerms * (run->count - k)) - 1;
          StoreAs(to, steps);
        }
      }
    }
    for (int64_t run = 0; run < run_count_ && (p_.has_offset || Dots::kBias != 0); ++run) {
      for (int v = 0; v < kTileVectors; ++v) {
        Ints sum = {};
        for (int64_t step = runs_[run].first_step; step < runs_[run + 1].first_step; ++step) {
          sum += SumTerms<Dots>(terms[step * kTileVectors + v]);
        }
        sums_[strip * run_count_ + run].of_x[v] = ToFloats(sum);
        sums_[strip * run_count_ + run].unbias[v] = sum * -Dots::kBias;
      }
    }
  }

  void Multiply(int64_t first, int64_t channels) const {
    Panel panel;
    alignas(kCacheLine) Totals totals[kMostRows / kStripRows][kPanelChannels];
    alignas(kCacheLine) Finished finished[kPanelChannels];
    const auto add_tile = [&](int64_t rows) {
      return WithConstant<1, 2>(rows <= kLanes ? 1 : 2, [&](auto vectors) {
        constexpr int kVectors = decltype(vectors)::value;
        return product_.is_exact ? &ManyRows::AddTile<kVectors, true, false>
               : p_.has_offset   ? &ManyRows::AddTile<kVectors, false, true>
                                 : &ManyRows::AddTile<kVectors, false, false>;
      });
    };
    product_.RequestChannels(first, channels);
    uintptr_t later = reinterpret_cast<uintptr_t>(product_.Codes(first + channels));
    for (panel.end = runs_; panel.end < runs_ + run_count_;) {
      panel.begin = panel.end;
      while (panel.end < Smaller<const Span*>(runs_ + run_count_, panel.begin + kMostRuns) &&
             panel.end[1].first_step - panel.begin->first_step <= kPanelSteps) {
        ++panel.end;
      }
      const bool is_last = panel.end == runs_ + run_count_;
      for (int64_t strip = 0, row = 0; strip < strips_; ++strip, row += kStripRows) {
        const Product part = product_.Rows(row, Smaller<int64_t>(kStripRows, product_.rows - row));
        const auto add = add_tile(part.rows);
        // Tile by tile, so that the requests to memory are spread over the arithmetic.
        for (int64_t c = 0; c < channels; c += kTileChannels) {
          for (int64_t i = c; i < c + kTileChannels && strip == 0; ++i) {
            Fill(first + Smaller(i, channels - 1), i, &panel);
          }
          if (is_last) RequestOutput(part, first, c / kTileChannels);
          (this->*add)(panel, c, strip, totals[strip] + c, is_last ? finished + c : nullptr, &later);
        }
        if (is_last) Write(part, finished, worth_ + row, first, channels);
      }
    }
  }

  // A tile's share of what Write() is about to overwrite. The rows are far apart, so each would be a miss.
  MS_OPS_INLINE void RequestOutput(const Product& strip, int64_t first, int64_t tile) const {
    const int64_t bytes = BytesOf(p_.out_type, kPanelChannels);
    for (int64_t row = tile; row < strip.rows; row += kPanelChannels / kTileChannels) {
      const Fetch y = Fetch::Ahead(Advance(strip.y, p_.out_type, row * p_.channels + first), p_.out_type, 0);
      for (int byte = 0; byte < bytes + kCacheLine; byte += kCacheLine) y.RequestLine(byte);
    }
  }

  static void Write(const Product& strip, const Finished* finished, const double* worth, int64_t first,
                    int64_t channels) {
    alignas(kCacheLine) Product::Sums by_row[kStripRows];
    for (int64_t row = 0; row < strip.rows; row += 4) {
      for (int64_t c = 0; c < channels; c += 4) {
        FourFloats block[4];
        MS_OPS_UNROLL
        for (int i = 0; i < 4; ++i) block[i] = LoadAs<FourFloats>(&finished[c + i][row]);
        Transpose(block);
        MS_OPS_UNROLL
        for (int i = 0; i < 4; ++i) StoreAs(&by_row[row + i][c], block[i]);
      }
    }
    strip.Write(by_row, worth, first, channels);
  }

  // Puts a channel into a row of the panel, and requests what that row will hold next.
  MS_OPS_INLINE void Fill(int64_t channel, int64_t place, Panel* panel) const {
    constexpr DType kCode = Dots::kCodeType;
    constexpr int kValues = kLanes * kTerms;
    const char* const codes = product_.Codes(channel);
    const int64_t first = panel->begin->first, count = panel->end->first - first;
    const int64_t next = Smaller<int64_t>(kPanelSteps * kTerms, p_.depth - first - count);
    for (int64_t byte = 0; byte < BytesOf(kCode, next); byte += kCacheLine) {
      Fetch{reinterpret_cast<uintptr_t>(codes) + BytesOf(kCode, first + count) + byte, 0}.RequestLine();
    }

    Term* const terms = reinterpret_cast<Term*>(panel->terms[place]);
    int64_t done = 0;
    const char* from = codes + BytesOf(kCode, first);
    const int64_t whole = is_padded_ ? 0 : count / kValues * kValues;
#pragma GCC unroll 4
    for (; done < whole; done += kValues, from += BytesOf(kCode, kValues))
      StoreAs(terms + done, Dots::Load(from));
    if (done < count) FillOneByOne(codes, first + done, *panel, terms);

    if (product_.is_exact) return;
    const int64_t at = channel * p_.groups + panel->begin->group,
                  groups = panel->end[-1].group - panel->begin->group + 1;
    FillScales(product_.scale, at, groups, panel->scales[place]);
    if (!p_.has_offset) return;
    FillScales(product_.offset, at, groups, panel->shifts[place]);
    for (int64_t g = 0; g < groups; g += kLanes) {
      StoreAs(&panel->shifts[place][g],
              LoadAs<Floats>(&panel->shifts[place][g]) * LoadAs<Floats>(&panel->scales[place][g]));
    }
  }

  void FillOneByOne(const char* codes, int64_t from, const Panel& panel, Term* terms) const {
    for (const Span* run = panel.begin; run < panel.end; ++run) {
      Term* const to = terms + (run->first_step - panel.begin->first_step) * kTerms - run->first;
      for (int64_t k = Larger(from, run->first); k < run->first + run->steps * kTerms; ++k) {
        int code = 0;
        if (k < run->first + run->count) {
          const bool is_int4 = Dots::kCodeType == DType::kInt4;
          code = is_int4 ? static_cast<int8_t>(static_cast<uint8_t>(codes[k / 2]) << (k % 2 ? 0 : 4)) >> 4
                         : static_cast<int8_t>(codes[k]);
        }
        StoreAs(to + k, static_cast<Term>(code + Dots::kBias));
      }
    }
  }

  // It writes whole vectors.
  MS_OPS_INLINE void FillScales(const char* from, int64_t at, int64_t count, float* to) const {
    if (p_.scale_type == DType::kFloat32 && at + kMostRuns <= p_.channels * p_.groups) {
      for (int64_t g = 0; g < count; g += kLanes) StoreAs(to + g, LoadAs<Floats>(from + (at + g) * 4));
      Fetch{reinterpret_cast<uintptr_t>(from) + (at + 2 * count - 1) * 4, 0}.RequestLine();
    } else {
      Repeat(0, count, to);
      Widen(p_.scale_type, from, at, count, to);
    }
  }

  // The first strip's tiles also request the next channels' codes from `later` on, at the pace that they use
  // codes. A burst of requests would stall the arithmetic.
  template <int kVectors, bool kExact, bool kHasOffset>
  void AddTile(const Panel& panel, int64_t channel, int64_t strip, Totals* totals, Finished* finished,
               uintptr_t* later) const {
    using Partial = std::conditional_t<kExact, Ints, Floats>;
    Partial partial[kTileChannels][kVectors];
    Clear(partial);
    const Ints* x = terms_ + (strip * steps_ + panel.begin->first_step) * kTileVectors;
    const int32_t* w = panel.terms[channel];
    Fetch fetch{*later, 0};
    const int64_t pace = strip == 0 ? BytesOf(Dots::kCodeType, kTileChannels * kTerms) : 0;
    const RunSums* sums = sums_ + strip * run_count_ + (panel.begin - runs_);
    for (const Span* run = panel.begin; run < panel.end; ++run, ++sums) {
      Ints dots[kTileChannels][kVectors] = {};
      const int32_t* const end = w + run->steps;
      do {
        MS_OPS_UNROLL
        for (int c = 0; c < kTileChannels; ++c) {
          const Ints terms = Ints{} + LoadAs<int32_t>(w + c * kPanelWidth);
          MS_OPS_UNROLL
          for (int v = 0; v < kVectors; ++v) dots[c][v] = Dots::Add(dots[c][v], terms, x[v]);
        }
        x += kTileVectors;
        fetch.RequestLine();
        fetch.address += pace;
      } while (++w < end);

      const int64_t group = run->group - panel.begin->group;
      MS_OPS_UNROLL
      for (int c = 0; c < kTileChannels; ++c) {
        MS_OPS_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          Ints sum = Dots::Total(dots[c][v]);
          if (Dots::kBias != 0) sum += sums->unbias[v];
          if constexpr (kExact) {
            partial[c][v] += sum;
          } else {
            Floats total = AddProduct(partial[c][v], ToFloats(sum), Splat(panel.scales[channel + c][group]));
            if (kHasOffset) total = AddProduct(total, sums->of_x[v], Splat(panel.shifts[channel + c][group]));
            partial[c][v] = total;
          }
        }
      }
      KeepInMemory(partial);
    }
    *later = fetch.address;

    const double* const worth = worth_ + strip * kStripRows;
    const bool is_first = panel.begin == runs_;
    for (int c = 0; c < kTileChannels; ++c) {
      MS_OPS_UNROLL
      for (int lane = 0; lane < kVectors * kLanes; lane += kLanes / 2) {
        typedef double Doubles __attribute__((vector_size(kVectorBytes)));
        typedef float HalfFloats __attribute__((vector_size(kVectorBytes / 2)));
        typedef int32_t HalfInts __attribute__((vector_size(kVectorBytes / 2)));
        using Half = std::conditional_t<kExact, HalfInts, HalfFloats>;
        Doubles total =
            __builtin_convertvector(LoadAs<Half>(reinterpret_cast<char*>(partial[c]) + 4 * lane), Doubles);
        if (!is_first) total += LoadAs<Doubles>(totals[c] + lane);
        if (finished == nullptr) {
          StoreAs(totals[c] + lane, total);
        } else {
          if (!kExact) total *= LoadAs<Doubles>(worth + lane);
          StoreAs(finished[c] + lane, __builtin_convertvector(total, HalfFloats));
        }
      }
    }
  }

  const Product& product_;
  const QuantMatmulProblem& p_;
  int64_t strips_, row_room_, run_count_ = 0, steps_ = 0;
  bool is_padded_;  // Whether a group ends within a step.
  double worth_[kMostRows];
  Scratch scratch_;
  Span* runs_;      // One more marks the end.
  Ints* terms_;     // [strip][step][vector]
  RunSums* sums_;   // [strip][run]
  Term* in_order_;  // [strip][4 rows], before they are transposed.
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
