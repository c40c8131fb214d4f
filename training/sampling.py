"""Draws several replies to a prompt, and reads them again for training.

A prompt is far longer than a reply, so its replies share one sequence with it. The attention mask lets each see only
the prompt and itself, and the prompt is computed once for them all.
"""

from dataclasses import dataclass, field

import torch
from llguidance import LLMatcher
from torch import Tensor
from transformers import DynamicCache

from policy import Policy, Prompt

# Whose a place in the sequence is, besides the replies, which count from 0.
PROMPT, PADDING = -1, -2


@dataclass
class Reply:
    matcher: LLMatcher
    limit: int
    tokens: list[int] = field(default_factory=list)
    # For each token, what the schema allowed in its place. Only kept when sampling.
    allowed: list[Tensor] = field(default_factory=list)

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


def choose(logits: Tensor, reply: Reply, temperature: float) -> None:
    allowed = torch.frombuffer(bytearray(reply.matcher.compute_logit_bias()), dtype=torch.uint8).bool()
    logits = logits.masked_fill(~allowed, -torch.inf)
    if temperature > 0:
        reply.allowed.append(allowed)
        token = int(torch.distributions.Categorical(logits=logits / temperature, validate_args=False).sample())
    else:
        token = int(logits.argmax())
    reply.matcher.consume_token(token)
    reply.tokens.append(token)


def generate(policy: Policy, prompts: list[Prompt], count: int, temperature: float) -> list[Group]:
    """`count` replies to each prompt. A temperature of 0 takes the likeliest token."""
    groups = [
        Group(policy.tokens_of(prompt), [Reply(policy.matcher_for(prompt), prompt["maxTokens"]) for _ in range(count)])
        for prompt in prompts
    ]
    replies = [reply for group in groups for reply in group.replies]
    longest = max(len(group.prompt) for group in groups)
    tokens = torch.tensor([[0] * (longest - len(group.prompt)) + group.prompt for group in groups])
    lengths = torch.tensor([[len(group.prompt)] for group in groups])
    positions = torch.arange(longest) - (longest - lengths)
    owners = torch.where(positions < 0, PADDING, PROMPT)
    positions = positions.clamp(min=0)
    cache = DynamicCache()
    while not all(reply.ended for reply in replies):
        with torch.no_grad():
            states = policy.decoder(
                input_ids=tokens.to(policy.device),
                position_ids=positions.to(policy.device),
                attention_mask=attention_mask(owners.to(policy.device), tokens.shape[1]),
                cache=cache,
            ).last_hidden_state
            latest = states[:, -count:] if replies[0].tokens else states[:, -1:].expand(-1, count, -1)
            logits = policy.head(latest.flatten(0, 1)).float().cpu()
        for row, reply in zip(logits, replies, strict=True):
            if not reply.ended:
                choose(row, reply, temperature)
        tokens = torch.tensor([reply.tokens[-1] for reply in replies]).view(-1, count)
        positions = (positions[:, -1:] + 1).expand(-1, count)
        owners = torch.cat([owners, torch.arange(count).expand(len(groups), -1)], dim=1)
    return groups


def read(policy: Policy, group: Group, temperature: float) -> tuple[Tensor, Tensor]:
    """For each token of each reply in turn: its log-probability, and the hidden state from which it was chosen."""
    start = len(group.prompt)
    tokens, positions, owners = list(group.prompt), list(range(start)), [PROMPT] * start
    deciding: list[int] = []
    for owner, reply in enumerate(group.replies):
        fed = reply.tokens[:-1]
        deciding += [start - 1, *range(len(tokens), len(tokens) + len(fed))]
        tokens += fed
        positions += range(start, start + len(fed))
        owners += [owner] * len(fed)
    states = policy.decoder(
        input_ids=torch.tensor([tokens], device=policy.device),
        position_ids=torch.tensor([positions], device=policy.device),
        attention_mask=attention_mask(torch.tensor([owners], device=policy.device), len(tokens)),
        use_cache=False,
    ).last_hidden_state[0, deciding]
    allowed = torch.stack([one for reply in group.replies for one in reply.allowed]).to(policy.device)
    chosen = torch.tensor([token for reply in group.replies for token in reply.tokens], device=policy.device)
    logits = policy.head(states / temperature).masked_fill(~allowed, -torch.inf).float()
    return -torch.nn.functional.cross_entropy(logits, chosen, reduction="none"), states
