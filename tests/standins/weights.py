"""The model that CI gives the embedded engine: the demo's own, or untrained weights while the hub will not serve it.

Untrained weights write nonsense, but the engine, its grammars and all of Wardmote around them are the real ones.
"""

import json
import random
import shutil
import struct
import sys
from math import prod
from pathlib import Path

from huggingface_hub import hf_hub_download, snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from tests.demo import SMALL_MODEL

TOKENIZER = "distilbert/distilgpt2"
TOKENS, END, WIDTH = 50_257, "<|endoftext|>", 64
CONFIG = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "hidden_act": "silu",
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
    "num_key_value_heads": 1,
    "vocab_size": TOKENS,
    "eos_token_id": TOKENS - 1,
    "max_position_embeddings": 8_192,
    "rms_norm_eps": 1e-5,
    "rope_theta": 10_000,
    "tie_word_embeddings": True,
}
CHAT = {"eos_token": END, "chat_template": "{% for message in messages %}{{ message.content }}\n{% endfor %}"}
MATRICES = [*(f"self_attn.{part}_proj" for part in "qkvo"), "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"]
SHAPES = {
    "model.embed_tokens.weight": [TOKENS, WIDTH],
    "model.norm.weight": [WIDTH],
    "model.layers.0.input_layernorm.weight": [WIDTH],
    "model.layers.0.post_attention_layernorm.weight": [WIDTH],
    **{f"model.layers.0.{name}.weight": [WIDTH, WIDTH] for name in MATRICES},
}


def write_untrained(folder):
    """Write a Llama of one layer, with random weights, into this folder."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(hf_hub_download(TOKENIZER, "tokenizer.json"), folder / "tokenizer.json")
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "tokenizer_config.json").write_text(json.dumps(CHAT))
    chance, index, data = random.Random(1), {}, b""
    for name, shape in SHAPES.items():
        tensor = struct.pack(f"<{prod(shape)}f", *(chance.gauss(0, 0.1) for _ in range(prod(shape))))
        index[name] = {"dtype": "F32", "shape": shape, "data_offsets": [len(data), len(data) + len(tensor)]}
        data += tensor
    header = json.dumps(index).encode()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + data)


def main(folder):
    """Print the model's name. One that the hub says does not exist is an error, and gets no substitute."""
    try:
        snapshot_download(SMALL_MODEL.removeprefix("local:"), allow_patterns=["config.json"])
    except LocalEntryNotFoundError as error:
        print(error, file=sys.stderr)
        print(f"WARNING: {SMALL_MODEL} is unavailable, and is NOT tested. Using untrained weights.", file=sys.stderr)
        write_untrained(folder)
        print(f"local:{folder}")
    else:
        print(SMALL_MODEL)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
