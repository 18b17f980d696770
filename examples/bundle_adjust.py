#!/usr/bin/env python3
"""Bundle adjustment of a BAL file by Levenberg-Marquardt, with Jacobians from torch.func."""

import argparse
import fileinput

import blockcrs
import numpy as np
import torch
from torch import Tensor


def residual(point: Tensor, camera: Tensor, pixel: Tensor) -> Tensor:
    """A camera is a rotation vector, a translation, a focal length and two radial distortions."""
    w, translation, (focal, k1, k2) = camera[:3], camera[3:6], camera[6:]
    angle = torch.sqrt(w @ w + 1e-30)
    turned = torch.linalg.cross(w, point)
    p = point + torch.sin(angle) / angle * turned + translation
    p = p + 2 * (torch.sin(angle / 2) / angle) ** 2 * torch.linalg.cross(w, turned)
    projected = -p[:2] / p[2]
    r2 = projected @ projected
    return focal * (1 + k1 * r2 + k2 * r2**2) * projected - pixel


def adjust(path: str, device: str) -> float:
    with fileinput.hook_compressed(path, "rb") as file:
        numbers = torch.tensor(np.array(file.read().split(), float), device=device)
    num_cameras, num_points, count = map(int, numbers[:3])
    observations, cameras, points = numbers[3:].split([4 * count, 9 * num_cameras, 3 * num_points])
    observations = observations.view(count, 4)
    camera_of, point_of = observations[:, :2].long().T

    def arguments(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        points, cameras = x.split([3 * num_points, 9 * num_cameras])
        return points.view(-1, 3)[point_of], cameras.view(-1, 9)[camera_of], observations[:, 2:]

    # An observation is a row block of 2, with a cell for its point and one for its camera.
    layout = blockcrs.BlockLayout(
        row_block_sizes=np.full(count, 2),
        col_block_sizes=np.repeat([3, 9], [num_points, num_cameras]),
        first_cell=2 * np.arange(count + 1),
        cell_col_blocks=torch.stack([point_of, num_points + camera_of], 1).flatten(),
    )
    solver = blockcrs.StepSolver(layout, num_e_blocks=num_points)
    residuals = torch.func.vmap(residual)
    jacobians = torch.func.vmap(torch.func.jacrev(residual, argnums=(0, 1)))

    x, damping, moved = torch.cat([points, cameras]), 1e-4, True
    r = residuals(*arguments(x))
    cost = float(r.square().sum()) / 2
    for iteration in range(100):
        if moved:
            cells = [cell.flatten(1) for cell in jacobians(*arguments(x))]
            solver.update(torch.cat(cells, 1).flatten(), r)
        result = solver.step(solver.damping(damping), min_gain=0.1)
        trial = residuals(*arguments(x + result.step))
        decrease = cost - float(trial.square().sum()) / 2
        moved = decrease > 1e-3 * result.predicted_decrease
        if moved:
            x, r, cost = x + result.step, trial, cost - decrease
        damping *= 1 / 3 if moved else 4
        print(f"{iteration:3}  cost {cost:.6e}  after {result.iterations} CG steps")
        if not result.failed and abs(decrease) <= 1e-6 * cost:
            break
    return cost


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="a BAL file: plain, .gz or .bz2")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    options = parser.parse_args()
    print(f"final cost: {adjust(options.file, options.device):.9e}")
