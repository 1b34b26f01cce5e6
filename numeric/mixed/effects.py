"""The random effects: their covariance and law, in each group."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from numeric.arrays import FloatArray
from numeric.covariance import covariance_root
from numeric.errors import InputError
from numeric.float64 import evaluate
from numeric.listing import listed
from numeric.mixed.inputs import is_frame, labelled_covariance, own_labels, texts
from numeric.model import Model
from numeric.model.laws import LAWS, Law, resolve_law
from numeric.model.links import Link


class Blocks:
    """A block-diagonal covariance Ω. Its parameters are each block's lower triangle, column by column."""

    def __init__(self, name: str, given: Any, names: list[str] | None) -> None:
        parts = [] if given is None else _split(given)
        self.matrices: list[FloatArray] = []
        self.pairs: list[tuple[int, int]] = []
        self.size = 0
        for index, part in enumerate(parts):
            labels = names[self.size : self.size + len(part)] if names and is_frame(part) else None
            block = labelled_covariance(f"{name}[{index}]" if len(parts) > 1 else name, part, labels)
            end = self.size + len(block)
            self.pairs += [(i, j) for j in range(self.size, end) for i in range(j, end)]
            self.matrices.append(block)
            self.size = end
        # A law with its own spread has no covariance, but is still one random intercept.
        self.size = self.size if parts else 1
        self.omega = np.zeros((self.size, self.size))
        start = 0
        for block in self.matrices:
            self.omega[start : start + len(block), start : start + len(block)] = block
            start += len(block)
        self.root = covariance_root(self.omega)

    def from_cholesky(self) -> FloatArray:
        """Return the Jacobian of the parameters with respect to the same entries of L, where Ω = L L′."""
        try:
            L = np.linalg.cholesky(self.omega) if self.pairs else self.omega
        except np.linalg.LinAlgError:
            raise InputError("A singular random_cov has no unique Cholesky factor. Give beta_cov.") from None
        pairs = self.pairs
        entries = [[(i == k) * L[j, m] + (j == k) * L[i, m] for k, m in pairs] for i, j in pairs]
        return np.reshape(entries, (len(pairs), len(pairs)))


class RandomEffects:
    """Where `random_cov` or `law` is a mapping, each of its keys is a group."""

    def __init__(self, random_cov: Any, law: Any, names: Any) -> None:
        by_group = [given for given in (random_cov, law) if isinstance(given, Mapping)]
        self.groups = texts("The groups", list(by_group[0])) if by_group else None
        if by_group and (not self.groups or set(map(str, by_group[-1])) != set(self.groups)):
            raise InputError("random_cov and law must each name the same groups, and at least one.")
        self.names = _names(names, random_cov)
        self.laws: list[Law] = [resolve_law(given) for given in self._each(law)]
        if isinstance(random_cov, Mapping):
            labelled = zip(self.groups or [], self._each(random_cov), strict=True)
            self.blocks = [Blocks(f"random_cov[{group!r}]", cov, self.names) for group, cov in labelled]
            self._estimated = self.blocks
        else:
            self._estimated = [Blocks("random_cov", random_cov, self.names)]
            self.blocks = self._estimated * len(self.laws)
        self.size = self.blocks[0].size
        self.parameter_count = sum(len(blocks.pairs) for blocks in self._estimated)
        self.normal = all(law == LAWS["normal"] for law in self.laws)
        own = [Model(law=law).own_variance for law in self.laws]
        self._scaled = [variance is None for variance in own]
        self.own_variances = np.array([float(variance or 0) for variance in own])
        self._check()

    def _each(self, given: Any) -> list[Any]:
        if isinstance(given, Mapping):
            by_text = {str(group): value for group, value in given.items()}
            return [by_text[group] for group in self.groups or []]
        return [given] * len(self.groups or [None])

    def _check(self) -> None:
        if len(sizes := {blocks.size for blocks in self.blocks}) > 1:
            raise InputError(f"Every group needs the same number of random effects, got {listed(sizes)}.")
        if self.names is not None and len(self.names) != self.size:
            raise InputError(f"random_names has {len(self.names)} names for {self.size} random effects.")
        for law, scaled, blocks in zip(self.laws, self._scaled, self.blocks, strict=True):
            if not scaled and blocks.matrices:
                raise InputError(f"The law {law.label} carries its own spread: give no random_cov for it.")
            if scaled and not blocks.matrices:
                raise InputError("random_cov is missing. Give the variance of the random effects.")
            if law != LAWS["normal"] and self.size > 1:
                raise InputError(
                    f"The law {law.label} describes one random intercept, but random_cov has {self.size} "
                    "effects. Several blocks and random slopes need the normal law."
                )

    def _members(self, group: np.ndarray) -> Iterator[tuple[int, Any]]:
        if self.groups is None:
            yield 0, slice(None)
        else:
            yield from ((index, group == index) for index in np.unique(group))

    def covariance(self, Z: FloatArray, W: FloatArray, group: np.ndarray) -> FloatArray:
        """Return z′Ωw for each row. Going through a root of Ω keeps z′Ωz from rounding below 0."""
        result = np.empty(len(Z))
        for index, members in self._members(group):
            root = self.blocks[index].root.T
            left = root @ Z[members].T
            result[members] = np.einsum("ij,ij->j", left, left if W is Z else root @ W[members].T)
        return result

    def covariance_gradient(self, Z: FloatArray, W: FloatArray, group: np.ndarray) -> FloatArray:
        """Return the derivatives of z′Ωw: one row a parameter, one column a row of Z."""
        gradient = np.empty((self.parameter_count, len(Z)))
        entries = ((index, pair) for index, blocks in enumerate(self._estimated) for pair in blocks.pairs)
        for row, (index, (i, j)) in zip(gradient, entries, strict=True):
            row[:] = Z[:, i] * W[:, i] if i == j else Z[:, i] * W[:, j] + Z[:, j] * W[:, i]
            if len(self._estimated) > 1:
                row[group != index] = 0
        return gradient

    def from_cholesky(self) -> list[FloatArray]:
        return [blocks.from_cholesky() for blocks in self._estimated]

    def average(
        self, quantity: str, link: Link, group: np.ndarray, eta: FloatArray, v: FloatArray
    ) -> FloatArray:
        """Return a named quantity under each row's own law."""
        result = np.empty(len(eta))
        for index, members in self._members(group):
            variance = v[members] if self._scaled[index] else None
            result[members] = evaluate(quantity, eta[members], var=variance, link=link, law=self.laws[index])
        return result


def _split(given: Any) -> list[Any]:
    """Return the blocks: a matrix is one, and a list of matrices or of variances is several."""
    if isinstance(given, np.ndarray):
        given = given.tolist()
    if not isinstance(given, list | tuple) or not given:
        return [given]
    return [given] if any(_depth(item) == 1 for item in given) else list(given)


def _depth(item: Any) -> int:
    if isinstance(item, list | tuple):
        return 2 if item and isinstance(item[0], list | tuple | np.ndarray) else 1
    return getattr(item, "ndim", 0)


def _names(names: Any, random_cov: Any) -> list[str] | None:
    """Return the effects' names in one list, from a list of names a block or from labelled frames."""
    if names is None:
        first = next(iter(random_cov.values())) if isinstance(random_cov, Mapping) else random_cov
        names = [own_labels(block) if is_frame(block) else None for block in _split(first)]
        if not all(names):
            return None
    blocks = names if isinstance(names, list | tuple) else [names]
    return [name for block in blocks for name in texts("random_names", block, distinct=False)]
