"""Ensembles of decision trees as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..inputs.features import Floats, Integers
from ..inputs.matrices import Matrix, dense
from ..models.matrix import from_decisions

WALKS_AT_ONCE = 30_000  # rows times trees; so many stay in the processor's cache
STEPS_AT_ONCE = 4  # before the walks that have reached a leaf are set aside


class Nodes(NamedTuple):
    """One tree, with an entry for each node. The first node is the root."""

    is_leaf: np.ndarray
    left: Integers
    right: Integers
    column: Integers
    threshold: Floats
    values: Floats


@dataclass
class Trees:
    """The nodes of all trees, in one numbering. A row goes right if its value is above the node's threshold."""

    roots: Integers
    children: Integers
    """The left and the right child of each node. A leaf is its own child."""
    columns: Integers
    """The columns of the matrix that any node reads."""
    places: Integers
    """The place of each node's column in `columns`."""
    thresholds: Floats
    values: Floats

    @staticmethod
    def of(trees: Sequence[Nodes]) -> "Trees":
        sizes = np.array([len(tree.is_leaf) for tree in trees])
        roots, nodes = sizes.cumsum() - sizes, Nodes(*map(np.concatenate, zip(*trees, strict=True)))
        is_leaf = nodes.is_leaf.astype(bool)
        children = np.where(
            is_leaf, np.arange(sizes.sum()), np.stack([nodes.left, nodes.right]) + roots.repeat(sizes)
        )
        columns, places = np.unique(np.where(is_leaf, 0, nodes.column), return_inverse=True)
        values = nodes.values.reshape(len(is_leaf), -1)
        return Trees(roots, np.ascontiguousarray(children.T), columns, places, nodes.threshold, values)

    def sums(self, x: Matrix, groups: int = 1) -> Floats:
        """The values of each row's leaves, summed over the trees. Tree `n` counts for the group `n % groups`.

        Cost: rows times trees times their depth.
        """
        x, size, parts = x[:, self.columns], max(WALKS_AT_ONCE // len(self.roots), 1), []
        for start in range(0, x.shape[0], size):
            rows = dense(x[start : start + size])
            values = self.values.take(self._leaves(rows), axis=0)
            parts.append(np.hstack(list(values.reshape(-1, groups, len(rows), values.shape[1]).sum(axis=0))))
        return np.vstack(parts)

    def _leaves(self, rows: Floats) -> Integers:
        """The leaf of every row in the first tree, then in the second, and so on."""
        cells, children = rows.ravel(), self.children.ravel()
        nodes = leaves = self.roots.repeat(len(rows))
        walks, row_starts = (
            np.arange(len(nodes)),
            np.tile(np.arange(len(rows)) * rows.shape[1], len(self.roots)),
        )
        while len(nodes):
            for _ in range(STEPS_AT_ONCE):
                goes_right = cells.take(row_starts + self.places.take(nodes)) > self.thresholds.take(nodes)
                nodes = children.take(2 * nodes + goes_right)
            leaves[walks] = nodes
            going = np.flatnonzero(children.take(2 * nodes) != nodes)
            nodes, walks, row_starts = nodes.take(going), walks.take(going), row_starts.take(going)
        return leaves


@dataclass
class Forest:
    trees: Trees

    def predict_proba(self, x: Matrix) -> Floats:
        return self.trees.sums(x) / len(self.trees.roots)


@dataclass
class Boosting:
    """Each round has a tree for each class, or one tree for the second of two classes."""

    trees: Trees
    baseline: Floats
    classes_: Integers

    def predict_proba(self, x: Matrix) -> Floats:
        return from_decisions(self.baseline + self.trees.sums(x, groups=len(self.baseline)))
