#include "harness.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>

namespace ms_ops::testing {
namespace {

constexpr uint8_t kUnwritten = 0xA5;
constexpr int64_t kMargin = 256;

float AnyExtreme() {
  return Pick({1.0f, -1.0f}) * Pick({0.0f, 1e-45f, 1e-39f, 6e-8f, 65504.0f, 1e26f, 3.3e38f, INFINITY, NAN});
}

// The first element that differs, or else the count.
int64_t FirstDifference(const Tensor& got, const Tensor& expected) {
  if (std::memcmp(got.data(), expected.data(), got.count() * BitsOf(got.type()) / 8) == 0) return got.count();
  for (int64_t i = 0; i < got.count(); ++i) {
    if (got.Bits(i) == expected.Bits(i)) continue;
    const float a = Decode(got.type(), got.Bits(i)), b = Decode(got.type(), expected.Bits(i));
    if (a != b && !(std::isnan(a) && std::isnan(b))) return i;
  }
  return got.count();
}

void ExpectEqual(const std::string& label, const Tensor& got, const Tensor& expected) {
  if (!got.MarginsAreIntact()) Fail(label + ": wrote outside its buffer");
  const int64_t i = FirstDifference(got, expected);
  if (i == got.count()) return;
  char difference[96];
  std::snprintf(difference, sizeof difference, ": element %ld is %.9g, not %.9g", static_cast<long>(i),
                Decode(got.type(), got.Bits(i)), Decode(got.type(), expected.Bits(i)));
  Fail(label + difference);
}

Outputs OutputsLike(const Outputs& expected) {
  Outputs outputs;
  for (const Tensor& tensor : expected) outputs.emplace_back(tensor.type(), Shape{tensor.count()});
  return outputs;
}

[[maybe_unused]] const bool sets_are_announced = [] {
  for (const cpu::InstructionSet& set : InstructionSets()) std::printf("instruction set %s\n", set.name);
  return true;
}();

}  // namespace

int64_t AnyLength(int64_t most) {
  if (OneIn(40)) return 0;
  for (;;) {
    const int64_t length = Pick({(int64_t{1} << Between(1, 15)) + Between(-2, 2), 32 * Between(1, 9),
                                 Between(1, 9), Between(1, 600), Between(1, std::max<int64_t>(most, 1))});
    if (length >= 1 && length <= std::max<int64_t>(most, 1)) return length;
  }
}

Tensor::Tensor(DType type, Shape shape)
    : type_(type), shape_(std::move(shape)), count_(CountOf(shape_)), bytes_(count_ * BitsOf(type) / 8) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  room_ = (bytes_ + 2 * kMargin) / page * page + page;
  void* const mapping = mmap(nullptr, room_ + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mapping != MAP_FAILED);
  pages_.reset(static_cast<uint8_t*>(mapping) + page,
               [=, room = room_](uint8_t*) { munmap(mapping, room + 2 * page); });
  CHECK(mprotect(pages_.get(), room_, PROT_READ | PROT_WRITE) == 0);
  std::memset(pages_.get(), kUnwritten, room_);
  data_ = pages_.get() + Pick({int64_t{0}, int64_t{16}, Between(1, kMargin), room_ - bytes_, room_ - bytes_});
}

Tensor Tensor::Of(DType type, const Shape& shape, const std::vector<float>& values) {
  Tensor tensor(type, shape);
  CHECK(tensor.count() == static_cast<int64_t>(values.size()));
  for (int64_t i = 0; i < tensor.count(); ++i) tensor.SetBits(i, Encode(type, values[i]));
  return tensor;
}

Tensor Tensor::Random(DType type, const Shape& shape) {
  enum Kind { kOrdinary, kOneSign, kConstant, kTies, kTiny, kSomeExtremes, kAnyBits };
  Tensor tensor(type, shape);
  const Kind kind = !IsFloat(type) ? kAnyBits : OneIn(2) ? kOrdinary : Kind(Between(kOrdinary, kAnyBits));
  const float constant = Pick({0.0f, 3.5f, -7e11f, 1e26f}), sign = Pick({1.0f, -1.0f});
  const int rarity = Pick({3, 100, 5000});
  for (int64_t i = 0; i < tensor.count(); ++i) {
    float value = Between(-(1 << 24), 1 << 24) * 0x1p-22f;
    if (kind == kOneSign) value = sign * (value + 5);
    if (kind == kConstant) value = constant;
    if (kind == kTies) value = Between(-254, 254) / 2.0f;
    if (kind == kTiny) value *= type == DType::kFloat16 ? 1e-5f : 1e-39f;
    if (kind == kSomeExtremes && OneIn(rarity)) value = AnyExtreme();
    const int bits = type == DType::kBool ? 1 : BitsOf(type);
    tensor.SetBits(i, kind == kAnyBits ? Between(0, (int64_t{1} << bits) - 1) : Encode(type, value));
  }
  return tensor;
}

