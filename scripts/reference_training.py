"""Write the tiny models, and the goldens from transformers, that the Go tests of training compare with.

Needs torch and transformers. Run it from anywhere: python scripts/reference_training.py
"""

import json
from pathlib import Path
from typing import Any

import torch
import transformers as hf
from reference_text import MINILM, MINILM_REVISION, TEXTS
from safetensors.torch import save_file
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer

DATA = Path(__file__).resolve().parent.parent / "features" / "transformer" / "testdata"
ROBERTA = "FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b"
BART = "facebook/bart-base", "aadd2ab0ae0c8268c7c9693540e9904811f36177"
EVENTS = [
    "walk.01 <Arg0> man in a red coat <ADir> towards the door",
    "fall.01 <Arg1> woman <AScn> in a kitchen",
    "push.01 <Arg0> boy <Arg1> girl in blue",
    "run.02 <Arg0> dog",
    "look.01 <Arg0> girl in blue <Arg1> boy <AMnr> angrily",
    "open.01 <Arg0> woman <Arg1> the door <APrp> to leave",
]
ANSWERS = [" cause", " enable", " reaction", " none"]
PROMPTS = ["A courier in a yellow coat <mask> and rings the bell.", "The dog <mask>", "She fell."]
STEPS, BATCH = 20, 3
NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}


def write_tiny() -> None:
    """Write a BERT, a RoBERTa and a BART of a few thousand random weights each."""
    torch.manual_seed(1)
    corpus = [*EVENTS, "* ** " + "".join(ANSWERS)] * 2
    pieces, pairs = BertWordPieceTokenizer(), ByteLevelBPETokenizer()
    pieces.train_from_iterator(corpus, show_progress=False)
    pairs.train_from_iterator(corpus, special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"], show_progress=False)
    both = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
    both |= {"max_position_embeddings": 130}
    wide: dict[str, Any] = {"initializer_range": 0.2, **both}
    halves = {"layers": 2, "attention_heads": 2, "ffn_dim": 24}
    sides = {f"{side}_{key}": value for side in ("encoder", "decoder") for key, value in halves.items()}
    words, tokens = pieces.get_vocab_size(), pairs.get_vocab_size()
    models = {
        "bert": hf.BertForSequenceClassification(hf.BertConfig(vocab_size=words, num_labels=4, **wide)),
        "roberta": hf.RobertaForSequenceClassification(hf.RobertaConfig(vocab_size=tokens, num_labels=4, **wide)),
        "bart": hf.BartForConditionalGeneration(
            hf.BartConfig(vocab_size=tokens, d_model=16, max_position_embeddings=128, init_std=0.2, **sides)
        ),
    }
    for name, model in models.items():
        model.config.save_pretrained(DATA / name)
        (pieces if name == "bert" else pairs).save_model(str(DATA / name))
        weights = {key: value.detach().half() for key, value in model.named_parameters()}
        save_file(weights, DATA / name / "model.safetensors", {"format": "pt"})


def steps(model: hf.PreTrainedModel, tokenizer: hf.PreTrainedTokenizerBase, rate: float) -> dict[str, object]:
    """Take twenty steps of AdamW, with warm-up and clipping, through the events in turn."""
    groups = [
        {"params": [p for p in model.parameters() if p.ndim > 1], "weight_decay": 0.1},
        {"params": [p for p in model.parameters() if p.ndim == 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, lr=rate)
    schedule = hf.get_linear_schedule_with_warmup(optimiser, 4, STEPS)
    losses = []
    for step in range(STEPS):
        members = [(step * BATCH + i) % len(EVENTS) for i in range(BATCH)]
        labels = torch.tensor([i % 4 for i in members])
        if model.config.is_encoder_decoder:
            answers = torch.tensor([tokenizer(word, add_special_tokens=False).input_ids[0] for word in ANSWERS])
            labels = answers[(labels[:, None] + torch.arange(4)) % 4]
        loss = model(**tokenizer([EVENTS[i] for i in members], padding=True, return_tensors="pt"), labels=labels).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        losses.append(round(loss.item(), 6))
    return {"rate": rate, "losses": losses}


def searches(
    model: hf.PreTrainedModel, tokenizer: hf.PreTrainedTokenizerBase, texts: list[str]
) -> list[dict[str, object]]:
    """Keep all four beams of a search over the whole vocabulary."""
    start = model.config.decoder_start_token_id
    model.generation_config = hf.GenerationConfig(decoder_start_token_id=start, eos_token_id=2, pad_token_id=1)
    rows: list[dict[str, object]] = []
    for text in texts:
        inputs = tokenizer(text, return_tensors="pt")
        beams = model.generate(**inputs, num_beams=4, num_return_sequences=4, early_stopping=True, max_new_tokens=16)
        found = [beam[: beam.index(2) + 1] if 2 in beam else beam for beam in beams[:, 1:].tolist()]
        rows.append({"source": inputs.input_ids[0].tolist(), "beams": found})
    return rows


def main() -> None:
    write_tiny()
    classify, generate, tokens = hf.AutoModelForSequenceClassification, hf.AutoModelForSeq2SeqLM, hf.AutoTokenizer
    training = {}
    for name in ("bert", "roberta"):
        model = classify.from_pretrained(DATA / name, dtype=torch.float32, **NO_DROPOUT)
        training[name] = steps(model, tokens.from_pretrained(DATA / name), 1e-2)
    tiny = generate.from_pretrained(DATA / "bart", dtype=torch.float32, dropout=0.0)
    training["bart"] = steps(tiny, tokens.from_pretrained(DATA / "bart"), 1e-2)
    minilm = classify.from_pretrained(MINILM, revision=MINILM_REVISION, num_labels=4, **NO_DROPOUT)
    with torch.no_grad():
        minilm.classifier.weight.copy_(torch.arange(4 * 384).reshape(4, 384) % 7 / 50 - 0.06)
        minilm.classifier.bias.zero_()
    training["minilm"] = steps(minilm, tokens.from_pretrained(MINILM, revision=MINILM_REVISION), 1e-4)

    tokenizer = tokens.from_pretrained(ROBERTA[0], revision=ROBERTA[1])
    roberta = hf.AutoModel.from_pretrained(ROBERTA[0], revision=ROBERTA[1])
    states = []
    for text in (EVENTS[0], TEXTS[-1]):
        inputs = tokenizer(text, return_tensors="pt")
        with torch.no_grad():
            last = roberta(**inputs).last_hidden_state[0]
        every = [round(x, 5) for x in last.flatten()[::97].tolist()]
        states.append({"source": inputs.input_ids[0].tolist(), "every97": every})
    spaced = [*TEXTS, "a  b   c\n\nd \t e  ", "</s> <s> <mask> stay text", " 12 345"]
    goldens = {
        "events": EVENTS,
        "training": training,
        "words": {t: tokenizer(t, add_special_tokens=False, split_special_tokens=True).input_ids for t in spaced},
        "states": states,
        "searches": searches(generate.from_pretrained(BART[0], revision=BART[1]), tokenizer, PROMPTS),
    }
    lines = ",\n".join(f'"{key}":{json.dumps(value, separators=(",", ":"))}' for key, value in goldens.items())
    (DATA / "reference.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
