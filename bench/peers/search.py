"""Exact search of a store's vectors."""

import functools
import json
import sqlite3
import time
from contextlib import closing
from typing import Any

import numpy as np
import torch
import transformers as hf

from . import DTYPE, timed

XCLIP = "microsoft/xclip-base-patch32"
PART = 500_000


@functools.cache
def tower() -> tuple[Any, Any]:
    return hf.AutoTokenizer.from_pretrained(XCLIP), hf.XCLIPModel.from_pretrained(XCLIP, dtype=DTYPE).eval()


def embed(text: str) -> Any:  # noqa: ANN401
    tokenizer, model = tower()
    return model.text_projection(model.text_model(**tokenizer([text], return_tensors="pt")).pooler_output)[0].float()


def seconds(store: str, texts: list[str]) -> tuple[float, float]:
    """Returns the time to read all vectors, and that of a query once they are in memory."""
    vector = embed("warm-up").numpy()
    reading, query = 0.0, min(timed(functools.partial(embed, text)) for text in texts)
    with closing(sqlite3.connect(f"{store}/situ.db")) as db:
        rows, began = db.execute("SELECT vectors FROM features"), time.perf_counter()
        while part := rows.fetchmany(PART):
            halves = np.frombuffer(bytearray().join(row[0] for row in part), np.float16)
            matrix = torch.from_numpy(halves).float().numpy().reshape(-1, len(vector))
            reading += time.perf_counter() - began
            query += min(timed(functools.partial(best, matrix, vector)) for _ in texts)
            began = time.perf_counter()
    return reading, query


def best(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return np.argpartition(matrix @ vector, -10)[-10:]


def parsing(store: str) -> float:
    with closing(sqlite3.connect(f"{store}/situ.db")) as db:
        return timed(lambda: sum(len(json.loads(text)["ssrs"]) for (text,) in db.execute("SELECT record FROM events")))
