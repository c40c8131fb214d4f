name: network
title: Network trouble
family: network
steps:
  - ask: Do calls to or from it spend longer on the wire?
    check: { tool: calls, roles: [wire-time], direction: up }
  - ask: Is it dropping packets?
    check: { tool: signals, roles: [network-errors], direction: up }
  - ask: Did the amount of data that it moves jump?
    check: { tool: signals, roles: [network-io], direction: up }
    ifFound: Check whether {pod} has reached a bandwidth limit. It is moving more data than usual.
  - ask: Is it slow inside as well?
    check: { tool: signals, roles: [latency, client-latency, self-time, cpu], direction: up }
  - ask: Is something that it depends on slow too?
    check: { tool: signals, of: dependencies, roles: [latency, self-time], direction: up }
    ifFound: Look at {found} too, which {component} depends on and which has also slowed.
  - ask: Do other services on its node have network trouble?
    check: { tool: signals, of: neighbours, roles: [wire-time, network-errors], direction: up }
    ifFound: Check the network of the node under {component}. It also hosts {found}, with the same trouble.
  - ask: Was it deployed or reconfigured just before?
    check: { tool: changes }
    ifFound: "Roll back the last change to {component}: {signal}."
next:
  - Measure delay and loss to {pod} from one of its callers (ping, mtr).
  - If they are high, restart {pod} on another node. If not, check its proxy, and what it waits for.
---
name: network-delay
title: Delay on the wire
parent: network
when:
  - { tool: signals, roles: [wire-time], direction: up }
steps:
  - ask: Which of its calls are delayed?
    check: { tool: calls, roles: [wire-time], direction: up }
    ifFound: "Open trace {trace}: the time goes between {component} and its peer, not inside either."
  - ask: Is the trouble in only some of its pods?
    check: { tool: pods }
    ifFound: Take {found} out of rotation. The other pods of {component} look healthy.
next:
  - Look for traffic shaping (tc qdisc) or a slow sidecar on {pod}.
---
name: packet-loss
title: Packets lost or corrupted
parent: network
when:
  - { tool: signals, roles: [network-errors], direction: up }
steps:
  - ask: Is its node losing packets too?
    check: { tool: signals, of: node, roles: [network-errors], direction: up }
    ifFound: Drain {found}, which is losing packets.
next:
  - Read the drop counters on {pod} and its node (ip -s link), and check that the conntrack table is not full.
---
name: network-partition
title: Cut off from its callers
parent: network
when:
  - { tool: signals, roles: [no-answer], direction: up }
steps:
  - ask: Whose calls get no answer?
    check: { tool: calls, of: callers, roles: [no-answer], direction: up }
    ifFound: Try to connect to {component} from {found}, whose calls get no answer.
next:
  - Check the network policies, firewall rules and endpoints in front of {component}.
