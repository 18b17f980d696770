#ifndef BLOCKCRS_CONTEXT_CONTEXT_H_
#define BLOCKCRS_CONTEXT_CONTEXT_H_

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "blockcrs/context/memory_resource.h"
#include "blockcrs/context/stream.h"

namespace blockcrs {
namespace internal {
class Staging;
}  // namespace internal

struct ContextOptions {
  // By default, the calling thread's current device.
  std::optional<int> device;

  // A stream of that device to borrow, which must outlive the context and
  // everything made from it; null is CUDA's default stream. By default the
  // context makes a blocking stream of its own or, in a program compiled with
  // --default-stream per-thread, takes the calling thread's.
  std::optional<cudaStream_t> stream;

  // Supplies results, plans and scratch; on a CPU context, from host memory.
  // By default MakeDeviceResource(device, use_memory_pool), or a HostResource.
  std::shared_ptr<MemoryResource> device_resource;

  // Supplies the staging for host values. By default a PinnedResource.
  std::shared_ptr<MemoryResource> pinned_resource;

  // False allocates with cudaMalloc, as on a device that has no pools.
  bool use_memory_pool = true;

  // Waits for each kernel, so that a fault is blamed on the one that caused
  // it. For debugging.
  bool synchronize_launches = false;

  // The most host threads that one call uses, its own included. 0: the number
  // in OMP_NUM_THREADS, or else the CPUs that affinity and cgroups allow.
  int num_threads = 0;
};

// Where work runs and memory comes from: a GPU and a stream, or CPU threads.
// A shared handle: copies are the same context, which lives until the last
// copy, buffer or matrix goes. A CPU context makes no CUDA call
// unless it is given an array in device memory.
class Context {
 public:
  // Throws where there is no usable GPU, and says why.
  static Context Cuda(const ContextOptions& options = {});
  // Reads only `device_resource` and `num_threads`.
  static Context Cpu(const ContextOptions& options = {});
  // Cuda(options) wherever CUDA finds a GPU, and so throws as that does. Else a
  // CPU context that takes only `num_threads`; its description says why.
  static Context Best(const ContextOptions& options = {});

  // There is no move, so that a handle is never empty.
  Context(const Context&) = default;
  Context& operator=(const Context&) = default;
  ~Context() = default;

  bool is_cuda() const { return device() >= 0; }
  int device() const;           // -1 on the CPU.
  cudaStream_t stream() const;  // Null on the CPU.
  int num_threads() const;      // At least 1.
  MemoryResource& resource() const;
  MemoryResource& pinned_resource() const;  // resource() on the CPU.
  // The pool under resource() and its adaptors, for trimming.
  PoolPointer pool() const;

  // One line for people.
  std::string Describe() const;

  // Whether a CUDA graph is capturing the stream.
  bool is_capturing() const;
  // Throws InvalidArgument if so, before `what` can spoil the capture.
  void RefuseCapture(const char* what) const;

  // Blocks until the stream is idle.
  void Synchronize() const;

  // Makes later work on this context wait for what `other` has queued. The
  // host waits only if this is a CPU context.
  void WaitFor(const Context& other) const;

  // resource()'s calls, on the context's device and stream. Prefer Buffer.
  void* Allocate(size_t bytes) const;
  void Deallocate(void* pointer, size_t bytes) const noexcept;

  // With synchronize_launches, blocks and blames any fault on `kernel_name`,
  // unless the stream is being captured. Otherwise does nothing.
  void AfterLaunch(const char* kernel_name) const;

  // For the library's own use. CUDA contexts only.
  internal::Staging& staging() const;

  // For the library's own use: the object that `make` returned when it was
  // first passed here. It is destroyed under the context's device, before the
  // stream, and must not hold the context.
  using Factory = std::shared_ptr<void> (*)(const Context&);
  void* Attachment(Factory make) const;

  friend bool operator==(const Context& a, const Context& b) {
    return a.state_ == b.state_;
  }

 private:
  struct State;

  explicit Context(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_CONTEXT_CONTEXT_H_
