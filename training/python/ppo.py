"""Proximal policy optimisation (arXiv 1707.06347) of the LoRA adapter, with a KL penalty towards the base model.

TRL 1.20 has no PPO trainer, and its GRPO and RLOO trainers have no value head.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor

from policy import Policy, Prompt
from sampling import Group, generate, read

CHECKPOINT_VERSION = 1
TEMPERATURE = 0.8
CLIP = 0.2
GAE_LAMBDA = 0.98
POLICY_RATE = 1.5e-3
VALUE_RATE = 1e-3
MAX_GRADIENT_NORM = 1.0
# In nats for a whole reply. The weights suit rewards from 0 to 1.
KL_TARGET = 12.0
FIRST_KL_WEIGHT = 0.005
MAX_KL_WEIGHT_CHANGE = 0.1


@dataclass
class Experience:
    """A group as it stood when it was sampled. Each tensor has a number for every token of every reply."""

    group: Group
    logprobs: Tensor
    advantages: Tensor
    returns: Tensor
    kl: float


def advantages_of(rewards: list[float], values: list[float]) -> list[float]:
    """Generalised advantage estimation over one reply, with no discount."""
    advantages: list[float] = []
    advantage = next_value = 0.0
    for reward, value in zip(reversed(rewards), reversed(values), strict=True):
        advantage = reward + next_value - value + GAE_LAMBDA * advantage
        advantages.append(advantage)
        next_value = value
    return advantages[::-1]


def adapted_kl_weight(weight: float, kl: float) -> float:
    return weight * (1 + MAX_KL_WEIGHT_CHANGE * min(kl / KL_TARGET - 1, 1))


class Learner:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.adapter = {name: weight for name, weight in policy.model.named_parameters() if weight.requires_grad}
        self.value_head = torch.nn.Linear(policy.width, 1, device=policy.device)
        torch.nn.init.zeros_(self.value_head.weight)
        torch.nn.init.zeros_(self.value_head.bias)
        self.optimizer = torch.optim.Adam(
            [
                {"params": list(self.adapter.values()), "lr": POLICY_RATE},
                {"params": list(self.value_head.parameters()), "lr": VALUE_RATE},
            ]
        )
        self.kl_weight = FIRST_KL_WEIGHT
        self.steps = 0
        self.rollout: list[Group] = []

    def values(self, states: Tensor) -> Tensor:
        # Detached, so that a value head that knows nothing yet cannot drag the adapter about.
        return self.value_head(torch.nn.functional.layer_norm(states.detach().float(), states.shape[-1:]))[:, 0]

    def roll_out(self, prompts: list[Prompt], count: int) -> list[Group]:
        self.rollout = generate(self.policy, prompts, count, TEMPERATURE)
        return self.rollout

    def experience(self, group: Group, rewards: list[float]) -> Experience:
        logprobs = torch.tensor([one for reply in group.replies for one in reply.logprobs], device=self.policy.device)
        with torch.no_grad(), self.policy.wearing(None):
            values = self.values(torch.stack([state for reply in group.replies for state in reply.states]))
            drift = logprobs - read(self.policy, group, TEMPERATURE)[0]
        lengths = [len(reply.tokens) for reply in group.replies]
        # Some incidents are simply easier, and a few of them are too few for the value head to learn which.
        usual = fmean(rewards)
        estimates: list[float] = []
        for reward, own_drift, own_values in zip(rewards, drift.split(lengths), values.split(lengths), strict=True):
            earned = (-self.kl_weight * own_drift).tolist()
            earned[-1] += reward - usual
            estimates += advantages_of(earned, own_values.tolist())
        advantages = torch.tensor(estimates, device=values.device)
        return Experience(group, logprobs, advantages, advantages + values, float(drift.sum()) / len(lengths))

    def descend(self, batch: Experience, advantages: Tensor) -> tuple[float, float]:
        """One gradient step. Gives the value loss, and the share of tokens whose ratio left the clipping range."""
        logprobs, states = read(self.policy, batch.group, TEMPERATURE)
        ratios = (logprobs - batch.logprobs).exp()
        objective = torch.minimum(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
        value_loss = (self.values(states) - batch.returns).square().mean()
        (value_loss - objective).backward()
        torch.nn.utils.clip_grad_norm_(self.adapter.values(), MAX_GRADIENT_NORM, error_if_nonfinite=True)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return value_loss.item(), ((ratios - 1).abs() > CLIP).float().mean().item()

    def learn(self, rewards: list[list[float]]) -> dict[str, float]:
        """Takes a gradient step for each prompt of the latest rollout, which is then spent."""
        batches = [self.experience(group, own) for group, own in zip(self.rollout, rewards, strict=True)]
        self.rollout = []
        spread, mean = torch.std_mean(torch.cat([batch.advantages for batch in batches]))
        losses = [self.descend(batch, (batch.advantages - mean) / (spread + 1e-6)) for batch in batches]
        kl = fmean(batch.kl for batch in batches)
        self.kl_weight = adapted_kl_weight(self.kl_weight, kl)
        self.steps += 1
        value_loss, clipped = (fmean(column) for column in zip(*losses, strict=True))
        return {"kl": kl, "klWeight": self.kl_weight, "valueLoss": value_loss, "clipped": clipped}

    def save(self, path: Path) -> None:
        state = {
            "version": CHECKPOINT_VERSION,
            "steps": self.steps,
            "klWeight": self.kl_weight,
            "adapter": {name: weight.detach() for name, weight in self.adapter.items()},
            "valueHead": self.value_head.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "random": torch.get_rng_state(),
        }
        draft = path.with_suffix(".tmp")
        with draft.open("wb") as file:
            torch.save(state, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)

    def restore(self, path: Path) -> None:
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
        except Exception as error:
            raise ValueError(f"{path} is damaged; remove it to start again") from error
        if state.get("version") != CHECKPOINT_VERSION:
            raise ValueError(f"another release of Faultline wrote {path}; remove it to start again")
        self.steps, self.kl_weight = state["steps"], state["klWeight"]
        for name, weight in self.adapter.items():
            weight.data.copy_(state["adapter"][name])
        self.value_head.load_state_dict(state["valueHead"])
        self.optimizer.load_state_dict(state["optimizer"])
        torch.set_rng_state(state["random"])
