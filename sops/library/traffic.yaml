name: traffic
title: More load than it can take
family: traffic
steps:
  - ask: Did its request rate rise?
    check: { tool: signals, roles: [traffic, call-rate], direction: up }
  - ask: Are its callers busier too?
    check: { tool: signals, of: callers, roles: [traffic, call-rate], direction: up }
    ifFound: Follow the extra load up through {found}, and limit it where it enters.
  - ask: Is it running out of something?
    check: { tool: signals, roles: [cpu, memory, saturation], direction: up }
  - ask: Are requests failing?
    check: { tool: signals, roles: [errors, no-answer], direction: up }
next:
  - Add replicas of {component}.
  - Find the client or route that sends the extra requests to {component}, and rate-limit it.
---
name: retry-storm
title: Retries add to the load
parent: traffic
when:
  - { tool: signals, roles: [errors, no-answer], direction: up }
steps:
  - ask: Whose calls fail?
    check: { tool: calls, of: callers, roles: [errors, no-answer], direction: up }
    ifFound: Turn down retries in {found}. Failed calls that are tried again add to the load on {component}.
