// Turns a kernel's wild pointer or division by zero into a report, so that the process lives on.
#pragma once

#include <cinttypes>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <iterator>

#include "device.h"

namespace sim::faults {

constexpr int kSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
inline struct sigaction former_actions[std::size(kSignals)];

inline thread_local sigjmp_buf* escape = nullptr;
inline volatile uintptr_t fault_address;

inline void RestoreHandlers() {
  for (size_t i = 0; i < std::size(kSignals); ++i) sigaction(kSignals[i], &former_actions[i], nullptr);
}

inline void OnFault(int signal, siginfo_t* info, void*) {
  if (escape) {
    fault_address = reinterpret_cast<uintptr_t>(info->si_addr);
    siglongjmp(*escape, signal);
  }
  RestoreHandlers();
  raise(signal);
}

[[noreturn]] inline void ReportFault(int signal) {
  const uintptr_t address = fault_address;
  if (signal != SIGSEGV && signal != SIGBUS) {
    Fail(rule::kCrash, "after this call the kernel raised a signal: %s", strsignal(signal));
  }
  const GlobalBuffer* buffer = Device::running->memory.Near(address);
  if (!buffer) Fail(rule::kCrash, "after this call the kernel followed a pointer to 0x%" PRIxPTR, address);
  const uint64_t offset = address - reinterpret_cast<uintptr_t>(buffer->data());
  Fail(offset < buffer->size() ? rule::kInputWritten : rule::kGmBounds,
       "after this call the kernel used a pointer to %s", buffer->Describe(offset).c_str());
}

// Holds the process's fault handlers while a launch runs. A fault outside a kernel goes to the former ones.
struct Handlers {
  Handlers() {
    struct sigaction action{};
    action.sa_sigaction = OnFault;
    action.sa_flags = SA_SIGINFO;
    for (size_t i = 0; i < std::size(kSignals); ++i) sigaction(kSignals[i], &action, &former_actions[i]);
  }
  Handlers(const Handlers&) = delete;
  ~Handlers() { RestoreHandlers(); }
};

inline void RunCatching(const Kernel& kernel, uint8_t* const* arguments) {
  struct Disarm {
    ~Disarm() { escape = nullptr; }
  } disarm;
  sigjmp_buf here;
  if (const int signal = sigsetjmp(here, 1)) ReportFault(signal);
  escape = &here;
  kernel.run(arguments);
}

}  // namespace sim::faults