TensorSpec Tensor::spec() const {
  if (type_ != DType::kInt4) return {type_, shape_};
  return {DType::kInt8, WithTail(shape_, 1, {shape_.back() / 2})};
}

uint32_t Tensor::Bits(int64_t index) const {
  if (type_ == DType::kInt4) return data_[index / 2] >> index % 2 * 4 & 0xF;
  uint32_t bits = 0;
  for (int size = BitsOf(type_) / 8, byte = size - 1; byte >= 0; --byte)
    bits = bits << 8 | data_[index * size + byte];
  return bits;
}

void Tensor::SetBits(int64_t index, uint32_t bits) {
  if (type_ == DType::kInt4)
    data_[index / 2] = (data_[index / 2] & 0xF0 >> index % 2 * 4) | bits << index % 2 * 4;
  for (int size = BitsOf(type_) / 8, byte = 0; byte < size; ++byte)
    data_[index * size + byte] = uint64_t{bits} >> 8 * byte;
}

std::vector<float> Tensor::Values() const {
  std::vector<float> values(count_);
  for (int64_t i = 0; i < count_; ++i) values[i] = Decode(type_, Bits(i));
  return values;
}

bool Tensor::MarginsAreIntact() const {
  const auto is_unwritten = [](uint8_t byte) { return byte == kUnwritten; };
  const int64_t before = std::min(kMargin, data_ - pages_.get());
  const int64_t after = std::min(kMargin, pages_.get() + room_ - (data_ + bytes_));
  return std::all_of(data_ - before, data_, is_unwritten) &&
         std::all_of(data_ + bytes_, data_ + bytes_ + after, is_unwritten);
}

std::vector<cpu::InstructionSet> InstructionSets() {
  std::vector<cpu::InstructionSet> sets = cpu::SupportedInstructionSets();
#ifdef MS_OPS_EMULATE_AVX512
  sets.push_back({"emulated-avx512", &cpu::avx512_kernels});
  sets.push_back({"emulated-avx512_vnni", cpu::WithMatmul(cpu::avx2_kernels, cpu::avx512_vnni_matmul)});
  sets.push_back({"emulated-avx2_vnni", cpu::WithMatmul(cpu::avx2_kernels, cpu::avx2_vnni_matmul)});
#endif
  return sets;
}

bool GivesOnOneSet(const Outputs& expected, const Launch& launch) {
  const Outputs got = OutputsLike(expected);
  launch(*InstructionSets().front().kernels, {1, 1 << 17, false}, got);
  return std::equal(got.begin(), got.end(), expected.begin(), [](const Tensor& one, const Tensor& wanted) {
    return FirstDifference(one, wanted) == one.count();
  });
}

void ExpectEverywhere(const std::string& label, const Outputs& expected, const Launch& launch) {
  for (const cpu::InstructionSet& set : InstructionSets()) {
    for (const cpu::Schedule& schedule :
         {cpu::Schedule{1, 1 << 17, false},
          cpu::Schedule{static_cast<int>(Between(2, 5)), Pick({1, 500, 20000}), true}}) {
      const Outputs got = OutputsLike(expected);
      launch(*set.kernels, schedule, got);
      for (size_t i = 0; i < got.size(); ++i) {
        ExpectEqual(label + ", " + set.name + ", " + std::to_string(schedule.threads) + " threads, output " +
                        std::to_string(i),
                    got[i], expected[i]);
      }
    }
  }
}

std::string Label(std::initializer_list<const Tensor*> tensors) {
  std::string label;
  for (const Tensor* tensor : tensors) label += NameOf(tensor->type()) + ToString(tensor->spec().shape) + " ";
  return label;
}

}  // namespace ms_ops::testing
