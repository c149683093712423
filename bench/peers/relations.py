"""The Event-Sequence model in transformers."""

import json
from pathlib import Path
from typing import Any

import torch
import transformers as hf

from . import DTYPE, timed

ENCODERS = {"minilm": "sentence-transformers/all-MiniLM-L6-v2", "roberta": "FacebookAI/roberta-base"}
OTHERS = [0, 1, 3, 4]
BATCH = 16


def write(event: dict[str, Any]) -> str:
    """Write an event with its base arguments."""
    roles = sorted(event["Args"], key=lambda key: int(event["Arg_List"][key]))
    base = [f"<{key[:4]}> {event['Args'][key].strip()}" for key in roles if key[:4] in ("Arg0", "Arg1", "Arg2")]
    return " ".join([event["VerbID"], *base])


def batches(clips: list[Any], tokenizer: hf.PreTrainedTokenizerBase) -> list[tuple[list[int], Any]]:
    """Batch the Event-Sequence model's inputs by length, each padded only to its longest."""
    texts = []
    for clip in clips:
        events = [write(clip[f"Ev{i}"]) for i in range(1, 6)]
        for other in OTHERS:
            marks = {min(other, 2): "* ", max(other, 2): "** "}
            texts.append(tokenizer.sep_token.join(marks.get(i, "") + text for i, text in enumerate(events)))
    ids = tokenizer(texts).input_ids
    order = sorted(range(len(ids)), key=lambda i: len(ids[i]))
    parts = [order[i : i + BATCH] for i in range(0, len(order), BATCH)]
    return [(part, tokenizer.pad({"input_ids": [ids[i] for i in part]}, return_tensors="pt")) for part in parts]


def epoch(file: str, encoder: str) -> tuple[float, int]:
    """Returns an epoch's time, and its steps."""
    model = hf.AutoModelForSequenceClassification.from_pretrained(ENCODERS[encoder], num_labels=4).train()
    inputs = batches(json.loads(Path(file).read_text()), hf.AutoTokenizer.from_pretrained(ENCODERS[encoder]))
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)

    def learn(some: list[tuple[list[int], Any]]) -> None:
        for part, batch in some:
            with torch.autocast("cpu", torch.bfloat16, enabled=DTYPE == torch.bfloat16):
                loss = model(**batch, labels=torch.tensor(part) % 4).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()

    learn(inputs[-1:])
    return timed(lambda: learn(inputs)), len(inputs)


def labelling(file: str, folder: str) -> float:
    clips, tokenizer = json.loads(Path(file).read_text()), hf.AutoTokenizer.from_pretrained(folder)
    model = hf.AutoModelForSequenceClassification.from_pretrained(folder, num_labels=4, dtype=DTYPE).eval()

    def label(some: list[Any]) -> None:
        for _, batch in batches(some, tokenizer):
            model(**batch).logits.argmax(1)

    label(clips[:1])
    return timed(lambda: label(clips))
