#include "blockcrs/context/device.h"

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <iostream>
#include <new>
#include <string>

#include "blockcrs/context/context.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/stream.h"
#include "blockcrs/tests/context/fake_runtime.h"
#include "blockcrs/tests/context/helpers.h"
#include "blockcrs/tests/support/backends.h"

namespace blockcrs {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

void ExpectNoGpuBecause(const std::string& reason) {
  EXPECT_EQ(CountDevices().count, 0);
  EXPECT_THAT(CountDevices().reason, HasSubstr(reason));
  EXPECT_THAT(DescribeDevices(), HasSubstr(reason));
  EXPECT_THAT([] { Context::Cuda(); }, ThrowsWith<CudaError>(reason));
  EXPECT_THAT([] { NextDevice(); }, ThrowsWith<CudaError>(reason));
  EXPECT_FALSE(Context::Best().is_cuda());
  EXPECT_THAT(Context::Best().Describe(), HasSubstr(reason));
}

TEST(NoGpuTest, TellsTheReasonsApart) {
  FakeRuntime machine(12345);  // A failed count leaves rubbish behind.
  machine.count_status = cudaErrorInsufficientDriver;
  machine.driver_version = 0;
  ExpectNoGpuBecause("no NVIDIA driver is installed");
  machine.driver_version = 11040;
  ExpectNoGpuBecause("driver supports CUDA 11.4");
  machine.count_status = cudaErrorStubLibrary;
  ExpectNoGpuBecause("stub libcuda");
  machine.count_status = cudaErrorNoDevice;
  ExpectNoGpuBecause("CUDA_VISIBLE_DEVICES");
  machine.count_status = cudaErrorSystemNotReady;
  ExpectNoGpuBecause("cudaErrorSystemNotReady");
}

TEST(NoGpuTest, ACardWithNoKernelImageIsNamed) {
  FakeRuntime machine(1);
  machine.kernel_status = cudaErrorNoKernelImageForDevice;
  const std::string reason = "no kernel image for device 0 (Fake 0, sm_61)";
  EXPECT_THAT([] { Context::Cuda(); }, ThrowsWith<CudaError>(reason));
  EXPECT_THAT([] { Context::Best(); }, ThrowsWith<CudaError>(reason));
}

TEST(NoGpuTest, ADriverThatIsTooOldForThePtxIsNamed) {
  FakeRuntime machine(1);
  machine.kernel_status = cudaErrorUnsupportedPtxVersion;
  machine.driver_version = 12020;
  EXPECT_THAT([] { Context::Best(); },
              ThrowsWith<CudaError>("driver, which supports CUDA 12.2, cannot "
                                    "compile PTX from CUDA " +
                                    internal::CudaVersionText(CUDART_VERSION) +
                                    ": rebuild it for that architecture, or "
                                    "update the driver"));
}

TEST(NoGpuTest, BestDoesNotHideAFullCard) {
  FakeRuntime machine(1);
  machine.kernel_status = cudaErrorMemoryAllocation;
  EXPECT_THAT([] { Context::Best(); }, ThrowsWith<CudaError>("out of memory"));
}

TEST(NoGpuTest, AWrongDeviceIdIsAnErrorEvenForBest) {
  const FakeRuntime machine(2);
  for (const int device : {-1, 2}) {
    ContextOptions options;
    options.device = device;
    const auto refused = ThrowsWith<InvalidArgument>(
        "device " + std::to_string(device) + " is out of range");
    EXPECT_THAT([&] { Context::Cuda(options); }, refused);
    EXPECT_THAT([&] { Context::Best(options); }, refused);
  }
}

TEST(HiddenGpuDeathTest, BestFallsBackAndSaysWhy) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  // The child runs this test from its start, with the GPU already hidden.
  const char* variable = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::string visible = variable == nullptr ? "" : variable;
  const bool is_child = !GTEST_FLAG_GET(internal_run_death_test).empty();
  if (!is_child && !RequireGpu()) return;
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  EXPECT_EXIT(
      {
        std::cerr << Context::Best().Describe();
        std::exit(0);
      },
      ::testing::ExitedWithCode(0), "cpu: .*driver sees no GPU");
  if (variable == nullptr) {
    unsetenv("CUDA_VISIBLE_DEVICES");
  } else {
    setenv("CUDA_VISIBLE_DEVICES", visible.c_str(), 1);
  }
}

