name: availability
title: Down or not answering
family: availability
steps:
  - ask: Do calls to it go unanswered?
    check: { tool: signals, roles: [no-answer], direction: up }
  - ask: Has it stopped reporting, or been marked down?
    check: { tool: signals, roles: [up, reporting], direction: down }
    ifNormal: Check the endpoints, readiness and network policy of {component}. It still sends metrics, so it is running.
  - ask: Has it been restarted or killed?
    check: { tool: signals, roles: [restarts, oom], direction: up }
  - ask: Was it deployed or reconfigured just before?
    check: { tool: changes }
    ifFound: "Roll back the last change to {component}: {signal}."
  - ask: Are other services on its node down too?
    check: { tool: signals, of: neighbours, roles: [up, reporting, no-answer, restarts] }
    ifFound: Check the node under {component}, and drain it if it is unwell. It also hosts {found}, with the same trouble.
next:
  - Check that {component} is running and ready, and start or scale it up if not.
  - Read the last lines that {pod} logged, and its recent events.
---
name: crash-loop
title: Restarting
parent: availability
when:
  - { tool: signals, roles: [restarts, oom], direction: up }
steps:
  - ask: Did it run out of memory?
    check: { tool: signals, roles: [oom, memory], direction: up }
    ifFound: Raise the memory limit of {component}. Its memory rose as it restarted.
  - ask: Did it log a new error?
    check: { tool: logs, roles: [error-log], direction: up }
    ifFound: 'Read the new error in the logs of {component} in full: "{line}"'
next:
  - Find why {pod} last exited (its exit code, kubectl logs --previous), and check its liveness probe.
