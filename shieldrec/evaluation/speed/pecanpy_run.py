"""Time PecanPy on a saved graph: python pecanpy_run.py GRAPH.npz VECTORS.npy SETTINGS_AS_JSON

PecanPy needs NumPy 1, so this file runs under its own interpreter and imports nothing of ShieldRec.
"""

import json
import os
import sys
import time

import numpy as np


def main(graph: str, vectors: str, settings: str) -> None:
    """Prints wall and CPU seconds: of an embedding, and of the compiling that every call repeats."""
    from pecanpy.pecanpy import PreCompFirstOrder

    walker = PreCompFirstOrder(workers=os.cpu_count(), random_state=0)
    walker.read_npz(graph, weighted=True, implicit_ids=True)
    walker.simulate_walks(1, 1)
    start = _clocks()
    walker.simulate_walks(1, 1)
    compiled = _clocks()
    result = walker.embed(**json.loads(settings))
    print(json.dumps([list(_clocks() - compiled), list(compiled - start)]), file=sys.stderr)
    np.save(vectors, result)


def _clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


if __name__ == "__main__":
    main(*sys.argv[1:])
