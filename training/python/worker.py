"""Does what needs PyTorch for training/worker.ts: a line of JSON in, a line of JSON out, until its input ends."""

import json
import os
import signal
import sys
from pathlib import Path

import torch
import transformers

from policy import Policy, Prompt
from ppo import Learner
from sampling import Group, generate


class Worker:
    """Each public method is a request. `load` comes first, and `begin` before any training."""

    policy: Policy
    learner: Learner
    checkpoint: Path

    def load(self, base: str, seed: int) -> object:
        torch.manual_seed(seed)
        self.policy = Policy(base)
        return {"device": str(self.policy.device)}

    def answer(self, prompts: list[Prompt], adapter: str | None) -> object:
        with self.policy.wearing(adapter):
            return [self._describe(group)[0] for group in generate(self.policy, prompts, 1, 0)]

    def begin(self, checkpoint: str) -> object:
        self.learner, self.checkpoint = Learner(self.policy), Path(checkpoint)
        if self.checkpoint.exists():
            self.learner.restore(self.checkpoint)
        return {"steps": self.learner.steps}

    def sample(self, prompts: list[Prompt], count: int) -> object:
        return [self._describe(group) for group in self.learner.roll_out(prompts, count)]

    def learn(self, rewards: list[list[float]]) -> object:
        figures = self.learner.learn(rewards)
        self.learner.save(self.checkpoint)
        return figures

    def save(self, folder: str) -> None:
        self.policy.save(folder)

    def _describe(self, group: Group) -> list[object]:
        return [
            {
                "content": self.policy.tokenizer.decode(reply.tokens, skip_special_tokens=True),
                "truncated": not reply.complete,
                "promptTokens": len(group.prompt),
                "replyTokens": len(reply.tokens),
            }
            for reply in group.replies
        ]


def main() -> None:
    # Ctrl-C reaches this process too, and needs no traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Whatever a library prints goes to stderr, and not among the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    transformers.logging.disable_progress_bar()
    worker = Worker()
    for line in sys.stdin.buffer:
        request = json.loads(line)
        try:
            answer = {"result": getattr(worker, request["method"])(**request["arguments"])}
        except Exception as error:
            answer = {"error": str(error) or type(error).__name__}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
