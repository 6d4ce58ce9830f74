"""Coloured triangles, and the simple shapes that rooms and weights are made of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from runtime.angles import unit


@dataclass(frozen=True)
class Mesh:
    vertices: np.ndarray  # (vertices, 3) metres
    colours: np.ndarray  # (vertices, 3) BGR from 0 to 1
    triangles: np.ndarray  # (triangles, 3) indices of vertices

    @property
    def normals(self) -> np.ndarray:
        """(vertices, 3), pointing out of the surface."""
        first, second, third = self.vertices[self.triangles.T]
        normals = np.zeros_like(self.vertices)
        np.add.at(normals, self.triangles, np.cross(second - first, third - first)[:, None])
        return unit(normals)


def joined(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.colours for mesh in meshes]),
        np.concatenate([mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)]),
    )


def prism(centre: ArrayLike, size: ArrayLike, colour: np.ndarray, sides: int = 4) -> Mesh:
    """A box of this size or, with more sides, a disc whose axis is x."""
    turns = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    ring = np.column_stack([np.cos(turns), np.sin(turns)]) / np.cos(np.pi / sides)
    corners = np.array([(end, *point) for end in (-1, 1) for point in ring])
    here = np.arange(sides)
    after = np.roll(here, -1)
    fan = np.column_stack([0 * here, here, after])[1:-1]
    walls = [np.column_stack([here, here + sides, after]), np.column_stack([after, here + sides, after + sides])]
    triangles = np.concatenate([fan[:, ::-1], fan + sides, *(wall[:, ::-1] for wall in walls)])
    return Mesh(corners * np.divide(size, 2) + np.asarray(centre), np.tile(colour, (len(corners), 1)), triangles)
