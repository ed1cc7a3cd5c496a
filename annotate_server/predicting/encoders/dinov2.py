"""The forward pass of DINOv2 (Oquab and others, 2023), a vision transformer (Dosovitskiy and others, 2021).

Two libraries could do this, and neither is faster per image:

- transformers 5.27 gives the same vectors, but needs tokenizers below 0.24, and the text encoder needs 1.0.
- timm 1.0 takes over twice as long to start and 1.6 times the memory, and needs a torchvision built for the
  installed PyTorch. To match stored vectors, we would still rename its weights and resize its position grid.
"""

import json
import math
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch.nn import functional

from ..inputs.features import Floats


class Dinov2:
    """For square images of one size. Runs on one thread."""

    def __init__(self, folder: Path, side: int) -> None:
        self._config = config = json.loads((folder / "config.json").read_bytes())
        if config.get("model_type") != "dinov2" or config.get("use_swiglu_ffn"):
            raise ValueError("it must be a DINOv2 model of the size small, base or large")
        torch.set_num_threads(1)
        weights = load_file(folder / "model.safetensors")
        self._weights = {name.removeprefix("dinov2."): tensor.float() for name, tensor in weights.items()}
        learned = self._weights["embeddings.position_embeddings"]
        grid = learned[:, 1:].mT.unflatten(2, (math.isqrt(learned.shape[1] - 1), -1))
        grid = functional.interpolate(grid, side // config["patch_size"], mode="bicubic")
        self._positions = torch.cat([learned[:, :1], grid.flatten(2).mT], dim=1)

    def class_token(self, pixels: Floats) -> Floats:
        """Of standardized float32 pixels, by row, column and channel."""
        with torch.inference_mode():
            image = torch.from_numpy(pixels).permute(2, 0, 1)[None]
            projection = self._pair("embeddings.patch_embeddings.projection")
            patches = functional.conv2d(image, *projection, stride=self._config["patch_size"]).flatten(2).mT
            tokens = torch.cat([self._weights["embeddings.cls_token"], patches], dim=1) + self._positions
            for number in range(self._config["num_hidden_layers"]):
                tokens = self._layer(tokens, f"encoder.layer.{number}")
            return self._normed(tokens[0, 0], "layernorm").numpy()

    def _layer(self, tokens: torch.Tensor, layer: str) -> torch.Tensor:
        normed, heads = self._normed(tokens, f"{layer}.norm1"), self._config["num_attention_heads"]
        by_head = (
            self._linear(normed, f"{layer}.attention.attention.{part}")
            .unflatten(2, (heads, -1))
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(*by_head).transpose(1, 2).flatten(2)
        attended = self._linear(attended, f"{layer}.attention.output.dense")
        tokens = tokens + attended * self._weights[f"{layer}.layer_scale1.lambda1"]
        hidden = functional.gelu(self._linear(self._normed(tokens, f"{layer}.norm2"), f"{layer}.mlp.fc1"))
        return (
            tokens + self._linear(hidden, f"{layer}.mlp.fc2") * self._weights[f"{layer}.layer_scale2.lambda1"]
        )

    def _linear(self, tokens: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(tokens, *self._pair(name))

    def _normed(self, tokens: torch.Tensor, name: str) -> torch.Tensor:
        return functional.layer_norm(
            tokens, tokens.shape[-1:], *self._pair(name), self._config["layer_norm_eps"]
        )

    def _pair(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
