"""A truncated singular value decomposition."""

import numpy as np
from scipy.sparse import spmatrix

OVERSAMPLES = 4
POWER_ITERATIONS = 2


def randomised_svd(matrix: np.ndarray | spmatrix, rank: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """U S and V, such that `matrix` is about U S V', by the randomised range finder of Halko, Martinsson and
    Tropp (2011). scikit-learn has it too, but takes longer to load than a small scan."""
    wide = matrix.shape[0] < matrix.shape[1]
    tall = matrix.T if wide else matrix
    basis = np.random.RandomState(seed).normal(size=(tall.shape[1], rank + OVERSAMPLES)).astype(np.float32)
    for _ in range(POWER_ITERATIONS):
        basis = tall.T @ (tall @ basis)
    basis = np.linalg.qr(tall @ basis).Q
    rotation, strengths, right = np.linalg.svd((tall.T @ basis).T, full_matrices=False)
    left, right = basis @ rotation[:, :rank], right[:rank].T
    return (right * strengths[:rank], left) if wide else (left * strengths[:rank], right)
