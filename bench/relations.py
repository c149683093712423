"""Times situ's training step and situ relate, beside PyTorch and transformers on the same clips and weights.

Run it with an interpreter that has the packages of toolchain/peer.txt, after make build:

    python bench/relations.py step vsann_train_lb.json --encoder minilm
    python bench/relations.py relate vsann_train_lb.json --model FOLDER_OF_A_SEQUENCE_MODEL
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
import transformers as hf

ENCODERS = {"minilm": "sentence-transformers/all-MiniLM-L6-v2", "roberta": "FacebookAI/roberta-base"}
LABELS = ["Causes", "Enables", "Reaction To", "NoRel"]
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


def step(args: argparse.Namespace, clips: list[Any], file: Path) -> None:
    """Time the second epoch, since the first compiles."""
    command = [args.situ, "train", "relations", file, "--model", "sequence", "--encoder", args.encoder]
    command += ["--epochs", "2", "--patience", "0", "--precision", args.precision, "--out", file.parent / "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as child:
        assert child.stderr
        first, second = (time.perf_counter() for line in child.stderr if ", epoch " in line)

    model = hf.AutoModelForSequenceClassification.from_pretrained(ENCODERS[args.encoder], num_labels=4).train()
    inputs = batches(clips, hf.AutoTokenizer.from_pretrained(ENCODERS[args.encoder]))
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
    began = 0.0
    for i, (part, batch) in enumerate(inputs[-1:] + inputs):
        if i == 1:
            began = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, enabled=args.precision != "f32"):
            loss = model(**batch, labels=torch.tensor(part) % 4).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
    ours, theirs = (second - first) / len(inputs), (time.perf_counter() - began) / len(inputs)
    print(
        f"a step of {BATCH} in {args.precision}: situ {ours:.3f} s, PyTorch {theirs:.3f} s: {theirs / ours:.2f} times"
    )


def peer(args: argparse.Namespace, clips: list[Any], _: Path) -> None:
    """Print transformers' labels, and the time that it takes once it has done one clip."""
    tokenizer = hf.AutoTokenizer.from_pretrained(args.model)
    dtype = torch.float32 if args.precision == "f32" else torch.bfloat16
    model = hf.AutoModelForSequenceClassification.from_pretrained(args.model, dtype=dtype).eval()
    labels: dict[int, int] = {}
    with torch.inference_mode():
        for some in (clips[:1], clips):
            began = time.perf_counter()
            for part, batch in batches(some, tokenizer):
                labels.update(zip(part, model(**batch).logits.argmax(1).tolist(), strict=True))
    print(json.dumps([time.perf_counter() - began, [labels[i] for i in sorted(labels)]]))


def timed(*command: str | Path) -> tuple[float, str]:
    began = time.perf_counter()
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - began, output


def relate(args: argparse.Namespace, clips: list[Any], file: Path) -> None:
    """Time both from start to exit, and beyond what one clip takes. situ's compiled network is cached."""
    one = file.with_name("one.json")
    one.write_text(json.dumps(clips[:1]))
    command = [args.situ, "relate", "--relations", args.model, "--precision", args.precision]
    _, (start, _), (ours, output) = (timed(*command, each) for each in (one, one, file))
    answers = [LABELS.index(r["label"]) for line in output.splitlines()[2::5] for r in json.loads(line)["relations"]]
    print(f"{len(answers)} pairs: situ in {args.precision} {ours:.2f} s, or {ours - start:.2f} s once started")
    for precision in args.peer or [args.precision]:
        flags = ["--model", args.model, "--precision", precision, "--clips", str(len(clips))]
        theirs, output = timed(sys.executable, __file__, "peer", file, *flags)
        work, labels = json.loads(output)
        same = sum(a == b for a, b in zip(answers, labels, strict=True)) / len(answers)
        print(
            f"transformers in {precision} {theirs:.2f} s ({theirs / ours:.2f} times), "
            f"or {work:.2f} s once started ({work / (ours - start):.2f} times); {same:.1%} agree"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["step", "relate", "peer"])
    parser.add_argument("annotations", type=Path)
    parser.add_argument("--clips", type=int, default=40, help="how many of the file's last clips to use")
    parser.add_argument("--encoder", choices=ENCODERS, default="minilm")
    parser.add_argument("--model", help="for relate: a model from situ train relations --model sequence")
    parser.add_argument("--precision", choices=["f32", "bf16"], default="bf16")
    parser.add_argument("--peer", action="append", choices=["f32", "bf16"], help="transformers' own precisions")
    parser.add_argument("--situ", default=Path(__file__).resolve().parent.parent / "bin/situ")
    args = parser.parse_args()
    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    clips = json.loads(args.annotations.read_text())[-args.clips :]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "clips.json")
        file.write_text(json.dumps(clips))
        {"step": step, "relate": relate, "peer": peer}[args.job](args, clips, file)


if __name__ == "__main__":
    main()
