#include "loader.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>

#include "error.h"

namespace sim::host {
namespace {

using Words = std::vector<std::string>;

std::mutex mutex;
Words build_command;
std::map<Words, std::string> libraries;  // By the arguments that built them.

std::string ReadAll(int file) {
  std::string text;
  char chunk[4096];
  for (ssize_t count; (count = read(file, chunk, sizeof(chunk))) != 0;) {
    if (count < 0 && errno != EINTR) break;
    if (count > 0) text.append(chunk, count);
  }
  return text;
}

// What the command prints. posix_spawn, unlike fork, is safe among MindSpore's threads.
std::string Capture(Words command) {
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return std::string("cannot open a pipe: ") + std::strerror(errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child;
  const int failure = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  const std::string output =
      failure ? "cannot run " + command[0] + ": " + std::strerror(failure) : ReadAll(ends[0]);
  close(ends[0]);
  while (!failure && waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  return output;
}

std::string Build(const std::string& op_type, const Words& arguments) {
  const std::lock_guard lock(mutex);
  if (const auto known = libraries.find(arguments); known != libraries.end()) return known->second;
  if (build_command.empty())
    throw BadCall("the simulator was loaded without ms_ops.sim, so it cannot compile");
  Words command = build_command;
  command.insert(command.end(), arguments.begin(), arguments.end());
  // The output tells success, not the exit status, which a program that ignores SIGCHLD never sees.
  const std::string output = Capture(command);
  const std::string built = "built ";
  if (output.compare(0, built.size(), built) != 0) {
    throw BrokenRule(op_type, "compile", output.empty() ? "the build ended without a result" : output);
  }
  return libraries[arguments] = output.substr(built.size());
}

void* Lookup(const std::string& op_type, const std::string& library, const std::string& symbol) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = handle ? dlsym(handle, symbol.c_str()) : nullptr;
  if (!address) throw BrokenRule(op_type, "compile", std::string("cannot load ") + dlerror());
  return address;
}

}  // namespace

void SetBuildCommand(Words command) {
  const std::lock_guard lock(mutex);
  build_command = std::move(command);
}

const ops::OpDef& LoadOpDef(const std::string& project, const std::string& op_type) {
  void* define = Lookup(op_type, Build(op_type, {"host", project, op_type}), "MsOpsSimOpDef" + op_type);
  return *reinterpret_cast<const ops::OpDef* (*)()>(define)();
}

Sides LoadOperatorKernel(const std::string& project, const std::string& op_type, const Words& macros) {
  Words arguments = {"kernel", project, op_type};
  arguments.insert(arguments.end(), macros.begin(), macros.end());
  return LoadKernel(op_type, Build(op_type, arguments));
}

Sides LoadKernel(const std::string& name, const std::string& library) {
  const auto* vector = static_cast<const Kernel*>(Lookup(name, library, "sim_kernel"));
  const auto* cube =
      static_cast<const Kernel*>(dlsym(dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL), "sim_cube_kernel"));
  return {*vector, cube ? *cube : Kernel{}};
}

}  // namespace sim::host
