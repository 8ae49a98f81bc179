"""Chat models and flan-t5 in this process, on transformers."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from reqclass.models.checkpoint import find_checkpoint
from reqclass.models.hardware import prepare
from reqclass.models.llm.backend import TOP_P, Answer, Chat, Deliver, Sampling, first_sentence
from reqclass.models.llm.in_process import InProcessBackend
from reqclass.models.llm.shared_prefix import PrefixScorer
from reqclass.models.llm.t5 import T5Scorer
from reqclass.models.llm.usage import Usage
from reqclass.models.llm.wanted import Choice, Wanted
from reqclass.models.packing import Tokens, by_length
from reqclass.models.pretrained import load_generator

_TOKENS_WHILE_GENERATING = 16384  # bounds the key-value cache
_ROWS_WORTH_REBATCHING = 8  # below that, a step takes the same time however many rows it serves


def choose(wanted: Wanted) -> Choice:
    checkpoint = find_checkpoint(wanted.name, wanted.revision)
    return TransformersBackend(checkpoint, wanted.hardware, wanted.settings.window, wanted.beside).as_choice()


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
            answers.update(zip(batch, self._answers([rows[at] for at in batch], sampling), strict=True))
        deliver(answers)

    def _answers(self, rows: Sequence[Tokens], sampling: Sampling) -> list[Answer]:
        ends, filled_in = self._loaded()[0].generation_config.eos_token_id, self.tokens.words(sampling.start)
        outputs: list[list[int]] = [[] for _ in rows]

        def is_complete(output: Tokens) -> bool:
            return any(token in ends for token in output) or self._is_enough(output, sampling)

        start, going = time.perf_counter(), list(range(len(rows)))
        while going:
            written = self._write(
                [rows[at] for at in going], [outputs[at] for at in going], sampling, is_complete
            )
            for at, output in zip(going, written, strict=True):
                outputs[at] = output
            going = [
                at for at in going if len(outputs[at]) < sampling.max_tokens and not is_complete(outputs[at])
            ]
        seconds, answers = (time.perf_counter() - start) / len(rows), []
        for row, output in zip(rows, outputs, strict=True):
            end = next((at for at, token in enumerate(output) if token in ends), len(output))
            usage = Usage(1, len(row), 0, min(end + 1, len(output)), seconds)
            answers.append(Answer(usage, self.tokens.text([*filled_in, *output[:end]]), is_complete(output)))
        return answers

    def _write(
        self,
        rows: Sequence[Tokens],
        so_far: Sequence[Tokens],
        sampling: Sampling,
        is_complete: Callable[[Tokens], bool],
    ) -> list[list[int]]:
        """Continue equally long outputs until most are complete, so that a rambler holds up no batch."""
        model, longest = self._loaded()[0], max(map(len, rows))
        if self.tokens.is_t5:
            start = [model.config.decoder_start_token_id, *self.tokens.words(sampling.start)]
            inputs, given = {"decoder_input_ids": [[*start, *output] for output in so_far]}, len(start)
        else:
            inputs, given = {}, longest
            rows = [[*row, *output] for row, output in zip(rows, so_far, strict=True)]
            longest += len(so_far[0])
        padding = model.generation_config.pad_token_id
        inputs["input_ids"] = [[padding] * (longest - len(row)) + list(row) for row in rows]
        inputs["attention_mask"] = [[0] * (longest - len(row)) + [1] * len(row) for row in rows]

        def stops(tokens: Tensor, scores: Any, **_: Any) -> Tensor:
            complete = [is_complete(row[given:]) for row in tokens.tolist()]
            few_left = len(rows) >= _ROWS_WORTH_REBATCHING and sum(complete) >= 0.75 * len(rows)
            return torch.tensor(complete, device=tokens.device) | few_left

        drawing = {"do_sample": True, "temperature": sampling.temperature, "top_p": TOP_P, "top_k": 0}
        with torch.inference_mode(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(sampling.seed)
            outputs: list[list[int]] = model.generate(
                **{name: torch.tensor(value, device=model.device) for name, value in inputs.items()},
                **(drawing if sampling.temperature else {"do_sample": False}),
                max_new_tokens=sampling.max_tokens - len(so_far[0]),
                stopping_criteria=[stops],
            )[:, given:].tolist()
        return outputs

    def _is_enough(self, tokens: Tokens, sampling: Sampling) -> bool:
        before = sampling.start.rpartition(" ")[2]  # a full stop may follow it at once
        return sampling.one_sentence and first_sentence(before + self.tokens.text(tokens)) is not None

    def _loaded(self) -> tuple[Any, PrefixScorer | T5Scorer]:
        loaded: tuple[Any, Any] = self._resident(self.hardware, self._load)
        return loaded

    def _load(self) -> tuple[Any, PrefixScorer | T5Scorer]:
        prepare(self.hardware)
        model = load_generator(self.checkpoint.folder, self.hardware.dtype).to(self.hardware.device)
        own = model.generation_config.eos_token_id
        ends = [self.tokens.tokenizer.eos_token_id, *(own if isinstance(own, list) else [own])]
        # Only the end tokens stay: a model's own penalties and sampling would differ between back ends.
        model.generation_config = GenerationConfig(
            eos_token_id=[token for token in ends if token is not None],
            pad_token_id=ends[0],
            decoder_start_token_id=getattr(model.config, "decoder_start_token_id", None),
        )
        return model, (T5Scorer if self.tokens.is_t5 else PrefixScorer)(model)
