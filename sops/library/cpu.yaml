name: cpu
title: Short of CPU
family: cpu
steps:
  - ask: Did its CPU use or throttling rise?
    check: { tool: signals, roles: [cpu, cpu-throttling], direction: up }
  - ask: Is it getting more requests than usual?
    check: { tool: signals, roles: [traffic, call-rate], direction: up }
    ifFound: Add replicas of {component}, which is getting more requests than usual.
    ifNormal: Find the busy process in {pod} (top, or a CPU profile). Its request rate has not risen, so load is not why.
  - ask: Is the trouble in only some of its pods?
    check: { tool: pods }
    ifFound: Replace {found}. The other pods of {component} look healthy.
  - ask: Was it deployed or reconfigured just before?
    check: { tool: changes }
    ifFound: "Roll back the last change to {component}: {signal}."
  - ask: Are other services on its node short of CPU too?
    check: { tool: signals, of: neighbours, roles: [cpu, cpu-throttling], direction: up }
    ifFound: Move {component} or {found} to another node. They share one, and both are short of CPU.
next:
  - To buy time, give {component} more CPU or more replicas.
---
name: cpu-throttled
title: Throttled at its CPU limit
parent: cpu
when:
  - { tool: signals, roles: [cpu-throttling], direction: up }
steps:
  - ask: Is its node short of CPU as well?
    check: { tool: signals, of: node, roles: [cpu], direction: up }
    ifFound: Move {pod} off {found}, which is itself short of CPU.
next:
  - Raise the CPU limit of {component}. It is being throttled.
