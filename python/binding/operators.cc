// The types that work on the caller's own value array.

#include <cstdint>

#include "blockcrs/python/binding/arrays.h"
#include "blockcrs/python/binding/module.h"
#include "blockcrs/sparse/block_matrix.h"
#include "blockcrs/sparse/schur_complement.h"
#include "blockcrs/sparse/step_solver.h"
#include "blockcrs/sparse/weigher.h"

namespace blockcrs::python {
namespace {

template <auto kWeigh>
void Weigh(Weigher& weigher, ValueSpan in, MutableValueSpan out,
           ValueSpan row_factors, ValueSpan row_matrices,
           ValueSpan column_scale) {
  (weigher.*kWeigh)({row_factors, row_matrices, column_scale}, in, out);
}

StepResult Solve(StepSolver& solver, ValueSpan diagonal, MutableValueSpan step,
                 double tolerance, double min_gain, int max_iterations) {
  return solver.Solve(diagonal, step, {tolerance, min_gain, max_iterations});
}

void BindProducts(nb::module_& module) {
  const nb::arg arg;
  nb::class_<BlockMatrix>(module, "BlockMatrix")
      .def(nb::init<const BlockLayout&, Selection>(), NoGil())
      .def(
          "update", [](BlockMatrix& a, ValueSpan values) { a.Update(values); },
          NoGil())
      .def("multiply", &BlockMatrix::Multiply, NoGil())
      .def("multiply_transposed", &BlockMatrix::MultiplyTransposed, NoGil())
      .def("multiply_normal", &BlockMatrix::MultiplyNormal, arg, arg,
           kOptional(), NoGil())
      .def_prop_ro("num_rows", &BlockMatrix::num_rows)
      .def_prop_ro("num_cols", &BlockMatrix::num_cols);

  nb::class_<Weigher>(module, "Weigher")
      .def_static(
          "make",
          [](const BlockLayout& layout, bool matrices) {
            return Weigher(layout,
                           matrices ? RowMatrices::kYes : RowMatrices::kNo);
          },
          NoGil())
      .def("weigh_values", &Weigh<&Weigher::WeighValues>, arg, arg, kOptional(),
           kOptional(), kOptional(), NoGil())
      .def("weigh_residuals", &Weigh<&Weigher::WeighResiduals>, arg, arg,
           kOptional(), kOptional(), kOptional(), NoGil());
}

void BindSteps(nb::module_& module) {
  const nb::arg arg;
  nb::class_<SchurComplement>(module, "SchurComplement")
      .def(nb::init<const BlockLayout&, int32_t>(), NoGil())
      .def(
          "update",
          [](SchurComplement& s, ValueSpan values, ValueSpan diagonal) {
            s.Update(values, diagonal);
          },
          arg, kOptional(), NoGil())
      .def("set_diagonal", &SchurComplement::SetDiagonal, kOptional(), NoGil())
      .def("multiply", &SchurComplement::Multiply, NoGil())
      .def("write_diagonal_blocks", &SchurComplement::WriteDiagonalBlocks,
           NoGil())
      .def("reduced_rhs", &SchurComplement::ReducedRhs, NoGil())
      .def("back_substitute", &SchurComplement::BackSubstitute, NoGil())
      .def_prop_ro("num_e_cols", &SchurComplement::num_e_cols)
      .def_prop_ro("num_f_cols", &SchurComplement::num_f_cols)
      .def_prop_ro("num_block_entries", &SchurComplement::num_block_entries);

  nb::class_<StepResult>(module, "StepResult")
      .def_prop_ro("converged", &StepResult::converged)
      .def_prop_ro("failed", &StepResult::failed)
      .def_prop_ro("status",
                   [](const StepResult& r) { return Describe(r.status); })
      .def_ro("iterations", &StepResult::iterations)
      .def_ro("predicted_decrease", &StepResult::predicted_decrease)
      .def_ro("relative_residual", &StepResult::relative_residual)
      .def_ro("failed_block", &StepResult::failed_block);

  nb::class_<StepSolver>(module, "StepSolver")
      .def(nb::init<const BlockLayout&, int32_t>(), NoGil())
      .def(
          "update",
          [](StepSolver& solver, ValueSpan values, ValueSpan residuals) {
            solver.Update(values, residuals);
          },
          NoGil())
      .def("write_damping", &StepSolver::WriteDamping, NoGil())
      .def("gradient",
           [](const StepSolver& s) { return View(ValueSpan(s.gradient())); })
      .def("solve", &Solve, kOptional(), arg, arg, arg, arg, NoGil());
}

}  // namespace

void BindOperators(nb::module_& module) {
  BindProducts(module);
  BindSteps(module);
}

}  // namespace blockcrs::python
