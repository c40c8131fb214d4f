"""Draws several replies to a prompt, and reads them again for training.

A prompt is far longer than a reply, so its replies share one sequence with it. The attention mask lets each see only
the prompt and itself, and the prompt is computed once for them all.
"""

from dataclasses import dataclass, field
from itertools import chain

import torch
from llguidance import LLMatcher
from torch import Tensor
from transformers import DynamicCache

from policy import Policy, Prompt

# Whose a place in the sequence is, besides the replies, which count from 0.
PROMPT, PADDING = -1, -2


@dataclass
class Reply:
    number: int
    matcher: LLMatcher
    limit: int
    tokens: list[int] = field(default_factory=list)
    # Kept for each token when sampling: what the schema allowed, how likely the choice was, and the state behind it.
    allowed: list[Tensor] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    states: list[Tensor] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return bool(self.matcher.is_stopped())

    @property
    def ended(self) -> bool:
        return self.complete or len(self.tokens) >= self.limit


@dataclass
class Group:
    """One prompt and its replies."""

    prompt: list[int]
    replies: list[Reply]


def attention_mask(owners: Tensor, newest: int) -> Tensor:
    """What each of the last `newest` places may see, given the owner of every place in each sequence."""
    places = torch.arange(owners.shape[1], device=owners.device)
    keys, queries = owners[:, None, :], owners[:, -newest:, None]
    return (((keys == PROMPT) | (keys == queries)) & (places <= places[-newest:, None]))[:, None]


def padded(rows: list[list[int]], filler: int) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [filler] * (width - len(row)) for row in rows])


def choose(logits: Tensor, state: Tensor, reply: Reply, temperature: float) -> None:
    allowed = torch.frombuffer(bytearray(reply.matcher.compute_logit_bias()), dtype=torch.uint8).bool()
    logits = logits.masked_fill(~allowed, -torch.inf)
    if temperature > 0:
        logprobs = (logits / temperature).log_softmax(0)
        # Far quicker than torch.multinomial, which draws a number for every word of the vocabulary.
        totals = logprobs.exp().cumsum(0)
        token = int(torch.searchsorted(totals, (1 - torch.rand(())) * totals[-1]))
        reply.allowed.append(allowed)
        reply.logprobs.append(float(logprobs[token]))
        reply.states.append(state)
    else:
        token = int(logits.argmax())
    reply.matcher.consume_token(token)
    reply.tokens.append(token)


def generate(policy: Policy, prompts: list[Prompt], count: int, temperature: float) -> list[Group]:
    """`count` replies to each prompt. A temperature of 0 takes the likeliest token."""
    groups = [
        Group(
            policy.tokens_of(prompt), [Reply(n, policy.matcher_for(prompt), prompt["maxTokens"]) for n in range(count)]
        )
        for prompt in prompts
    ]
    longest = max(len(group.prompt) for group in groups)
    tokens = torch.tensor([[0] * (longest - len(group.prompt)) + group.prompt for group in groups])
    positions = torch.arange(longest) - torch.tensor([[longest - len(group.prompt)] for group in groups])
    owners = torch.where(positions < 0, PADDING, PROMPT)
    positions = positions.clamp(min=0)
    cache = DynamicCache()
    # For each sequence, the replies that are still being written.
    rows = [group.replies for group in groups]
    while True:
        with torch.no_grad():
            states = policy.decoder(
                input_ids=tokens.to(policy.device),
                position_ids=positions.to(policy.device),
                attention_mask=attention_mask(owners.to(policy.device), tokens.shape[1]),
                cache=cache,
            ).last_hidden_state
            if not rows[0][0].tokens:
                states = states[:, -1:].expand(-1, count, -1)
            states = torch.cat([own[: len(row)] for own, row in zip(states, rows, strict=True)])
            logits = policy.head(states).float().cpu()
        for own_logits, state, reply in zip(logits, states, chain(*rows), strict=True):
            choose(own_logits, state, reply, temperature)

        rows = [[reply for reply in row if not reply.ended] for row in rows]
        unfinished = [index for index, row in enumerate(rows) if row]
        if not unfinished:
            return groups
        if len(unfinished) < len(rows):
            cache.batch_select_indices(torch.tensor(unfinished, device=policy.device))
            rows = [rows[index] for index in unfinished]
        tokens = padded([[reply.tokens[-1] for reply in row] for row in rows], 0)
        positions = (positions[unfinished, -1:] + 1).expand_as(tokens)
        owners = torch.cat([owners[unfinished], padded([[reply.number for reply in row] for row in rows], PADDING)], 1)


def read(policy: Policy, group: Group, temperature: float) -> tuple[Tensor, Tensor]:
    """For each token of each reply in turn: its log-probability, and the hidden state from which it was chosen."""
    start = len(group.prompt)
    tokens, positions, owners = list(group.prompt), list(range(start)), [PROMPT] * start
    deciding: list[int] = []
    for reply in group.replies:
        fed = reply.tokens[:-1]
        deciding += [start - 1, *range(len(tokens), len(tokens) + len(fed))]
        tokens += fed
        positions += range(start, start + len(fed))
        owners += [reply.number] * len(fed)
    states = policy.decoder(
        input_ids=torch.tensor([tokens], device=policy.device),
        position_ids=torch.tensor([positions], device=policy.device),
        attention_mask=attention_mask(torch.tensor([owners], device=policy.device), len(tokens)),
        use_cache=False,
    ).last_hidden_state[0, deciding]
    allowed = torch.stack([one for reply in group.replies for one in reply.allowed]).to(policy.device)
    chosen = torch.tensor([token for reply in group.replies for token in reply.tokens], device=policy.device)
    logits = policy.head(states).masked_fill(~allowed, -torch.inf).float() / temperature
    return -torch.nn.functional.cross_entropy(logits, chosen, reduction="none"), states
