"""Checks the trainer on a tiny model with random weights. Run it with `npm run test:trainer`."""

import tempfile
import unittest
from pathlib import Path
from statistics import fmean

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from policy import Policy, Prompt
from ppo import GAE_LAMBDA, KL_TARGET, TEMPERATURE, Learner, adapted_kl_weight, advantages_of
from sampling import Group, generate, read


def save_tiny_model(folder: Path) -> None:
    letters = ["<end>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({letter: index for index, letter in enumerate(letters)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    template = "{{ messages[0].content }}"
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>", chat_template=template).save_pretrained(
        folder
    )
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    LlamaForCausalLM(LlamaConfig(vocab_size=len(letters), initializer_range=0.1, **sizes)).save_pretrained(folder)


def prompt(text: str, schema: dict[str, object]) -> Prompt:
    return {"messages": [{"role": "user", "content": text}], "schema": schema, "maxTokens": 12}


# The right answer is the prompt's last letter, so no answer is good for both.
QUIZ = [prompt(f"say {letter}", {"enum": ["a", "b", "c"]}) for letter in "ab"]


class TrainerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        save_tiny_model(self.folder)
        self.learner = Learner(Policy(str(self.folder)))

    def marks(self, groups: list[Group]) -> list[list[float]]:
        decode = self.learner.policy.tokenizer.decode
        return [
            [float(decode(reply.tokens) == f'"{decode(group.prompt)[-1]}"') for reply in group.replies]
            for group in groups
        ]

    def practise(self, learner: Learner, steps: int) -> list[dict[str, float]]:
        return [learner.learn(self.marks(learner.roll_out(QUIZ, 16))) for _ in range(steps)]

    def test_replies_that_share_a_sequence_are_as_likely_as_each_alone(self) -> None:
        schema: dict[str, object] = {"enum": ["a", "bcd", "efghi", "efxy"]}
        for group in self.learner.roll_out([prompt("short", schema), prompt("a much longer one", schema)], 6):
            sampled = torch.tensor([one for reply in group.replies for one in reply.logprobs])
            alone = [read(self.learner.policy, Group(group.prompt, [one]), TEMPERATURE)[0] for one in group.replies]
            for again in (read(self.learner.policy, group, TEMPERATURE)[0], torch.cat(alone)):
                torch.testing.assert_close(again.cpu(), sampled, atol=0.05, rtol=0)

    def test_it_learns_what_is_rewarded_and_saves_it(self) -> None:
        self.practise(self.learner, 40)
        self.learner.policy.save(str(self.folder / "adapter"))
        policy = Policy(str(self.folder))

        def accuracy(adapter: str | None) -> float:
            with policy.wearing(adapter):
                return fmean(map(fmean, self.marks(generate(policy, QUIZ, 50, TEMPERATURE))))

        self.assertGreater(accuracy(str(self.folder / "adapter")), 0.9)
        self.assertLess(accuracy(None), 0.6)

    def test_a_resumed_run_is_the_unbroken_one(self) -> None:
        self.practise(self.learner, 2)
        self.learner.save(self.folder / "checkpoint.pt")
        unbroken = self.practise(self.learner, 3)
        resumed = Learner(Policy(str(self.folder)))
        resumed.restore(self.folder / "checkpoint.pt")
        self.assertEqual(self.practise(resumed, 3), unbroken)

    def test_a_damaged_checkpoint_is_named(self) -> None:
        (self.folder / "checkpoint.pt").write_text("half a file")
        with self.assertRaisesRegex(ValueError, r"checkpoint\.pt is damaged"):
            self.learner.restore(self.folder / "checkpoint.pt")

    def test_advantages_carry_the_last_reward_back(self) -> None:
        self.assertEqual(advantages_of([0, 1], [0.25, 0.5]), [0.25 + GAE_LAMBDA * 0.5, 0.5])

    def test_the_kl_weight_steers_towards_its_target(self) -> None:
        self.assertLess(adapted_kl_weight(1, KL_TARGET / 2), 1)
        self.assertGreater(adapted_kl_weight(1, KL_TARGET * 2), 1)
