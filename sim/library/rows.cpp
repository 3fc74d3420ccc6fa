// The high-level calls that work along rows or columns. Each result is computed in double and rounded once.
#include <cmath>

#include "core/numeric.h"
#include "step.h"

namespace sim::runtime {
namespace {

using namespace types;

struct Reduction {
  std::string_view name;
  PerChip types;
  double (*combine)(double, double);
  bool averages = false;
};

double Add(double a, double b) { return a + b; }
double Larger(double a, double b) { return std::isnan(a) || a >= b ? a : b; }
double Smaller(double a, double b) { return std::isnan(a) || a <= b ? a : b; }

// 950's reductions of 64-bit integers are left out.
constexpr PerChip kOrdered{0, kFloats, kMovable | kInts8 | kBf16}, kTruths{0, kU8 | kF32, kU8 | kF32};
constexpr Reduction kReductions[] = {
    {"Sum", Everywhere(kFloats), Add},
    {"Mean", Everywhere(kFloats), Add, true},
    {"ReduceSum", {0, kF32, kF32 | kInts32}, Add},
    {"ReduceMean", {0, kF32, kF32}, Add, true},
    {"ReduceProd", {0, kF32, kF32}, [](double a, double b) { return a * b; }},
    {"ReduceMax", kOrdered, Larger},
    {"ReduceMin", kOrdered, Smaller},
    {"ReduceAny", kTruths, Larger},
    {"ReduceAll", kTruths, Smaller},
};

// The rows or the columns of a matrix.
struct Lines {
  Lines(Rows rows, bool along_rows)
      : count(along_rows ? rows.rows : rows.length),
        length(along_rows ? rows.length : rows.rows),
        line_step(along_rows ? rows.pitch : 1),
        step(along_rows ? 1 : rows.pitch) {}

  size_t At(size_t line, size_t index) const { return line * line_step + index * step; }

  const uint32_t count, length, line_step, step;
};

// A value, and why it is undefined if it is.
struct Running {
  double value;
  Cause cause = kDefined;

