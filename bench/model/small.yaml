# For a small model on a CPU: the Root Detective alone, with one round of tools and short prompts.
model:
  agents: { onset: rules, diagnoser: rules }
  maxTurns: 2
  contextTokens: 2800
  promptTokens: 650
  replyTokens: 240
  thinkingTokens: 0
  timeout: 5m
