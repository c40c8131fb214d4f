"""The base model, its tokenizer and its LoRA adapters."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypedDict

import torch
from llguidance import LLMatcher, hf
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

LORA_RANK = 16
# Gradients stop at the lowest adapted layer, which saves most of the time and memory that they would take.
ADAPTED_SHARE_OF_LAYERS = 1 / 3
TRAINED = "default"


class Prompt(TypedDict):
    messages: list[dict[str, str]]
    schema: dict[str, object] | None
    maxTokens: int


def choose_device() -> tuple[torch.device, torch.dtype]:
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.device("cuda"), torch.bfloat16 if native else torch.float32
    # Spares a copy of the keys for every head at every token.
    os.environ["TRANSFORMERS_SDPA_FORCE_GQA"] = "1"
    # Without these instructions bfloat16 is emulated, and far slower than float32.
    return torch.device("cpu"), torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


class Policy:
    def __init__(self, base: str) -> None:
        self.device, dtype = choose_device()
        self.tokenizer = AutoTokenizer.from_pretrained(base)
        if not self.tokenizer.chat_template:
            raise ValueError(f"{base} has no chat template; name an instruction-tuned model")
        model = AutoModelForCausalLM.from_pretrained(base, dtype=dtype, attn_implementation="sdpa")
        # Replies that share a prompt are kept apart by an attention mask, which a recurrent layer would ignore.
        if any(
            "attention" not in kind or "linear" in kind for kind in getattr(model.config, "layer_types", None) or []
        ):
            raise ValueError(f"{base} has recurrent layers; name a plain transformer")
        self.decoder = model.get_decoder()
        self.head = model.get_output_embeddings()
        self.width: int = self.head.in_features
        depth = model.config.num_hidden_layers
        linear = [name for name, module in self.decoder.named_modules() if isinstance(module, torch.nn.Linear)]
        lora = LoraConfig(
            task_type="CAUSAL_LM",
            r=LORA_RANK,
            lora_alpha=2 * LORA_RANK,
            target_modules=sorted({name.split(".")[-1] for name in linear}),
            layers_to_transform=list(range(int(depth * (1 - ADAPTED_SHARE_OF_LAYERS)), depth)),
        )
        self.model = get_peft_model(model.to(self.device), lora).eval()
        self.vocabulary = hf.from_tokenizer(self.tokenizer, n_vocab=self.head.out_features)
        self.loaded: dict[str, str] = {}

    def tokens_of(self, prompt: Prompt) -> list[int]:
        text = self.tokenizer.apply_chat_template(prompt["messages"], add_generation_prompt=True, tokenize=False)
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def matcher_for(self, prompt: Prompt) -> LLMatcher:
        """Holds a reply to its schema, as the server that runs the adapter will."""
        if prompt["schema"] is None:
            grammar = LLMatcher.grammar_from_regex("(?s:.*)")
        else:
            grammar = LLMatcher.grammar_from_json_schema(prompt["schema"], overrides={"whitespace_flexible": False})
        matcher = LLMatcher(self.vocabulary, grammar, log_level=0)
        if matcher.is_error():
            raise ValueError(f"the reply's schema cannot be enforced: {matcher.get_error()}")
        return matcher

    @contextmanager
    def wearing(self, folder: str | None) -> Iterator[None]:
        """Swaps the adapter that is being trained for a saved one, or for none."""
        if folder is None:
            with self.model.disable_adapter():
                yield
            return
        if folder not in self.loaded:
            name = f"saved{len(self.loaded)}"
            self.model.load_adapter(folder, adapter_name=name)
            self.loaded[folder] = name
        self.model.set_adapter(self.loaded[folder])
        try:
            yield
        finally:
            self.model.set_adapter(TRAINED)

    def save(self, folder: str) -> None:
        self.model.save_pretrained(folder, selected_adapters=[TRAINED], save_embedding_layers=False)
