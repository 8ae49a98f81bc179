"""Score one prompt on SecReq's validation rows. Each turn takes a part; all sides get the same tokens."""

import os
from dataclasses import replace
from functools import partial

from contests.turns import LIMIT, TURNS, Contest, Side, Turn, classifying_turns, method_of, rows_of

SETTING = (
    "method=zero_shot dataset=secreq method.definitions=informed backend=transformers cache_answers=false"
)
BATCH = {"cpu": 8, "mps": 32, "cuda": 64}
VOTES, NEW_TOKENS, EVERY = 3, 5, 12  # of the paper's protocol, which gets only every so many rows
EVERY_FOR_T5 = 5  # it shares no work between rows, so a part of them scales to all


class Work:
    def __init__(self, stage, model):
        job = stage.job(f"{SETTING} model={model}", "optimize")
        self.classifier = method_of(job).classifier
        self.classifier = replace(self.classifier, model=replace(self.classifier.model, cache=None))
        self.backend, self.names = self.classifier.model.backend, method_of(job).setup.classes
        self.rows = sorted(rows_of(job, 0, "validation"), key=lambda row: len(row[0]))
        labels = list(map(self.backend.tokens.words, self.classifier.prompt.labels))
        self.stem = os.path.commonprefix(labels)  # noqa: RUF071 (of tokens). For T5, a bracket
        self.deciding = [label[len(self.stem)] for label in labels]

    def turns(self, classify, every=1):
        """The warm-up has another prompt, so that it leaves no shared start behind."""
        every *= EVERY_FOR_T5 if self.backend.tokens.is_t5 else 1
        timed, rows = self.classifier, self.rows[every // 2 :: every]
        self.classifier = timed.with_definitions(["Another prompt."] * len(self.names))
        yield from classifying_turns(classify, [self.rows[:2]], 1)
        self.classifier = timed
        yield from classifying_turns(classify, (rows[at::TURNS] for at in range(TURNS)), len(self.rows))

    def tokens(self, texts):
        from reqclass.models.llm.backend import asking

        return [self.backend.tokens(asking(self.classifier.prompt.text(text))) for text in texts]

    def plain_model(self):
        from reqclass.models.pretrained import load_generator

        hardware = self.backend.hardware
        return load_generator(self.backend.checkpoint.folder, hardware.dtype).to(hardware.device)


def ours(stage, model):
    work = Work(stage, model)
    return work.turns(lambda texts: [work.names[at] for at in work.classifier.classify(texts).argmax(1)])


def batched(stage, model):
    """Sorted by length, without a cache, and with logits for the last token alone."""
    import torch
    from torch.nn.utils.rnn import pad_sequence

    work = Work(stage, model)
    network, size = work.plain_model(), BATCH[stage.hardware.device]

    def padded(rows):
        return pad_sequence(rows, batch_first=True, padding_side="left").to(network.device)

    @torch.inference_mode()
    def classify(texts):
        rows, chosen = list(map(torch.tensor, work.tokens(texts))), []
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            tokens, mask = padded(batch), padded(list(map(torch.ones_like, batch)))
            options = {"logits_to_keep": 1, "position_ids": (mask.cumsum(1) - 1).clamp(min=0)}
            if network.config.is_encoder_decoder:
                options = {"decoder_input_ids": tokens.new_tensor([[0, *work.stem]] * len(batch))}
            logits = network(tokens, attention_mask=mask, use_cache=False, **options).logits
            chosen += logits[:, -1, work.deciding].argmax(1).tolist()
        return [work.names[at] for at in chosen]

    return work.turns(classify)


def vllm(stage, model):
    os.environ.setdefault("VLLM_HOST_IP", "127.0.0.1")
    os.environ.setdefault("VLLM_CPU_KVCACHE_SPACE", "2")
    os.environ.setdefault("VLLM_CPU_NUM_OF_RESERVED_CPU", "0")  # or it computes on one core less
    import vllm

    work, hardware = Work(stage, model), stage.hardware
    engine = vllm.LLM(
        str(work.backend.checkpoint.folder),
        dtype="bfloat16" if hardware.precision == "bf16" else "float32",
        max_model_len=1024,
        enable_prefix_caching=True,
        enforce_eager=hardware.device == "cpu",
    )
    sampling = vllm.SamplingParams(max_tokens=1, temperature=0, allowed_token_ids=work.deciding)

    def classify(texts):
        outputs = engine.generate(
            [{"prompt_token_ids": row} for row in work.tokens(texts)], sampling, use_tqdm=False
        )
        return [work.names[work.deciding.index(each.outputs[0].token_ids[0])] for each in outputs]

    return work.turns(classify)


def one_at_a_time(stage, model):
    """The protocol of Zadenoori et al. (2026): one request at a time, and three votes."""
    import torch

    work = Work(stage, model)
    network = work.plain_model()

    def ask(texts):
        for row in work.tokens(texts) * VOTES:
            tokens = torch.tensor([row], device=network.device)
            network.generate(
                tokens, attention_mask=torch.ones_like(tokens), max_new_tokens=NEW_TOKENS, do_sample=False
            )
        return ()

    return work.turns(ask, EVERY)


def limit(stage, model):
    work = Work(stage, model)
    usage = work.classifier.forecast([text for text, _ in work.rows])
    while True:
        yield Turn(
            stage.seconds_at_peak(work.backend.checkpoint.folder, usage.input_tokens - usage.cached_tokens), 1
        )


def contest(model):
    sides = {"reqclass": Side(ours), "transformers, batched": Side(batched)}
    if "t5" not in model:
        sides |= {
            "vLLM, with its prefix cache": Side(vllm, "vllm"),
            "the BT-APE paper's protocol": Side(one_at_a_time),
        }
    return Contest(
        f"Scoring a prompt on SecReq's validation rows with {model}",
        {
            name: side._replace(turns=partial(side.turns, model=model))
            for name, side in (sides | {LIMIT: Side(limit)}).items()
        },
    )
