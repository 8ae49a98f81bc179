"""Chat models in this process, on vLLM."""

import os
import time
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import torch

from reqclass.errors import UserError
from reqclass.models.checkpoint import Checkpoint, find_checkpoint
from reqclass.models.hardware import Hardware
from reqclass.models.llm.backend import TOP_P, Answer, Chat, Deliver, Sampling
from reqclass.models.llm.in_process import InProcessBackend
from reqclass.models.llm.usage import Usage
from reqclass.models.llm.wanted import Choice, Wanted
from reqclass.models.pretrained import matrix_weights

DEFAULT_WINDOW = 8192  # vLLM reserves memory for a whole window, and models offer 128,000 tokens
_OVERHEAD_IN_WEIGHTS = 1e9  # the memory that even a tiny model needs, for dividing a GPU between two


def is_installed() -> bool:
    return find_spec("vllm") is not None


def choose(wanted: Wanted) -> Choice:
    checkpoint, own = find_checkpoint(wanted.name, wanted.revision), wanted.settings
    backend = VllmBackend(
        checkpoint, wanted.hardware, own.window, wanted.beside, own.tensor_parallel, own.gpu_memory
    )
    return backend.as_choice("tensor_parallel", "gpu_memory")


class VllmBackend(InProcessBackend):
    library = "vllm"
    rows_per_step = 256

    def __init__(
        self,
        checkpoint: Checkpoint,
        hardware: Hardware,
        window: int | None,
        beside: Checkpoint | None,
        tensor_parallel: int,
        gpu_memory: float,
    ) -> None:
        if not is_installed():
            raise UserError("backend=vllm needs vLLM. In the repository, run: pip install '.[vllm]'")
        super().__init__(checkpoint, hardware, window or DEFAULT_WINDOW, beside)
        if self.tokens.is_t5:
            raise UserError(f"vLLM cannot run {checkpoint.name}, a T5 model. Use backend=transformers.")
        needs = {folder: matrix_weights(folder) + _OVERHEAD_IN_WEIGHTS for folder in self.together}
        self._options = {
            "model": str(checkpoint.folder),
            "dtype": "bfloat16" if hardware.precision == "bf16" else "float32",
            "max_model_len": self.window,
            "tensor_parallel_size": tensor_parallel,
            "gpu_memory_utilization": gpu_memory * needs[checkpoint.folder] / sum(needs.values()),
            "enforce_eager": hardware.device == "cpu",
            "enable_prefix_caching": True,
            "generation_config": "vllm",  # not the model's own sampling defaults
            "trust_remote_code": False,
        }

    def answers_vary(self, generating: bool) -> bool:
        return generating

    def score(self, chats: Sequence[Chat], labels: Sequence[str], deliver: Deliver) -> None:
        tree = self._label_tree(labels)
        rows, stems = self._prompts(chats, int(tree.depths.max()) + 1), len(tree.stems)
        # Plain `logprobs` gives only the likeliest tokens, among which a class may be missing.
        outputs, seconds = self._run(
            [[*row, *stem] for row in rows for stem in tree.stems],
            max_tokens=1,
            temperature=0,
            logprob_token_ids=tree.tokens,
        )
        scores = [[output.outputs[0].logprobs[0][t].logprob for t in tree.tokens] for output in outputs]
        probabilities = tree.probabilities(torch.tensor(scores).unflatten(0, (-1, stems)))
        usages = [_usage(output, seconds * stems) for output in outputs[::stems]]
        deliver({at: Answer(usage, probabilities=probabilities[at]) for at, usage in enumerate(usages)})

    def generate(self, chats: Sequence[Chat], sampling: Sampling, deliver: Deliver) -> None:
        outputs, seconds = self._run(
            self._prompts(chats, sampling.max_tokens, sampling.start),
            max_tokens=sampling.max_tokens,
            temperature=sampling.temperature,
            top_p=TOP_P,
            seed=sampling.seed,
        )
        filled_in, answers = self.tokens.words(sampling.start), {}
        for at, output in enumerate(outputs):
            text = self.tokens.text([*filled_in, *output.outputs[0].token_ids])
            answers[at] = Answer(_usage(output, seconds), text, output.outputs[0].finish_reason == "stop")
        deliver(answers)

    def _run(self, rows: Sequence[Sequence[int]], **sampling: Any) -> tuple[list[Any], float]:
        """One batch. Returns the outputs and the seconds for each."""
        os.environ.setdefault("VLLM_HOST_IP", "127.0.0.1")  # else its workers listen on the network
        import vllm

        try:
            engine = self._resident(tuple(self._options.items()), lambda: vllm.LLM(**self._options))
        except (RuntimeError, ValueError) as error:
            raise UserError(
                f"vLLM did not start: {str(error).splitlines()[0]} If memory is short, change "
                "backend.gpu_memory, backend.window or backend.tensor_parallel."
            ) from error
        prompts, start = [{"prompt_token_ids": row} for row in rows], time.perf_counter()
        outputs = engine.generate(prompts, vllm.SamplingParams(**sampling), use_tqdm=False)
        return outputs, (time.perf_counter() - start) / len(rows)


def _usage(output: Any, seconds: float) -> Usage:
    tokens = len(output.prompt_token_ids), output.num_cached_tokens or 0, len(output.outputs[0].token_ids)
    return Usage(1, *tokens, seconds)
