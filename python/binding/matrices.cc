// The types that own CRS arrays.

#include <nanobind/stl/vector.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "blockcrs/python/binding/arrays.h"
#include "blockcrs/python/binding/module.h"
#include "blockcrs/sparse/conversions.h"
#include "blockcrs/sparse/schur_matrix.h"
#include "blockcrs/sparse/sums.h"

namespace blockcrs::python {
namespace {

using internal::AnySum;
using internal::SumShape;
using internal::Widths;

// A Crs or a PartitionedCrs.
class Conversions {
 public:
  Conversions(const BlockLayout& layout, const internal::Selections& selections,
              Widths widths, bool scaling)
      : converted_(
            internal::Convert(layout, selections, widths,
                              scaling ? Scaling::kColumns : Scaling::kOff)) {
    for (int i = 0; i < static_cast<int>(selections.size()); ++i)
      destinations_.push_back(converted_[i].destination());
  }

  void Update(ValueSpan values, ValueSpan column_scale) const {
    UpdateAll(values, destinations_, column_scale);
  }

  nb::tuple Views(int part) const { return ViewsOf(converted_[part].storage); }

 private:
  internal::Conversions converted_;
  std::vector<Destination> destinations_;
};

struct Schur : internal::AnySchurMatrix {
  Schur(const BlockLayout& layout, int32_t num_e_blocks, bool full,
        Widths widths)
      : AnySchurMatrix(layout, num_e_blocks,
                       full ? Triangle::kFull : Triangle::kLower, widths) {}

  using AnySchurMatrix::storage;
};

nb::tuple InverseOf(const AnySum& sum) {
  const ValueSpan values = sum.storage().values.span();
  return ViewsOf(sum.storage(), values.At(sum.inverse_values()));
}

}  // namespace

void BindMatrices(nb::module_& module) {
  const nb::arg arg;
  nb::class_<Widths>(module, "Widths").def(nb::init<bool, bool>());

  nb::class_<Conversions>(module, "Conversions")
      .def(nb::init<const BlockLayout&, const internal::Selections&, Widths,
                    bool>(),
           NoGil())
      .def("update", &Conversions::Update, arg, kOptional(), NoGil())
      .def("views", &Conversions::Views);

  nb::enum_<SumShape>(module, "SumShape")
      .value("DIAGONAL", SumShape::kDiagonal)
      .value("BLOCK_DIAGONAL", SumShape::kBlockDiagonal)
      .value("LOWER", SumShape::kLower)
      .value("FULL", SumShape::kFull);

  nb::class_<AnySum>(module, "Sum")
      .def_static(
          "make",
          [](const BlockLayout& layout, Selection selection, SumShape shape,
             Widths widths) {
            return AnySum(layout, selection, shape, Reads::kCells, widths);
          },
          NoGil())
      .def("update", &AnySum::UpdateFromCells, arg, kOptional(), NoGil())
      .def("set_diagonal", &AnySum::SetDiagonal, kOptional(), NoGil())
      .def("invert", &AnySum::Invert, NoGil())
      .def("views", [](const AnySum& sum) { return ViewsOf(sum.storage()); })
      .def("inverse_views", &InverseOf);

  nb::class_<Schur>(module, "SchurMatrix")
      .def(nb::init<const BlockLayout&, int32_t, bool, Widths>(), NoGil())
      .def("update", &Schur::Update, arg, kOptional(), NoGil())
      .def("set_diagonal", &Schur::SetDiagonal, kOptional(), NoGil())
      .def("write_dense", &Schur::WriteDense, NoGil())
      .def("reduced_rhs", &Schur::ReducedRhs, NoGil())
      .def("back_substitute", &Schur::BackSubstitute, NoGil())
      .def_prop_ro("num_e_cols", &Schur::num_e_cols)
      .def_prop_ro("num_f_cols", &Schur::num_f_cols)
      .def("views", [](const Schur& s) { return ViewsOf(s.storage()); });
}

}  // namespace blockcrs::python
