"""SmolLM2-360M-Instruct behind llama.cpp's server on loopback, for benchmarks/reading.py and tests/integrations/reader.

llama.cpp reads GGUF, and its converter is not in conda-forge's package. So the maker's own safetensors are written
as GGUF here, with the `gguf` library, and quantised to 8 bits.
"""

import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"
TOOLS = Path(__file__).parents[1] / ".venv-tools"
WEIGHTS = TOOLS / "smollm2-360m-instruct-q8_0.gguf"


def convert(target: Path) -> None:
    import gguf
    import numpy as np
    from huggingface_hub import hf_hub_download

    config, tokenizer, chat = (
        json.loads(Path(hf_hub_download(REPOSITORY, name)).read_bytes())
        for name in ("config.json", "tokenizer.json", "tokenizer_config.json")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    draft = target.with_suffix(".part")
    writer = gguf.GGUFWriter(draft, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {one["content"] for one in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if one in special else gguf.TokenType.NORMAL for one in tokens])
    writer.add_token_merges([one if isinstance(one, str) else " ".join(one) for one in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    # The safetensors library cannot give bfloat16 to NumPy. The file is the length of a JSON index, that, and the data.
    file = np.memmap(hf_hub_download(REPOSITORY, "model.safetensors"), mode="r")
    data = 8 + int(file[:8].view("<u8")[0])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, entry in json.loads(file[8:data].tobytes()).items():
        if name == "__metadata__":
            continue
        assert entry["dtype"] == "BF16"
        start, end = entry["data_offsets"]
        halves = np.array(file[data + start : data + end]).view("<u2")
        tensor = (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows of a head together, where this file pairs its two halves.
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    draft.replace(target)


@contextmanager
def served(key: str) -> Iterator[str]:
    """The model's address, as `--reader` takes it. It answers only to this key, and uses one thread."""
    if not WEIGHTS.exists():
        TOOLS.mkdir(exist_ok=True)
        convert(WEIGHTS)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = shutil.which("llama-server") or TOOLS / "llama.cpp/bin/llama-server"
    options = (
        f"--host 127.0.0.1 --port {port} --offline --no-webui --threads 1 --parallel 1 --ctx-size 4096 --log-disable"
    )
    server = subprocess.Popen([program, "--model", WEIGHTS, *options.split()], env=os.environ | {"LLAMA_API_KEY": key})
    try:
        deadline = time.monotonic() + 120
        while not _is_ready(port):
            assert server.poll() is None, "llama-server has ended"
            assert time.monotonic() < deadline, "llama-server did not start"
            time.sleep(0.2)
        yield f"SmolLM2-360M-Instruct@http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def _is_ready(port: int) -> bool:
    with suppress(OSError):
        link = HTTPConnection("127.0.0.1", port, timeout=5)
        link.request("GET", "/health")
        with link.getresponse() as response:
            return response.status == 200
    return False
