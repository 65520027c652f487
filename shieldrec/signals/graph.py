"""The user graph that DeepWalk walks on."""

import numpy as np
from scipy.sparse import csr_matrix, diags

from shieldrec.signals.neighbours import nearest
from shieldrec.signals.svd import randomised_svd
from shieldrec.threads import single_threaded


@single_threaded()
def user_graph(matrix: csr_matrix, neighbours: int = 10, dimensions: int = 32, seed: int = 0) -> csr_matrix:
    """Link each row of `matrix` (users by features) to its nearest rows, in both directions.

    The paper does not say what its edges are. Here they are weighted by the cosine between rows, taken
    in a randomised SVD of `dimensions` columns, so that no users-by-users table is ever formed.
    """
    size = matrix.shape[0]
    sketch = _sketch(csr_matrix(matrix, dtype=np.float32), dimensions, seed)
    found, cosines = nearest(sketch, sketch, neighbours, skip=np.arange(size))
    rows, places = np.nonzero(cosines > 0)
    graph = csr_matrix((cosines[rows, places], (rows, found[rows, places])), shape=(size, size))
    return graph.maximum(graph.T).tocsr()


def _sketch(matrix: csr_matrix, dimensions: int, seed: int) -> np.ndarray:
    norms = np.sqrt(matrix.power(2) @ np.ones(matrix.shape[1], np.float32))
    return randomised_svd(diags(1 / np.maximum(norms, 1e-12)) @ matrix, dimensions, seed)[0]
