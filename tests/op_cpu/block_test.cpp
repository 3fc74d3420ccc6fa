// The kernels whose results have bounds. The Python tests hold the fastest instruction set to the contract.
// Here all must agree that closely with the portable one, and each must give the same bits on any threads.
#include <algorithm>
#include <cmath>

#include "harness.h"

namespace ms_ops::testing {
namespace {

constexpr DType kFloat32 = DType::kFloat32, kInt8 = DType::kInt8;

// Returns new outputs.
using Run = std::function<Outputs(const cpu::KernelTable&, const cpu::Schedule&)>;

Tensor Ordinary(DType type, const Shape& shape, float reach = 2, float middle = 0) {
  std::vector<float> values(CountOf(shape));
  for (float& value : values) value = middle + Between(-1000, 1000) * reach / 1000;
  return Tensor::Of(type, shape, values);
}

// `share` is of the largest magnitude. Either side may then round the other way.
bool AreClose(const Tensor& got, const Tensor& wanted, float share) {
  const std::vector<float> ours = got.Values(), theirs = wanted.Values();
  const float step = got.type() == DType::kBFloat16 ? 0x1p-7f : got.type() == DType::kFloat16 ? 0x1p-10f : 0;
  float largest = 0;
  for (const float value : theirs) largest = std::max(largest, std::abs(value));
  return std::equal(ours.begin(), ours.end(), theirs.begin(), [&](float a, float b) {
    return std::abs(a - b) <=
           share * largest + step * std::max(std::abs(b), 0x1p-14f) + (got.type() == kInt8);
  });
}

void ExpectAgreement(const std::string& label, float share, const Run& run) {
  const std::vector<cpu::InstructionSet> sets = InstructionSets();
  const cpu::Schedule plain = {1, 1 << 17, false};
  const auto portable = std::find_if(sets.begin(), sets.end(), [](const cpu::InstructionSet& set) {
    return set.name == std::string("portable");
  });
  const Outputs wanted = run(*portable->kernels, plain);
  for (const cpu::InstructionSet& set : sets) {
    const Outputs got = run(*set.kernels, plain);
    const Outputs threaded = run(*set.kernels, {static_cast<int>(Between(2, 5)), 64, true});
    for (size_t i = 0; i < got.size(); ++i) {
      const std::string place = set.name + label + ", output " + std::to_string(i);
      CHECK(got[i].MarginsAreIntact() && threaded[i].MarginsAreIntact());
      if (!AreClose(got[i], wanted[i], share)) Fail(place);
      if (threaded[i].Values() != got[i].Values()) Fail(place + " on threads");
    }
  }
}

template <typename Call>
typename Call::Problem Described(const Call& call) {
  typename Call::Problem problem;
  const std::string error = Describe(call, &problem);
  if (!error.empty()) Fail(error);
  return problem;
}

Shape AnyRows() {
  const int64_t columns = std::max<int64_t>(1, AnyLength(OneIn(8) ? 70000 : 700));
  return {columns > 700 ? 2 : Between(0, 20), columns};
}

}  // namespace

TEST(NormsAgreeEverywhere) {
  for (int i = 0; i < 100; ++i) {
    const Shape shape = AnyRows();
    const Tensor x = Ordinary(AnyFloat(), shape), residual = Ordinary(x.type(), shape),
                 gamma = Ordinary(AnyFloat(), {shape[1]}, 1, 2),
                 beta = Ordinary(AnyFloat(), {shape[1]}, 0.1f),
                 factors = Ordinary(AnyFloat(), {shape[1]}, 1, 2);
    const bool has_residual = OneIn(2), has_beta = OneIn(2);
    const auto plain = Described(
        RmsNormCall{x.spec(), gamma.spec(), residual.spec(), beta.spec(), {has_residual, has_beta, 1e-6f}});
    const auto coded = Described(RmsNormQuantCall{x.spec(),
                                                  gamma.spec(),
                                                  residual.spec(),
                                                  beta.spec(),
                                                  factors.spec(),
                                                  {has_residual, has_beta, OneIn(2), 1e-6f}});
    ExpectAgreement(Label({&x}), 0x1p-17f, [&](const auto& kernels, const auto& schedule) {
      const Shape totals = has_residual ? shape : Shape{0};
      const Outputs out = {
          {x.type(), shape}, {x.type(), totals}, {kInt8, shape}, {kFloat32, {shape[0]}}, {x.type(), totals}};
      kernels.rms_norm(schedule, plain, x.data(), gamma.data(), residual.data(), beta.data(), out[0].data(),
                       out[1].data());
      kernels.rms_norm_quant(schedule, coded, x.data(), gamma.data(), residual.data(), beta.data(),
                             factors.data(), out[2].data(), out[3].floats(), out[4].data());
      return out;
    });
  }
}

TEST(SwiglusAgreeEverywhere) {
  for (int i = 0; i < 100; ++i) {
    const Shape shape = AnyRows();
    const bool has_group = OneIn(3);
    const Tensor x = Ordinary(AnyFloat(), {shape[0], 2 * shape[1]}, Pick({3.0f, 100.0f}));
    const Tensor factors = Ordinary(AnyFloat(), has_group ? Shape{2, shape[1]} : Shape{shape[1]}, 1, 2);
    Tensor ends(DType::kInt32, {2});
    ends.SetBits(0, Between(0, shape[0]));
    ends.SetBits(1, shape[0]);
    const float limit = Pick({2.0f, INFINITY});
    const auto plain = Described(SwigluCall{x.spec(), {limit}});
    const auto coded = Described(
        SwigluQuantCall{x.spec(), factors.spec(), ends.spec(), {has_group || OneIn(2), has_group, limit}});
    ExpectAgreement(Label({&x}), 0x1p-17f, [&](const auto& kernels, const auto& schedule) {
      const Outputs out = {{x.type(), shape}, {kInt8, shape}, {kFloat32, {shape[0]}}};
      kernels.swiglu(schedule, plain, x.data(), out[0].data());
      kernels.swiglu_quant(schedule, coded, x.data(), factors.data(), ends.data(), out[1].data(),
                           out[2].floats());
      return out;
    });
  }
}

TEST(HcPreAgreesEverywhere) {
  for (int i = 0; i < 60; ++i) {
    const int64_t n = Pick({1, 2, 3, 4, 4, 7, 16}), tokens = Between(0, 20), gates = n * (n + 2);
    const int64_t columns = std::max<int64_t>(1, AnyLength(n > 4 ? 70 : 1100));
    const Tensor residual = Ordinary(AnyFloat(), {tokens, n, columns}),
                 weight = Ordinary(kFloat32, {gates, n * columns}, 1 / std::sqrt(n * columns)),
                 gain = Ordinary(kFloat32, {3}), bias = Ordinary(kFloat32, {gates});
    const auto p = Described(
        HcPreCall{residual.spec(), weight.spec(), gain.spec(), bias.spec(), {Between(1, 20), 1e-6f, 1e-6f}});
    ExpectAgreement(Label({&residual}), 1e-4f, [&](const auto& kernels, const auto& schedule) {
      const Outputs out = {
          {residual.type(), {tokens, columns}}, {kFloat32, {tokens, n}}, {kFloat32, {tokens, n, n}}};
      kernels.hc_pre(schedule, p, residual.data(), weight.floats(), gain.floats(), bias.floats(),
                     out[0].data(), out[1].floats(), out[2].floats());
      return out;
    });
  }
}

TEST(CacheAttentionAgreesEverywhere) {
  for (int i = 0; i < 60; ++i) {
    const bool is_int4 = OneIn(2);
    const int64_t batch = Between(1, 2), heads = Between(1, 2), tokens = Pick({1, 1, 3, 10});
    const int64_t groups = Pick({1, 1, 3}), size = groups * Pick({2, 6, 16, 32, 64, 80});
    const int64_t length = tokens + (OneIn(8) ? 1100 : AnyLength(140));
    const Shape written = {batch, heads, tokens, size}, places = {batch, heads, length, groups};
    const Shape asked = {batch, heads * Pick({1, 2, 3, 4}), tokens, size};
    const Shape stored = {batch, heads, length, is_int4 ? size / 2 : size};
    const Tensor query = Ordinary(AnyFloat(), asked), key = Ordinary(AnyFloat(), written),
                 value = Ordinary(AnyFloat(), written), rotary = Ordinary(kFloat32, {length, 2, size}, 0.7f),
                 codes = Ordinary(kInt8, stored, 127), offsets = Ordinary(kFloat32, places),
                 scales = Ordinary(kFloat32, places, 0.005f, is_int4 ? 0.2f : 0.01f);
    Tensor positions(DType::kInt32, {batch, tokens});
    for (int64_t at = 0; at < batch * tokens; ++at) {
      positions.SetBits(at, at % tokens + (at < tokens ? length - tokens : (length - tokens) / 3));
    }
    const auto p = Described(CacheAttentionCall{query.spec(),
                                                key.spec(),
                                                value.spec(),
                                                positions.spec(),
                                                codes.spec(),
                                                scales.spec(),
                                                offsets.spec(),
                                                codes.spec(),
                                                scales.spec(),
                                                offsets.spec(),
                                                rotary.spec(),
                                                {true, true, OneIn(2), is_int4, false, 0}});
    ExpectAgreement(Label({&query, &codes}), 1e-3f, [&](const auto& kernels, const auto& schedule) {
      Outputs out = {{query.type(), asked}};
      for (const Tensor* part : {&codes, &scales, &offsets, &codes, &scales, &offsets}) {
        out.push_back(Tensor::Of(part->type(), part->spec().shape, part->Values()));
      }
      kernels.cache_attention(schedule, p, query.data(), key.data(), value.data(), positions.data(),
                              out[1].data(), out[2].floats(), out[3].floats(), out[4].data(), out[5].floats(),
                              out[6].floats(), rotary.floats(), out[0].data());
      return out;
    });
  }
}

}  // namespace ms_ops::testing