TEST(SeveralDevicesTest, GuardsNestAndRestore) {
  const FakeRuntime machine(3);
  {
    const DeviceGuard outer(2);
    {
      const DeviceGuard inner(1);
      const DeviceGuard cpu(-1);
      EXPECT_EQ(CurrentDevice(), 1);
    }
    EXPECT_THROW(const DeviceGuard missing(3), CudaError);
    {
      const DeviceGuard missing(3, std::nothrow);
    }
    EXPECT_EQ(CurrentDevice(), 2);
  }
  EXPECT_EQ(CurrentDevice(), 0);
}

TEST(SeveralDevicesTest, AContextStartsNoOtherCard) {
  FakeRuntime machine(4);
  machine.unstarted = {0, 1, 2, 3};
  Context::Cuda(machine.OptionsFor(3));
  SynchronizeAllDevices();
  EXPECT_THAT(machine.unstarted, ElementsAre(0, 1, 2));
  EXPECT_THAT(machine.synchronized, ElementsAre(3));
  EXPECT_EQ(CurrentDevice(), 0);
}

TEST(SeveralDevicesTest, SynchronizesEachAndKeepsTheCurrentOne) {
  const FakeRuntime machine(3);
  const DeviceGuard guard(1);
  SynchronizeAllDevices();
  EXPECT_THAT(machine.synchronized, ElementsAre(0, 1, 2));
  EXPECT_EQ(CurrentDevice(), 1);
}

TEST(SeveralDevicesTest, ConcurrentCallersGetAnEvenShare) {
  const FakeRuntime machine(3);
  std::array<std::atomic<int>, 3> picks{};
  OnThreads(8, [&](int /*thread*/) {
    for (int i = 0; i < 3000; ++i) ++picks.at(NextDevice());
  });
  for (const std::atomic<int>& count : picks) EXPECT_EQ(count.load(), 8000);
}

TEST(SeveralDevicesTest, PropertiesAreReadOnce) {
  const FakeRuntime machine(2);
  for (int i = 0; i < 3; ++i) {
    EXPECT_STREQ(DeviceProperties(0).name, "Fake 0");
    EXPECT_STREQ(DeviceProperties(1).name, "Fake 1");
  }
  EXPECT_EQ(machine.property_reads, 2);
}

TEST(SeveralDevicesTest, TheReportGoesOnPastABusyCard) {
  FakeRuntime machine(2);
  machine.busy_device = 0;
  const std::string report = DescribeDevices();
  for (const char* line :
       {"driver 13.0", "device 0: Fake 0",
        "free memory +unknown: .*Unavailable", "device 1: Fake 1",
        "compute capability +6.1", "total memory +8192 MiB",
        "free memory +2048 MiB", "memory pools +no", "PCI bus id +abcd:1b:00.0",
        "NUMA node +unknown"}) {
    EXPECT_THAT(report, ContainsRegex(line));
  }
  EXPECT_EQ(CurrentDevice(), 0);
}

TEST(LocateTest, OrdinaryMemoryIsPageableWithOrWithoutADriver) {
  const int local = 0;
  EXPECT_EQ(Locate(&local).kind, MemoryKind::kPageable);
  EXPECT_EQ(Locate(&local).device, -1);
  EXPECT_EQ(Locate(nullptr).kind, MemoryKind::kPageable);
}

using DeviceGpuTest = GpuTest;

TEST_F(DeviceGpuTest, TheReportDescribesTheCard) {
  EXPECT_EQ(CountDevices().reason, "");
  const std::string report = DescribeDevices();
  EXPECT_THAT(report, HasSubstr(DeviceProperties(context().device()).name));
  for (const char* line :
       {"free memory +[1-9][0-9]* MiB", "multiprocessors +[1-9]",
        "warp size +32", "threads +1024 a block", "largest grid +2147483647 x",
        "shared memory +48 KiB", "managed memory +(yes|no)", "nearest CPUs"}) {
    EXPECT_THAT(report, ContainsRegex(line));
  }
}

TEST_F(DeviceGpuTest, TheDriverSaysWhetherACardIsStarted) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  internal::Runtime& runtime = internal::Runtime::Get();
  EXPECT_TRUE(runtime.IsStarted(context().device()));
  runtime.ForgetDevice();
  EXPECT_NO_THROW(context().Synchronize());
  EXPECT_EXIT(
      {
        BLOCKCRS_CUDA(cudaDeviceReset());
        _exit(runtime.IsStarted(context().device()) ? 1 : 0);
      },
      ::testing::ExitedWithCode(0), "");
}

TEST_F(DeviceGpuTest, SynchronizingAllDevicesWaitsForEveryStream) {
  const Stream stream(Stream::kNonBlocking);
  Delay(stream.get());
  SynchronizeAllDevices();
  EXPECT_EQ(cudaStreamQuery(stream.get()), cudaSuccess);
}

}  // namespace
}  // namespace blockcrs