  void Take(const Elements& source, size_t index, double (*combine)(double, double)) {
    value = combine(value, source.Number(index));
    if (!cause) cause = source.CauseOf(index);
  }
};

Running Fold(const Elements& source, const Lines& lines, size_t line, double (*combine)(double, double)) {
  Running total{source.Number(lines.At(line, 0)), source.CauseOf(lines.At(line, 0))};
  for (size_t i = 1; i < lines.length; ++i) total.Take(source, lines.At(line, i), combine);
  return total;
}

// Returns null if there is nothing to execute.
const Elements* ReadRows(LibraryStep& step, const LibraryCall& call, Rows rows) {
  RequireRange(rule::kArgument, "the number of rows", rows.rows, 1, UINT32_MAX);
  RequireRange(rule::kArgument, "the length of a row", rows.length, 1, rows.pitch);
  const uint64_t count = uint64_t{rows.rows - 1} * rows.pitch + rows.length;
  return step.Issue(call, count) ? &step.Read(call.src, count, "src") : nullptr;
}

}  // namespace

void ReduceAxis(const LibraryCall& call, Rows rows, bool along_rows) {
  const Reduction& reduction = *std::find_if(std::begin(kReductions), std::end(kReductions),
                                             [&](const Reduction& one) { return one.name == call.name; });
  LibraryStep step(call, reduction.types);
  if (step.core.chip.arch != Arch::k950) RequireWholeBlocks("a padded row", rows.pitch, call.src.type);
  const Elements* source = ReadRows(step, call, rows);
  if (!source) return;
  const Lines lines(rows, along_rows);
  Result& result = step.Writes(call.dst, lines.count, "dst");
  ReductionVerdict verdict;
  for (size_t line = 0; line < lines.count; ++line) {
    const Running total = Fold(*source, lines, line, reduction.combine);
    result.SetNumber(line, reduction.averages ? total.value / lines.length : total.value, total.cause);
    verdict.Count(total.cause);
  }
  verdict.Give(step.core.causes);
  // Short rows need no temporary buffer, and a kernel may then pass any tensor for it.
  if (rows.length * source->width > kRepeatBytes) step.UseScratch(call.scratch, result.bytes.size());
  step.Finish();
}

void CumulativeSum(const LibraryCall& call, Operand last_row, Rows rows, bool along_rows) {
  LibraryStep step(call, Everywhere(kFloats));
  RequireWholeBlocks("inner", rows.pitch, call.src.type);
  const Elements* source = ReadRows(step, call, rows);
  if (!source) return;
  const Lines lines(rows, along_rows);
  Result& result = step.Writes(call.dst, source->size(), "dst");
  for (size_t line = 0; line < lines.count; ++line) {
    Running total{0};
    for (size_t i = 0; i < lines.length; ++i) {
      total.Take(*source, lines.At(line, i), Add);
      result.SetNumber(lines.At(line, i), total.value, total.cause);
    }
  }
  if (last_row.type != Type::kNone) {
    Result& row = step.Writes(last_row, rows.length, "lastRowTensor");
    for (size_t i = 0; i < rows.length; ++i) row.Move(i, result, result.size() - rows.length + i);
  }
  if (along_rows) step.UseScratch(call.scratch, source->bytes.size());
  step.Finish(InPlace::kYes);
}

void SoftMax(const LibraryCall& call, Operand sums, Operand maxima, Rows rows, bool takes_log) {
  LibraryStep step(call, Everywhere(kFloats));
  RequireWholeBlocks("srcK", rows.pitch, call.src.type);
  const Elements* source = ReadRows(step, call, rows);
  if (!source) return;
  const Lines lines(rows, true);
  Result& result = step.Writes(call.dst, source->size(), "dst");
  // Each row's sum and maximum fill a block.
  const uint32_t copies = sums.type == Type::kNone ? 0 : 8 * kBlockBytes / BitsOf(sums.type);
  Result* row_sums = copies ? &step.Writes(sums, rows.rows * copies, "sumTensor") : nullptr;
  Result* row_maxima = copies ? &step.Writes(maxima, rows.rows * copies, "maxTensor") : nullptr;
  for (size_t row = 0; row < rows.rows; ++row) {
    const Running largest = Fold(*source, lines, row, Larger);
    const auto weight = [&](size_t i) { return std::exp(source->Number(lines.At(row, i)) - largest.value); };
    double sum = 0;
    for (size_t i = 0; i < rows.length; ++i) sum += weight(i);
    for (size_t i = 0; i < rows.length; ++i) {
      // CANN's LogSoftMax is to base 10.
      result.SetNumber(lines.At(row, i), takes_log ? std::log10(weight(i) / sum) : weight(i) / sum,
                       largest.cause);
    }
    for (size_t i = row * copies; i < (row + 1) * copies; ++i) {
      row_sums->SetNumber(i, sum, largest.cause);
      row_maxima->SetNumber(i, largest.value, largest.cause);
    }
  }
  step.UseScratch(call.scratch, source->bytes.size());
  step.Finish(takes_log ? InPlace::kNo : InPlace::kYes);
}

void Normalize(const LibraryCall& call, const Norm& norm, Rows rows) {
  LibraryStep step(call, {kFloats, kFloats, kFloats | kBf16});
  RequireWholeBlocks("rLengthWithPadding", rows.pitch, call.src.type);
  const Elements* source = ReadRows(step, call, rows);
  if (!source) return;
  const auto input = [&](Operand tensor, uint32_t count, const char* name, bool is_read = true) {
    return is_read && tensor.type != Type::kNone ? &step.Read(tensor, count, name) : nullptr;
  };
  const auto output = [&](Operand tensor, const char* name, bool is_written = true) {
    return is_written && tensor.type != Type::kNone ? &step.Writes(tensor, rows.rows, name) : nullptr;
  };
  const Elements *gamma = input(norm.gamma, rows.length, "gamma"),
                 *beta = input(norm.beta, rows.length, "beta");
  const Elements* given_means = input(norm.mean, rows.rows, "inputMean", norm.reads_moments);
  const Elements* given_variances = input(norm.variance, rows.rows, "inputVariance", norm.reads_moments);
  Result *means = output(norm.mean, "outputMean", !norm.reads_moments),
         *rstds = output(norm.rstd, "outputRstd");
  Result* variances = output(norm.variance, "outputRstd", !norm.reads_moments);
  Result& result = step.Writes(call.dst, source->size(), "output");
  const Lines lines(rows, true);
  for (size_t row = 0; row < rows.rows; ++row) {
    Running mean{0}, variance{0};
    if (norm.reads_moments) {
      mean.Take(*given_means, row, Add);
      variance.Take(*given_variances, row, Add);
    } else {
      mean = Fold(*source, lines, row, Add);
      mean.value /= rows.length;
      variance.cause = mean.cause;
      for (size_t i = 0; i < rows.length; ++i)
        variance.value += std::pow(source->Number(lines.At(row, i)) - mean.value, 2) / rows.length;
    }
    const double rstd = 1 / std::sqrt(variance.value + norm.epsilon);
    if (means) means->SetNumber(row, mean.value, mean.cause);
    if (variances) variances->SetNumber(row, variance.value, variance.cause);
    if (rstds) rstds->SetNumber(row, rstd, variance.cause);
    for (size_t i = 0; i < rows.length; ++i) {
      Running y{-mean.value, mean.cause ? mean.cause : variance.cause};
      y.Take(*source, lines.At(row, i), Add);
      y.value *= rstd;
      if (gamma) y.Take(*gamma, i, [](double a, double b) { return a * b; });
      if (beta) y.Take(*beta, i, Add);
      result.SetNumber(lines.At(row, i), y.value, y.cause);
    }
  }
  step.UseScratch(call.scratch, source->bytes.size());
  step.Finish();
}

// Here each step is rounded to half, as the reference describes.
void Quantize(const LibraryCall& call, float scale, float offset, uint32_t count) {
  LibraryStep step(call, Everywhere(kFloats));
  RequireWholeBlocks("calCount", count, call.dst.type);
  const Elements* source = ReadRows(step, call, {1, count, count});
  if (!source) return;
  const auto to_half = [&](double value) {
    return DecodeFloat(
        Type::kHalf, EncodeFloat(Type::kHalf, value, Round::kNearestEven, step.core.Saturates(Type::kHalf)));
  };
  Result& result = step.Writes(call.dst, count, "dstTensor");
  for (size_t i = 0; i < count; ++i) {
    const double scaled = to_half(to_half(source->Number(i)) * to_half(scale));
    result.SetNumber(i, to_half(scaled + to_half(offset)), source->CauseOf(i));
  }
  step.UseScratch(call.scratch, count);
  step.Finish(InPlace::kYes);
}

}  // namespace sim::runtime
