name: configuration
title: A setting broke it
family: configuration
steps:
  - ask: What changed?
    check: { tool: changes }
    ifFound: "Revert the last change to {component}: {signal}."
  - ask: Does it log a new error?
    check: { tool: logs, roles: [error-log], direction: up }
    ifFound: 'Read the new error in the logs of {component} in full: "{line}"'
  - ask: Was something that it depends on changed too?
    check: { tool: changes, of: dependencies }
    ifFound: Check the change to {found} as well, on which {component} depends.
next:
  - Compare the settings, secrets and flags of {component} with the last good ones.
---
name: refused-requests
title: Its requests are refused
parent: configuration
when:
  - { tool: signals, roles: [rejected], direction: up }
steps:
  - ask: Who refuses them?
    check: { tool: calls, of: dependencies, roles: [rejected], direction: up }
    ifFound: Read in the logs of {found} why it refuses {component}.
next:
  - Check the expiry of the secrets that {component} uses.
