# For a small model on a CPU.
model:
  promptTokens: 600
  replyTokens: 130
  timeout: 5m
  agents: { main: rules, action: rules, code: rules, ob: rules, judge: rules }
