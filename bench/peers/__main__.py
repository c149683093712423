"""Answers each line such as ["video.events", "hall.mp4"] with that function's result. rows/timing.py runs it."""

import contextlib
import importlib
import json
import os
import sys

import torch

TRAINING = {"moments.step", "relations.epoch"}

os.environ |= {"CUDA_VISIBLE_DEVICES": "", "TRANSFORMERS_VERBOSITY": "error", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}

for line in sys.stdin:
    name, *args = json.loads(line)
    module, function = name.split(".")
    with contextlib.redirect_stdout(sys.stderr), torch.inference_mode(name not in TRAINING):
        answer = getattr(importlib.import_module(f"peers.{module}"), function)(*args)
    print(json.dumps(answer), flush=True)
