"""Chat models and flan-t5 in this process, on transformers."""

import time
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from reqclass.models.hardware import prepare
from reqclass.models.llm.backend import TOP_P, Answer, Chat, Deliver, Sampling
from reqclass.models.llm.in_process import InProcessBackend
from reqclass.models.llm.shared_prefix import PrefixScorer
from reqclass.models.llm.t5 import T5Scorer
from reqclass.models.llm.usage import Usage
from reqclass.models.packing import Tokens, by_length
from reqclass.models.pretrained import load_generator

_TOKENS_WHILE_GENERATING = 16384  # bounds the key-value cache


class TransformersBackend(InProcessBackend):
    library = "transformers"
    batch_size = 64
    rows_per_step = 32

    def answers_vary(self, generating: bool) -> bool:
        return False

    def score(self, chats: Sequence[Chat], labels: Sequence[str], deliver: Deliver) -> None:
        tree, rows = self._label_tree(labels), self._prompts(chats, 1)
        _, scorer = self._loaded()
        start = time.perf_counter()
        with torch.inference_mode():
            scores, shared = scorer.token_scores(rows, tree)
        probabilities = tree.probabilities(scores)
        seconds = (time.perf_counter() - start) / len(rows)
        usages = [Usage(1, len(row), shared if at else 0, 1, seconds) for at, row in enumerate(rows)]
        deliver({at: Answer(usage, probabilities=probabilities[at]) for at, usage in enumerate(usages)})

    def generate(self, chats: Sequence[Chat], sampling: Sampling, deliver: Deliver) -> None:
        rows = self._prompts(chats, sampling.max_tokens, sampling.start)
        # Sampled rows go one at a time, as in a batch each would draw the others' random numbers.
        most = 0 if sampling.temperature else _TOKENS_WHILE_GENERATING
        answers: dict[int, Answer] = {}
        for batch in by_length([range(len(row) + sampling.max_tokens) for row in rows], most):
            answers.update(zip(batch, self._continue([rows[at] for at in batch], sampling), strict=True))
        deliver(answers)

    def _continue(self, rows: Sequence[Tokens], sampling: Sampling) -> list[Answer]:
        model, _ = self._loaded()
        start, ends = time.perf_counter(), model.generation_config.eos_token_id
        longest, filled_in = max(map(len, rows)), self.tokens.words(sampling.start)
        inputs = {
            "input_ids": [[ends[0]] * (longest - len(row)) + list(row) for row in rows],
            "attention_mask": [[0] * (longest - len(row)) + [1] * len(row) for row in rows],
        }
        if self.tokens.is_t5:
            inputs["decoder_input_ids"] = [[model.config.decoder_start_token_id, *filled_in]] * len(rows)
        given = len(inputs.get("decoder_input_ids", inputs["input_ids"])[0])

        def has_enough(tokens: Tensor, scores: Any, **_: Any) -> Tensor:
            enough = [self._is_enough(row[given:], sampling) for row in tokens.tolist()]
            return torch.tensor(enough, device=tokens.device)

        drawing = {"do_sample": True, "temperature": sampling.temperature, "top_p": TOP_P, "top_k": 0}
        with torch.inference_mode(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(sampling.seed)
            outputs = model.generate(
                **{name: torch.tensor(value, device=model.device) for name, value in inputs.items()},
                **(drawing if sampling.temperature else {"do_sample": False}),
                max_new_tokens=sampling.max_tokens,
                stopping_criteria=[has_enough] if sampling.one_sentence else None,
            )[:, given:].tolist()
        seconds, answers = (time.perf_counter() - start) / len(rows), []
        for row, output in zip(rows, outputs, strict=True):
            end = next((at for at, token in enumerate(output) if token in ends), len(output))
            usage = Usage(1, len(row), 0, min(end + 1, len(output)), seconds)
            complete = end < len(output) or self._is_enough(output, sampling)
            answers.append(Answer(usage, self.tokens.text([*filled_in, *output[:end]]), complete))
        return answers

    def _is_enough(self, tokens: Tokens, sampling: Sampling) -> bool:
        return sampling.is_enough(self.tokens.text(tokens))

    def _loaded(self) -> tuple[Any, PrefixScorer | T5Scorer]:
        loaded: tuple[Any, Any] = self._resident(self.hardware, self._load)
        return loaded

    def _load(self) -> tuple[Any, PrefixScorer | T5Scorer]:
        prepare(self.hardware)
        dtype = torch.bfloat16 if self.hardware.precision == "bf16" else torch.float32
        model = load_generator(self.checkpoint.folder, dtype).to(self.hardware.device)
        own = model.generation_config.eos_token_id
        ends = [self.tokens.tokenizer.eos_token_id, *(own if isinstance(own, list) else [own])]
        # Only the end tokens stay: a model's own penalties and sampling would differ between back ends.
        model.generation_config = GenerationConfig(
            eos_token_id=[token for token in ends if token is not None],
            pad_token_id=ends[0],
            decoder_start_token_id=getattr(model.config, "decoder_start_token_id", None),
        )
        return model, (T5Scorer if self.tokens.is_t5 else PrefixScorer)(model)
