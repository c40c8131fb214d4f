name: memory
title: Short of memory
family: memory
steps:
  - ask: Did its memory use rise?
    check: { tool: signals, roles: [memory, oom], direction: up }
  - ask: Was it deployed or reconfigured just before?
    check: { tool: changes }
    ifFound: "Roll back the last change to {component}: {signal}."
  - ask: Is it getting more requests than usual?
    check: { tool: signals, roles: [traffic, call-rate], direction: up }
    ifFound: Add replicas of {component}, which is getting more requests than usual.
  - ask: Is the trouble in only some of its pods?
    check: { tool: pods }
    ifFound: Replace {found}. The other pods of {component} look healthy.
  - ask: Has it been restarted?
    check: { tool: signals, roles: [restarts], direction: up }
next:
  - See which process holds the memory in {pod}, take a heap dump, then restart it.
  - If it fills up again, raise the memory limit of {component} until the leak is found.
---
name: out-of-memory
title: Killed for want of memory
parent: memory
when:
  - { tool: signals, roles: [oom, restarts], direction: up }
  - { tool: logs, matching: [OutOfMemory, out of memory, cannot allocate], direction: up }
steps:
  - ask: Is its node short of memory as well?
    check: { tool: signals, of: node, roles: [memory, oom], direction: up }
    ifFound: Move {pod} off {found}, which is itself short of memory.
next:
  - Raise the memory limit of {component} now, so that it stays up.
