name: code
title: Failing or misbehaving code
family: code
steps:
  - ask: Does it log a new error?
    check: { tool: logs, roles: [error-log], direction: up }
    ifFound: 'Read the new error in the logs of {component} in full: "{line}"'
  - ask: Does it log a new warning?
    check: { tool: logs, roles: [warning-log], direction: up }
    ifFound: 'Read the new warning in the logs of {component}: "{line}"'
  - ask: Do its requests fail?
    check: { tool: signals, roles: [errors], direction: up }
    ifFound: Open trace {trace} to see where a request fails in {component}.
  - ask: Do its requests take another path, or longer, through its code?
    check: { tool: signals, roles: [call-sequence, log-sequence, log-line, self-time] }
  - ask: Do the calls that it makes fail?
    check: { tool: calls, of: dependencies, roles: [errors, no-answer], direction: up }
    ifFound: Check {found} too. Calls to it from {component} are failing.
  - ask: Was it deployed or reconfigured just before?
    check: { tool: changes }
  - ask: Is the trouble in only some of its pods?
    check: { tool: pods }
    ifFound: Replace {found}. The other pods of {component} look healthy.
next:
  - If {component} had a recent release, flag or data change, undo it. If not, restart it and call its owners.
  - Compare the logs of {component} just after the onset with those just before it.
---
name: bad-deploy
title: A change broke it
parent: code
when:
  - { tool: changes }
steps:
  - ask: What changed?
    check: { tool: changes }
    ifFound: "Roll back the last change to {component}: {signal}."
next:
  - Pause further rollouts of {component} until the errors have stopped.
---
name: broken-code-path
title: Requests stop short or skip a step
parent: code
when:
  - { tool: signals, roles: [call-sequence, log-sequence] }
steps:
  - ask: Does it log why?
    check: { tool: logs, roles: [error-log], direction: up }
    ifFound: 'Read the new error in the logs of {component} in full: "{line}"'
  - ask: Which operation behaves differently?
    check: { tool: signals, roles: [call-sequence, log-sequence] }
    ifFound: Look for an early return or a caught exception in "{signal}" of {component}. Its steps have changed.
  - ask: Do its callers see errors?
    check: { tool: signals, of: callers, roles: [errors, error-log], direction: up }
---
name: slow-code
title: Slow inside its own code
parent: code
when:
  - { tool: signals, roles: [self-time], direction: up }
steps:
  - ask: Which operation is slow?
    check: { tool: signals, roles: [self-time], direction: up }
    ifFound: Open trace {trace}. The time goes inside "{signal}" of {component}, not in its calls.
  - ask: Is it computing, or waiting?
    check: { tool: signals, roles: [cpu, cpu-throttling], direction: up }
    ifFound: Take a CPU profile of {pod}.
    ifNormal: Take a thread dump of {pod}. Its CPU has not risen, so it is probably waiting on a lock, a pool or an untraced call.
