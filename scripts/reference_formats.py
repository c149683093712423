"""Writes a few tensors in each format of checkpoint, for the tests of internal/nn/checkpoint.

Run from the repository's root: python scripts/reference_formats.py PYTHON2
Needs: pip install torch safetensors. PYTHON2 is a Python 2.7 with NumPy, which the oldest checkpoints were pickled by.
"""

import argparse
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

OUT = Path("internal/nn/checkpoint/testdata")

# Caffe2's pickles, and PyTorch 0.1's legacy file, whose storage is a part of another.
PYTHON2 = """
import collections, cPickle, struct, sys, types
import numpy as np
weight = np.arange(24, dtype="f4").reshape(2, 3, 4) / 4
blobs = {"weight": weight, "strided": np.asfortranarray(weight), "half": weight.astype("f2"), "steps": np.array(7)}
for protocol in 0, 2:
    cPickle.dump({"net": blobs, "lr": 0.1}, open("python2-%d.pkl" % protocol, "wb"), protocol)

sys.modules["torch"], sys.modules["torch._utils"] = torch, utils = types.ModuleType("t"), types.ModuleType("u")
exec "def _rebuild_tensor(): pass" in utils.__dict__
utils._rebuild_tensor.__module__ = "torch._utils"
for name in "FloatStorage", "HalfStorage", "LongStorage":
    setattr(torch, name, type(name, (), {"__module__": "torch"}))
class Storage(object):
    def __init__(self, *id): self.id = ("storage",) + id
class Tensor(object):
    def __init__(self, *args): self.args = args
    def __reduce__(self): return utils._rebuild_tensor, self.args
shape, strides = (2L, 3L, 4L), (12L, 4L, 1L)
net = collections.OrderedDict([
    ("weight", Tensor(Storage(torch.FloatStorage, "a", "cpu", 48L, None), 0L, shape, strides)),
    ("strided", Tensor(Storage(torch.FloatStorage, "a", "cpu", 48L, ("v", 24L, 24L)), 0L, shape, (1L, 2L, 6L))),
    ("half", Tensor(Storage(torch.HalfStorage, "b", "cpu", 24L, None), 0L, shape, strides)),
    ("steps", Tensor(Storage(torch.LongStorage, "c", "cpu", 1L, None), 0L, (), ())),
])
with open("python2-legacy.pth", "wb") as file:
    for value in 0x1950A86A20F9469CFC6C, 1001, {"little_endian": True}, {"net": net}, ["a", "b", "c"]:
        pickler = cPickle.Pickler(file, 2)
        pickler.persistent_id = lambda value: value.id if isinstance(value, Storage) else None
        pickler.dump(value)
    for values in np.append(weight, weight.ravel("F")), blobs["half"], blobs["steps"]:
        file.write(struct.pack("<q", values.size) + values.tobytes())
"""


def main() -> None:
    weight = torch.arange(-1, 24.0)[1:].div_(4).view(2, 3, 4)
    strided = weight.permute(2, 0, 1).contiguous().permute(1, 2, 0)
    net = {"weight": torch.nn.Parameter(weight), "strided": strided, "half": weight.half(), "steps": torch.tensor(7)}
    # Training leaves other things beside the weights.
    saved = {"net": net, "rest": [torch.zeros(3).double(), argparse.Namespace(lr=0.1, tags={"a"}), 2**70, None, True]}
    torch.save(saved, OUT / "zip.pth")
    torch.save(saved, OUT / "zip-4.pth", pickle_protocol=4)
    torch.save(saved, OUT / "legacy.pth", _use_new_zipfile_serialization=False)
    save_file({f"net.{name}": tensor.contiguous().clone() for name, tensor in net.items()}, OUT / "model.safetensors")
    arrays = {name: tensor.detach().numpy() for name, tensor in net.items()} | {"strided": np.asfortranarray(weight)}
    for protocol in 0, 2, 4, 5:
        (OUT / f"python3-{protocol}.pkl").write_bytes(pickle.dumps({"net": arrays}, protocol))
    torch.save(torch.nn.Linear(1, 1), OUT / "module.refused")

    subprocess.run([sys.argv[1], "-c", PYTHON2], cwd=OUT, check=True)
    # That file was not written by PyTorch, so PyTorch must agree on what it holds.
    old = torch.load(OUT / "python2-legacy.pth", weights_only=False)["net"]
    assert all(torch.equal(old[name], tensor) for name, tensor in net.items())


if __name__ == "__main__":
    main()
