// What every memory resource promises, run on all of them.

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ostream>
#include <vector>

#include "blockcrs/context/arena.h"
#include "blockcrs/context/buffer.h"
#include "blockcrs/context/context.h"
#include "blockcrs/context/copy.h"
#include "blockcrs/context/device.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/memory_resource.h"
#include "blockcrs/tests/context/helpers.h"
#include "blockcrs/tests/support/backends.h"

namespace blockcrs {
namespace {

using Resource = std::shared_ptr<MemoryResource>;

constexpr size_t kRoom = size_t{16} << 20;

template <typename T>
Resource Plain() {
  return std::make_shared<T>();
}

Resource HostAttached() {
  return std::make_shared<ManagedResource>(CurrentDevice(),
                                           ManagedResource::kHost);
}

template <typename T>
Resource Counted() {
  return std::make_shared<StatisticsResource>(Plain<T>());
}

template <typename T, size_t kLimit = kRoom>
Resource Limited() {
  return std::make_shared<LimitResource>(Plain<T>(), kLimit);
}

template <typename T, typename Fallback>
Resource Spilling() {
  return std::make_shared<SpillResource>(Limited<T, 2000>(), Plain<Fallback>());
}

// Starts at an odd address, and owns the memory under it.
template <typename T>
Resource OddArena() {
  const Resource upstream = Plain<T>();
  char* memory = static_cast<char*>(upstream->Allocate(kRoom, nullptr));
  return {new ArenaResource(memory + 1, kRoom - 1),
          [upstream, memory](MemoryResource* arena) {
            delete arena;
            upstream->Deallocate(memory, kRoom, nullptr);
          }};
}

struct Case {
  const char* name;
  MemoryKind kind;
  Resource (*make)();
};

std::ostream& operator<<(std::ostream& out, const Case& c) {
  return out << c.name;
}

constexpr Case kCases[] = {
    {"host", MemoryKind::kPageable, Plain<HostResource>},
    {"host_arena", MemoryKind::kPageable, OddArena<HostResource>},
    {"host_statistics", MemoryKind::kPageable, Counted<HostResource>},
    {"host_limit", MemoryKind::kPageable, Limited<HostResource>},
    {"host_spill", MemoryKind::kPageable, Spilling<HostResource, HostResource>},
    {"pool", MemoryKind::kDevice, Plain<PoolResource>},
    {"device", MemoryKind::kDevice, Plain<DeviceResource>},
    {"device_arena", MemoryKind::kDevice, OddArena<DeviceResource>},
    {"pool_statistics", MemoryKind::kDevice, Counted<PoolResource>},
    {"pool_limit", MemoryKind::kDevice, Limited<PoolResource>},
    {"pool_spill", MemoryKind::kDevice, Spilling<PoolResource, PinnedResource>},
    {"managed", MemoryKind::kManaged, Plain<ManagedResource>},
    {"managed_host", MemoryKind::kManaged, HostAttached},
    {"pinned", MemoryKind::kPinned, Plain<PinnedResource>},
};

class ResourceTest : public ContextTest,
                     public ::testing::WithParamInterface<Case> {
 protected:
  Backend backend() const override {
    return GetParam().kind == MemoryKind::kPageable ? Backend::kCpu
                                                    : Backend::kCuda;
  }

  // A context over a new resource of the kind under test.
  Context User(const Resource& resource = GetParam().make()) const {
    ContextOptions options;
    options.device_resource = resource;
    return MakeContext(options);
  }
};
INSTANTIATE_TEST_SUITE_P(, ResourceTest, ::testing::ValuesIn(kCases),
                         ::testing::PrintToStringParamName());

bool Holds(const Context& context, const Buffer<char>& buffer, char value) {
  return ToHost(context, buffer) == std::vector<char>(buffer.size(), value);
}

TEST_P(ResourceTest, ZeroBytesIsNull) {
  const Resource resource = GetParam().make();
  EXPECT_EQ(resource->Allocate(0, context().stream()), nullptr);
  resource->Deallocate(nullptr, 0, context().stream());
}

TEST_P(ResourceTest, BlocksAreWhereItSays) {
  const Context user = User();
  const Buffer<char> block(user, 100);
  const PointerInfo said =
      user.resource().location().value_or(PointerInfo{{}, -2});
  const PointerInfo found = Locate(block.data() + 99);
  EXPECT_EQ(said.kind, GetParam().kind);
  EXPECT_EQ(found.kind, said.kind);
  // CUDA does not tie host-attached managed memory to a device.
  if (said.kind != MemoryKind::kManaged) {
    EXPECT_EQ(found.device, said.device);
  }
}

TEST_P(ResourceTest, BlocksAreAlignedAndApart) {
  const Context user = User();
  std::vector<Buffer<char>> blocks;
  for (const int size : {1, 255, 256, 257, 4097, (4 << 20) + 1, 3}) {
    const auto value = static_cast<char>(blocks.size());
    blocks.push_back(ToBuffer(user, std::vector<char>(size, value)));
  }
  char value = 0;
  for (const Buffer<char>& block : blocks) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(block.data()) % 256, 0);
    EXPECT_TRUE(Holds(user, block, value++)) << block.size();
  }
}

// The second context's block may be the first one's again, but only once the
// work queued on that has run.
TEST_P(ResourceTest, AFreeComesAfterQueuedWork) {
  const Resource resource = GetParam().make();
  const Context first = User(resource);
  const Context second = User(resource);
  {
    Buffer<char> early(first, 1000);
    if (first.is_cuda()) {
      const Buffer<char> source =
          ToBuffer(context(), std::vector<char>(1000, 'a'));
      context().Synchronize();
      Delay(first.stream());
      BLOCKCRS_CUDA(cudaMemcpyAsync(early.data(), source.data(), 1000,
                                    cudaMemcpyDefault, first.stream()));
      context().WaitFor(first);
    }
  }
  const Buffer<char> late = ToBuffer(second, std::vector<char>(1000, 'b'));
  first.Synchronize();
  EXPECT_TRUE(Holds(second, late, 'b'));
}

TEST_P(ResourceTest, ServesManyThreads) {
  const Resource resource = GetParam().make();
  OnThreads(4, [&](int thread) {
    const Context user = User(resource);
    const auto value = static_cast<char>(thread);
    for (int size = 100; size < 2000; size += 100) {
      EXPECT_TRUE(
          Holds(user, ToBuffer(user, std::vector<char>(size, value)), value));
    }
  });
}

// No address space has room for the request, so nothing fills up.
TEST_P(ResourceTest, AProvokedFailureLosesNothing) {
  constexpr size_t kTooMuch = size_t{1} << 60;
  const Context user = User();
  EXPECT_THAT([&] { user.Allocate(kTooMuch); },
              ::testing::Throws<OutOfMemory>(
                  ::testing::Property(&OutOfMemory::bytes, kTooMuch)));
  EXPECT_TRUE(Holds(user, ToBuffer(user, std::vector<char>(10, 'a')), 'a'));
}

}  // namespace
}  // namespace blockcrs
