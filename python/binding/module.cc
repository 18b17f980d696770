#include "blockcrs/python/binding/module.h"

#include <exception>

#include "blockcrs/sparse/types/errors.h"

namespace blockcrs::python {
namespace {

namespace nb = nanobind;

// Raises the class of that name in blockcrs._errors.
template <typename... Details>
void Raise(const char* name, const Error& error, Details... details) {
  const nb::object type = nb::module_::import_("blockcrs._errors").attr(name);
  PyErr_SetObject(type.ptr(), type(error.what(), details...).ptr());
}

nb::object NumberOrNone(int64_t number) {
  return number == InvalidLayout::kNone ? nb::none() : nb::cast(number);
}

void Translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InvalidLayout& error) {
    Raise("InvalidLayout", error, NumberOrNone(error.row_block()),
          NumberOrNone(error.cell()));
  } catch (const InvalidArgument& error) {
    Raise("InvalidArgument", error);
  } catch (const NotPositiveDefinite& error) {
    Raise("NotPositiveDefinite", error, error.block());
  } catch (const Overflow& error) {
    Raise("Overflow", error);
  } catch (const OutOfMemory& error) {
    Raise("OutOfMemory", error);
  } catch (const CudaError& error) {
    Raise("CudaError", error);
  } catch (const Error& error) {
    Raise("Error", error);
  }
}

}  // namespace
}  // namespace blockcrs::python

NB_MODULE(_core, module) {           // NOLINT: the macro's own code.
  using namespace blockcrs::python;  // NOLINT(google-build-using-namespace)
  // A framework may keep an array of ours until after Python has ended.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(Translate);
  BindArrays(module);
  BindContext(module);
  BindLayouts(module);
  BindMatrices(module);
  BindOperators(module);
}
