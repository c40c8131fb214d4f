name: slow-responses
title: Slow, with no plain reason
family: unknown
when:
  - { tool: signals, roles: [duration, latency, client-latency], direction: up }
steps:
  - ask: Which requests are slow?
    check: { tool: signals, roles: [duration, latency, client-latency], direction: up }
    ifFound: Open trace {trace} to see where a slow request to {component} spends its time.
  - ask: Is it short of a resource?
    check: { tool: signals, roles: [cpu, cpu-throttling, memory, disk, saturation], direction: up }
    ifFound: Check {signal} on {component}, which rose with the delay.
  - ask: Is it waiting for something that it calls?
    check: { tool: calls, of: dependencies, roles: [duration], direction: up }
    ifFound: Check {found}. Calls to it from {component} are slower too.
  - ask: Was it deployed or reconfigured just before?
    check: { tool: changes }
    ifFound: "Roll back the last change to {component}: {signal}."
next:
  - Look on {component} itself for slow queries, held locks and full connection pools.
---
name: unusual-behaviour
title: A queue, an alert or an unfamiliar metric
family: unknown
when:
  - { tool: signals, roles: [saturation, alert, other] }
steps:
  - ask: Is a pool or a queue filling up?
    check: { tool: signals, roles: [saturation], direction: up }
    ifFound: Add workers to {component}, or enlarge the pool behind {signal}.
  - ask: Has an alert fired for it?
    check: { tool: signals, roles: [alert] }
    ifFound: "Follow the alert on {component}: {signal}."
  - ask: Did a metric move whose meaning is not known?
    check: { tool: signals, roles: [other] }
    ifFound: Find out what {signal} measures in {component}, and name its role under metricRoles in the configuration.
  - ask: Is it waiting for something that it calls?
    check: { tool: calls, of: dependencies, roles: [duration, errors], direction: up }
    ifFound: Check {found}. Calls to it from {component} are slow or failing.
next:
  - Read what {component} logged around the onset.
---
name: missing-telemetry
title: Its telemetry does not arrive
family: unknown
when:
  - { tool: signals, roles: [missing-telemetry], direction: up }
steps:
  - ask: Which of its telemetry is missing?
    check: { tool: signals, roles: [missing-telemetry], direction: up }
  - ask: Is it failing too?
    check: { tool: signals, roles: [errors, no-answer, cluster-fault], direction: up }
    ifNormal: No request to {component} is seen to fail, so this can wait for office hours.
next:
  - Read the logs of the Collector that {component} sends to.
