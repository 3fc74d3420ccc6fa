// CANN's aclrt calls on host memory. Work is done at once, so every stream and event is always complete.
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

namespace {

constexpr size_t kDeviceBytes = size_t{4} << 30;  // Only reserved: pages are mapped when they are touched.

int NewHandle(void** handle) {
  *handle = new char;
  return 0;
}

int Reserve(void** address, size_t bytes) {
  *address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return *address == MAP_FAILED;
}

template <typename T>
int Answer(T* place, T value) {
  *place = value;
  return 0;
}

char context;

}  // namespace

extern "C" {

const char* aclrtGetSocName() { return std::getenv("STANDIN_SOC"); }
int aclrtGetDeviceCount(uint32_t* count) { return Answer(count, 1u); }
int aclrtGetDevice(int* device) { return Answer(device, 0); }
int aclrtGetRunMode(int* mode) { return Answer(mode, 1); }  // ACL_HOST
int aclrtGetMemInfo(int, size_t* free, size_t* total) { return Answer(free, *total = kDeviceBytes); }

int aclrtCreateContext(void** handle, int) { return Answer<void*>(handle, &context); }
int aclrtGetCurrentContext(void** handle) { return Answer<void*>(handle, &context); }
int aclrtCreateStream(void** handle) { return NewHandle(handle); }
int aclrtCreateStreamWithConfig(void** handle, uint32_t, uint32_t) { return NewHandle(handle); }
int aclrtCreateEventWithFlag(void** handle, uint32_t) { return NewHandle(handle); }
int aclrtCreateEventExWithFlag(void** handle, uint32_t) { return NewHandle(handle); }
int aclrtStreamQuery(void*, int* status) { return Answer(status, 0); }  // ACL_STREAM_STATUS_COMPLETE
int aclrtQueryEventStatus(void*, int* status) {
  return Answer(status, 1);
}  // ACL_EVENT_RECORDED_STATUS_COMPLETE

int aclrtLaunchCallback(void (*callback)(void*), void* argument, int, void*) {
  callback(argument);
  return 0;
}

int aclrtMalloc(void** address, size_t bytes, int) { return Reserve(address, bytes); }
int aclrtMallocAlign32(void** address, size_t bytes, int) { return Reserve(address, bytes); }
int aclrtMallocHost(void** address, size_t bytes) { return Reserve(address, bytes); }

int aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, int) {
  return bytes > room || !std::memmove(to, from, bytes);
}
int aclrtMemcpyAsync(void* to, size_t room, const void* from, size_t bytes, int kind, void*) {
  return aclrtMemcpy(to, room, from, bytes, kind);
}
int aclrtMemset(void* to, size_t room, int value, size_t bytes) {
  return bytes > room || !std::memset(to, value, bytes);
}
int aclrtMemsetAsync(void* to, size_t room, int value, size_t bytes, void*) {
  return aclrtMemset(to, room, value, bytes);
}

}  // extern "C"

// The plugin's static initialisers put GE's error texts into this.
namespace ge {

struct StatusFactory {
  static StatusFactory* Instance();
  std::map<uint32_t, std::string> descriptions;
};

StatusFactory* StatusFactory::Instance() {
  static auto* const factory = new StatusFactory;
  return factory;
}

}  // namespace ge
