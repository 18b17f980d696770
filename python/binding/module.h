#ifndef BLOCKCRS_PYTHON_BINDING_MODULE_H_
#define BLOCKCRS_PYTHON_BINDING_MODULE_H_

#include <nanobind/nanobind.h>

// The parts of blockcrs._core, which _core.pyi describes. The package wraps
// each call in the locking and the stream order that it needs.
namespace blockcrs::python {

using NoGil = nanobind::call_guard<nanobind::gil_scoped_release>;

// An array that may be None.
inline constexpr auto kOptional = [] { return nanobind::arg().none(); };

void BindArrays(nanobind::module_& module);
void BindContext(nanobind::module_& module);
void BindLayouts(nanobind::module_& module);
void BindMatrices(nanobind::module_& module);
void BindOperators(nanobind::module_& module);

}  // namespace blockcrs::python

#endif  // BLOCKCRS_PYTHON_BINDING_MODULE_H_
