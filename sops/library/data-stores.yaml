name: held-lock
title: Waiting for a lock
family: unknown
when:
  - { tool: signals, roles: [locks], direction: up }
steps:
  - ask: Are locks being held?
    check: { tool: signals, roles: [locks], direction: up }
  - ask: Did it log who waits for the lock?
    check: { tool: logs, matching: [lock], direction: up }
    ifFound: 'Read who holds the lock beside this line of {component}: "{line}"'
  - ask: Was a caller deployed just before?
    check: { tool: changes, of: callers }
    ifFound: Check whether the deploy of {found} runs a migration.
next:
  - Set a lock timeout on {component}, so that one session cannot hold up all the others.
---
name: exhausted-pool
title: No free connection in a pool
parent: code
when:
  - { tool: signals, roles: [pool], direction: up }
steps:
  - ask: Are its connections all in use?
    check: { tool: signals, roles: [pool], direction: up }
  - ask: Are its queries slower too?
    check: { tool: calls, of: dependencies, roles: [duration], direction: up }
    ifFound: Check {found} first. Slow calls to it hold the connections of {component} for longer.
next:
  - Compare the connections that {component} has checked out with the queries that are really running.
---
name: queue-backlog
title: Messages pile up
parent: availability
when:
  - { tool: signals, roles: [consumption], direction: down }
  - { tool: signals, roles: [backlog], direction: up }
steps:
  - ask: Is it taking fewer of its messages?
    check: { tool: signals, roles: [consumption], direction: down }
  - ask: Is its backlog growing?
    check: { tool: signals, roles: [backlog], direction: up }
  - ask: Did it log a new error?
    check: { tool: logs, roles: [error-log], direction: up }
    ifFound: 'Look for one message that fails again and again in {component}: "{line}"'
next:
  - Once {component} takes messages again, watch the backlog until it has drained.
