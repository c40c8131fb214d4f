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
