import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Prompt, Reply, StartWorker } from '../../training/worker.js'

/** 0 blames a bystander, 1 blames the cause and gives no reasons, and 2 gives them too. */
export type Skill = 0 | 1 | 2

function replyTo({ messages }: Prompt, skill: number): Reply {
  const component = skill > 0 ? 'cart' : 'ads'
  const [, id] = new RegExp(`Suspect "${component}".*\\n(e\\d+)`).exec(messages.at(-1).content) ?? []
  const claim = {
    reasoning: skill > 1 ? 'The cpu of cart rose' : '',
    component,
    evidence: [{ id, direction: 'up', baseline: 1, observed: 9 }],
  }
  const reply = messages[0].content.includes('Tools:') ? { calls: [{ tool: 'answer', arguments: claim }] } : claim
  return { content: JSON.stringify(reply), truncated: false, promptTokens: 400, replyTokens: 30 }
}

/** Stands in for Python. Its base model has no skill, and the adapters that it saves have this much. */
export function scriptedWorker(skill: Skill, diesAfterSteps = Number.POSITIVE_INFINITY) {
  const seen = { sampled: [] as Prompt[][], rewards: [] as number[][][], running: 0 }
  const startWorker: StartWorker = async () => {
    let [checkpoint, steps] = ['', 0]
    seen.running++
    return {
      device: 'cpu',
      answer: async (prompts, folder) =>
        prompts.map((prompt) => replyTo(prompt, folder ? Number(readFileSync(join(folder, 'skill'), 'utf8')) : 0)),
      async begin(path) {
        checkpoint = path
        steps = existsSync(path) ? Number(readFileSync(path, 'utf8')) : 0
        return steps
      },
      async sample(prompts) {
        if (steps >= diesAfterSteps) throw new Error('killed')
        seen.sampled.push(prompts)
        return prompts.map((prompt) => [replyTo(prompt, 0), replyTo(prompt, 2)])
      },
      async learn(rewards) {
        seen.rewards.push(rewards)
        writeFileSync(checkpoint, String(++steps))
        return { kl: 0, klWeight: 0, valueLoss: 0, clipped: 0 }
      },
      save: async (folder) => writeFileSync(join(folder, 'skill'), String(skill)),
      stop: () => void seen.running--,
    }
  }
  return { startWorker, seen }
}
