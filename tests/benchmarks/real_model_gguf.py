"""Download a SmolLM2 instruct model and write it as the GGUF file that llama.cpp serves.

llama.cpp's own converter needs PyTorch and a source checkout.
`real_model.py` runs this in a virtual environment of its own.

    python real_model_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct model.gguf
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (teaches NumPy the bfloat16 that the weights are stored in)
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file


def add_sizes(writer, config):
    heads = config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)


def add_vocabulary(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def interleaved(weights, heads):
    """Transformers rotates the two halves of each head; llama.cpp rotates neighbouring pairs."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def add_weights(writer, folder, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in load_file(folder / "model.safetensors").items():
        if name.endswith("q_proj.weight"):
            weights = interleaved(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = interleaved(weights, config["num_key_value_heads"])
        writer.add_tensor(names.get_name(name, [".weight"]), weights.astype("float32"))  # exact


def main(model, out):
    folder = Path(snapshot_download(model, allow_patterns=["*.json", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_bytes())
    draft = Path(f"{out}.new")
    writer = gguf.GGUFWriter(draft, "llama")
    writer.add_name(model)
    add_sizes(writer, config)
    add_vocabulary(writer, folder)
    add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    draft.replace(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
