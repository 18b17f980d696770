#include "blockcrs/context/copy.h"

#include <cuda_runtime_api.h>

#include <string>

#include "blockcrs/context/device.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/parallel.h"
#include "blockcrs/context/reach.h"
#include "blockcrs/context/runtime.h"
#include "blockcrs/context/staging.h"
#include "blockcrs/context/trace.h"

namespace blockcrs::internal {
namespace {

void CopyOnStream(const Context& context, const void* from, void* to,
                  size_t bytes) {
  const TraceRange range("Copy");
  const DeviceGuard guard(context.device());
  const PointerInfo source = Locate(from);
  const PointerInfo target = Locate(to);
  if (source.on_host() || target.on_host()) {
    context.RefuseCapture("a copy from or to host memory");
  }
  if (source.kind == MemoryKind::kDevice &&
      target.kind == MemoryKind::kDevice && source.device != target.device) {
    // Unlike cudaMemcpyAsync, this needs no access to the other device's pool.
    CheckCuda(
        Runtime::Get().MemcpyPeerAsync(to, target.device, from, source.device,
                                       bytes, context.stream()),
        "cudaMemcpyPeerAsync");
    return;
  }
  if (source.kind == MemoryKind::kPageable && !target.on_host()) {
    if (context.staging().UploadPageable(from, bytes, to))
      context.Synchronize();
    return;
  }
  BLOCKCRS_CUDA(
      cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, context.stream()));
  if (source.on_host() || target.on_host()) context.Synchronize();
}

// A CPU context is ordered with no stream, so for an array in device memory it
// waits for that whole device.
void CopyOnHost(const Context& context, const void* from, void* to,
                size_t bytes) {
  const void* far = !HostCanRead(from) ? from : !HostCanRead(to) ? to : nullptr;
  if (far == nullptr)
    return ParallelCopy(context.num_threads(), to, from, bytes);
  const PointerInfo place = Locate(far);
  if (place.on_host()) {
    throw InvalidArgument("an array is in neither host nor device memory");
  }
  const DeviceGuard guard(place.device);
  BLOCKCRS_CUDA(cudaDeviceSynchronize());
  BLOCKCRS_CUDA(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
  BLOCKCRS_CUDA(cudaDeviceSynchronize());
}

}  // namespace

void CopyArray(const Context& from_context, const void* from, int64_t from_size,
               const Context& to_context, void* to, int64_t to_size,
               size_t element_size) {
  if (from_size != to_size) {
    throw InvalidArgument("cannot copy " + std::to_string(from_size) +
                          " elements into an array of " +
                          std::to_string(to_size));
  }
  const size_t bytes = ArrayBytes(from_size, element_size);
  if (bytes == 0) return;
  if (from == nullptr || to == nullptr) {
    throw InvalidArgument("cannot copy from or to a null pointer");
  }
  if (from != to) {
    CheckDisjoint({"a copy's source", from, bytes}, {"its target", to, bytes});
  }
  const Context& copier = to_context.is_cuda() ? to_context : from_context;
  copier.WaitFor(from_context);
  if (from != to) {
    if (copier.is_cuda()) {
      CopyOnStream(copier, from, to, bytes);
    } else {
      CopyOnHost(copier, from, to, bytes);
    }
  }
  from_context.WaitFor(copier);
  to_context.WaitFor(copier);
}

}  // namespace blockcrs::internal
