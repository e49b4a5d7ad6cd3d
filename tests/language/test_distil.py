import numpy as np
import pytest

from vaultsync.language import distil


def test_numpy_gives_the_vectors_that_onnxruntime_gives():
    pytest.importorskip("onnxruntime")
    ids = np.array([[101, token, 102] for token in range(2000, 30000, 400)])
    ours, theirs = (network(ids) for network in (distil.original(), distil.quantized()))
    ours, theirs = (side - side.mean(axis=0) for side in (ours, theirs))
    ours, theirs = (side / np.linalg.norm(side, axis=1, keepdims=True) for side in (ours, theirs))
    cosines = ours @ theirs.T
    assert cosines.argmax(axis=1).tolist() == list(range(len(ids)))
    assert cosines.diagonal().mean() > 0.97
