#include "runner.h"

#include <cstdio>
#include <random>
#include <stdexcept>
#include <vector>

namespace ms_ops::testing {
namespace {

std::mt19937_64 generator;

std::vector<std::pair<std::string, void (*)()>>& Tests() {
  static std::vector<std::pair<std::string, void (*)()>> tests;
  return tests;
}

}  // namespace

bool List(const char* name, void (*test)()) { return Tests().emplace_back(name, test).second != nullptr; }

void Fail(const std::string& reason) { throw std::runtime_error(reason); }

int64_t Between(int64_t least, int64_t most) { return least + generator() % (most - least + 1); }

}  // namespace ms_ops::testing

// Runs the tests whose names hold the first argument. The second is a seed.
int main(int argc, char** argv) {
  using namespace ms_ops::testing;
  int ran = 0, failed = 0;
  for (const auto& [name, test] : Tests()) {
    if (argc > 1 && name.find(argv[1]) == std::string::npos) continue;
    generator.seed(argc > 2 ? std::stoull(argv[2]) : 0);
    ++ran;
    try {
      test();
      std::printf("passed %s\n", name.c_str());
    } catch (const std::exception& error) {
      std::printf("FAILED %s: %s\n", name.c_str(), error.what());
      ++failed;
    }
    std::fflush(stdout);
  }
  return ran == 0 || failed > 0;
}
