// DescribeDevices, which device.h declares.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <fstream>
#include <iomanip>
#include <ios>
#include <ostream>
#include <sstream>
#include <string>

#include "blockcrs/context/device.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/runtime.h"

namespace blockcrs {
namespace {

using internal::Runtime;

// As sysfs spells it.
std::string PciBusId(const cudaDeviceProp& device) {
  std::ostringstream out;
  out << std::hex << std::setfill('0') << std::setw(4) << device.pciDomainID
      << ':' << std::setw(2) << device.pciBusID << ':' << std::setw(2)
      << device.pciDeviceID << ".0";
  return out.str();
}

// Containers and virtual machines often hide these files, or put -1 in them.
std::string ReadSysfs(const cudaDeviceProp& device, const std::string& name) {
  std::ifstream file("/sys/bus/pci/devices/" + PciBusId(device) + "/" + name);
  std::string word;
  return file >> word && word != "-1" ? word : "unknown";
}

// One busy or broken card must not hide the others.
std::string FreeMemory(int device) {
  try {
    const DeviceGuard guard(device);
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    CheckCuda(Runtime::Get().MemGetInfo(&free_bytes, &total_bytes),
              "cudaMemGetInfo");
    return std::to_string(free_bytes >> 20) + " MiB";
  } catch (const CudaError& error) {
    return std::string("unknown: ") + error.what();
  }
}

const char* ManagedMemory(const cudaDeviceProp& device) {
  if (device.managedMemory == 0) return "no";
  return device.concurrentManagedAccess != 0 ? "yes, with concurrent access"
                                             : "yes, without concurrent access";
}

void DescribeDevice(int id, std::ostream& out) {
  const cudaDeviceProp& device = DeviceProperties(id);
  const auto row = [&out](const char* label, const auto&... values) {
    out << "  " << std::left << std::setw(21) << label;
    (out << ... << values) << '\n';
  };
  const auto extents = [&row](const char* label, const int* size) {
    row(label, size[0], " x ", size[1], " x ", size[2]);
  };
  out << "\ndevice " << id << ": " << device.name << '\n';
  row("compute capability", device.major, '.', device.minor);
  row("total memory", device.totalGlobalMem >> 20, " MiB");
  row("free memory", FreeMemory(id));
  row("multiprocessors", device.multiProcessorCount);
  row("warp size", device.warpSize);
  row("threads", device.maxThreadsPerBlock, " a block, ",
      device.maxThreadsPerMultiProcessor, " a multiprocessor");
  extents("largest block", device.maxThreadsDim);
  extents("largest grid", device.maxGridSize);
  row("shared memory", device.sharedMemPerBlock >> 10, " KiB a block (",
      device.sharedMemPerBlockOptin >> 10, " on request), ",
      device.sharedMemPerMultiprocessor >> 10, " KiB a multiprocessor");
  row("memory pools", device.memoryPoolsSupported != 0 ? "yes" : "no");
  row("managed memory", ManagedMemory(device));
  row("PCI bus id", PciBusId(device));
  row("NUMA node", ReadSysfs(device, "numa_node"));
  row("nearest CPUs", ReadSysfs(device, "local_cpulist"));
}

}  // namespace

std::string DescribeDevices() {
  const int driver = internal::DriverVersion();
  std::ostringstream out;
  out << "CUDA runtime " << internal::CudaVersionText(CUDART_VERSION)
      << ", driver "
      << (driver == 0 ? "none" : internal::CudaVersionText(driver)) << '\n';
  const DeviceCount devices = CountDevices();
  if (devices.count == 0) out << "no GPU: " << devices.reason << '\n';
  for (int id = 0; id < devices.count; ++id) DescribeDevice(id, out);
  return out.str();
}

}  // namespace blockcrs
