// Debian builds gRPC and Abseil without ThreadSanitizer, which therefore cannot see how they hand work from one thread
// to another. These stand in front of their locks and queues, and tell it.
#include <absl/synchronization/mutex.h>
#include <dlfcn.h>
#include <grpc/grpc.h>

extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the sanitizer's own names
void __tsan_acquire(void* address);
void __tsan_release(void* address);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
}

namespace {

// The library's own version of the function that calls this.
template <class Function>
[[gnu::noinline]] Function* original() {
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, caller.dli_sname));
}

grpc_event acquired(grpc_event event) {
  if (event.type == GRPC_OP_COMPLETE) __tsan_acquire(event.tag);
  return event;
}

}  // namespace

void absl::Mutex::Lock() {
  static auto* const lock = original<void(Mutex*)>();
  lock(this);
  __tsan_acquire(this);
}

void absl::Mutex::Unlock() {
  static auto* const unlock = original<void(Mutex*)>();
  __tsan_release(this);
  unlock(this);
}

bool absl::CondVar::WaitCommon(Mutex* mutex, synchronization_internal::KernelTimeout t) {
  static auto* const wait = original<bool(CondVar*, Mutex*, synchronization_internal::KernelTimeout)>();
  __tsan_release(mutex);
  const bool timed_out = wait(this, mutex, t);
  __tsan_acquire(mutex);
  return timed_out;
}

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag, void* reserved) {
  static auto* const start = original<decltype(grpc_call_start_batch)>();
  __tsan_release(tag);
  return start(call, ops, nops, tag, reserved);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq, gpr_timespec deadline, void* reserved) {
  static auto* const next = original<decltype(grpc_completion_queue_next)>();
  return acquired(next(cq, deadline, reserved));
}

grpc_event grpc_completion_queue_pluck(grpc_completion_queue* cq, void* tag, gpr_timespec deadline, void* reserved) {
  static auto* const pluck = original<decltype(grpc_completion_queue_pluck)>();
  return acquired(pluck(cq, tag, deadline, reserved));
}
