#include "blockcrs/context/copy.h"

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

#include "blockcrs/context/allocator.h"
#include "blockcrs/context/buffer.h"
#include "blockcrs/context/context.h"
#include "blockcrs/context/device.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/memory_resource.h"
#include "blockcrs/context/span.h"
#include "blockcrs/context/staging.h"
#include "blockcrs/tests/context/fake_runtime.h"
#include "blockcrs/tests/context/helpers.h"
#include "blockcrs/tests/support/backends.h"

namespace blockcrs {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

std::vector<int> Counting(int size) {
  std::vector<int> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 1);
  return numbers;
}

void QueueFill(const Context& context, Buffer<char>& buffer, char value) {
  BLOCKCRS_CUDA(cudaMemsetAsync(buffer.data(), value, buffer.size_bytes(),
                                context.stream()));
}

using CopyTest = BackendTest;
BLOCKCRS_INSTANTIATE_BACKENDS(CopyTest);

TEST_P(CopyTest, GoesThereAcrossAndBack) {
  for (const int size : {1, 1000, 3'000'001}) {
    const std::vector<int> numbers = Counting(size);
    const Buffer<int> there = ToBuffer(context(), numbers);
    Buffer<int> across(context(), size);
    Copy(context(), there, across);
    EXPECT_TRUE(ToHost(context(), across) == numbers) << size;
  }
}

TEST_P(CopyTest, NothingIsANoOp) {
  Copy(context(), Span<const int>(), Span<int>());
  EXPECT_TRUE(ToHost(context(), ToBuffer(context(), Counting(0))).empty());
}

TEST_P(CopyTest, BadArgumentsWriteNothing) {
  Buffer<int> buffer = ToBuffer(context(), Counting(3));
  const Span<int> span = buffer;
  EXPECT_THAT([&] { Copy(context(), std::vector{7, 8}, span); },
              ThrowsWith<InvalidArgument>("2 elements", "array of 3"));
  EXPECT_THAT([&] { Copy(context(), span.subspan(0, 2), span.subspan(1, 2)); },
              ThrowsWith<InvalidArgument>("overlap"));
  EXPECT_THAT([&] { Copy(context(), Span<const int>(nullptr, 3), span); },
              ThrowsWith<InvalidArgument>("null"));
  Copy(context(), span, span);
  EXPECT_THAT(ToHost(context(), buffer), ElementsAre(1, 2, 3));
}

TEST_P(CopyTest, CrossesToAndFromACpuContext) {
  const Context cpu = Context::Cpu();
  Buffer<int> ours(context(), 3);
  Buffer<int> theirs(cpu, 3);
  Copy(cpu, Counting(3), context(), ours);
  Copy(context(), ours, cpu, theirs);
  EXPECT_THAT(ToHost(cpu, theirs), ElementsAre(1, 2, 3));
}

using CopyGpuTest = GpuTest;

TEST_F(CopyGpuTest, HostMemoryIsFinishedWithOnReturn) {
  const std::vector<std::shared_ptr<MemoryResource>> resources = {
      std::make_shared<HostResource>(), std::make_shared<PinnedResource>()};
  for (const auto& resource : resources) {
    std::vector<int, Allocator<int>> host(1000, 7, Allocator<int>(resource));
    Buffer<int> device(context(), 1000);
    Delay(context().stream());
    Copy(context(), host, device);
    std::ranges::fill(host, 0);
    Delay(context().stream());
    Copy(context(), device, host);
    EXPECT_THAT(host, Each(7));
  }
}

TEST_F(CopyGpuTest, PinsItsStagingOnlyOnceThatPays) {
  ContextOptions counted;
  const auto pinned =
      std::make_shared<StatisticsResource>(std::make_shared<PinnedResource>());
  counted.pinned_resource = pinned;
  const Context fresh = Context::Cuda(counted);
  const std::vector<int> numbers =
      Counting(internal::Staging::kRentedBytes / 8);
  for (const int allocations : {0, 0, 1, 1}) {
    EXPECT_TRUE(ToHost(fresh, ToBuffer(fresh, numbers)) == numbers);
    EXPECT_EQ(pinned->statistics().allocations, allocations);
  }
}

TEST_F(CopyGpuTest, BetweenContextsIsOrderedOnBothStreams) {
  const Context other = Context::Cuda();
  Buffer<char> from(context(), 4096);
  Buffer<char> to(other, 4096);
  char value = 0;
  for (const Context* slow : {&context(), &other}) {
    ++value;
    Delay(slow->stream());
    QueueFill(context(), from, value);
    QueueFill(other, to, 'x');
    Copy(context(), from, other, to);
    QueueFill(context(), from, 'y');
    EXPECT_THAT(ToHost(other, to), Each(value));
  }
}

TEST(PeerCopyTest, NamesBothDevices) {
  FakeRuntime machine(3);
  const std::vector<int32_t> from(5);
  std::vector<int32_t> to(5);
  machine.device_of = {{from.data(), 1}, {to.data(), 2}};
  Copy(Context::Cuda(machine.OptionsFor(2)), from, to);
  ASSERT_EQ(machine.peer_copies.size(), 1);
  EXPECT_THAT(machine.peer_copies[0],
              ::testing::FieldsAre(1, 2, 20, machine.StreamOf(2)));
  EXPECT_EQ(CurrentDevice(), 0);
}

}  // namespace
}  // namespace blockcrs
