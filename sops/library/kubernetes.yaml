# The finding itself gives the command that mends it. These add what to rule out first, and how to see that it worked.
# The name of a finding's signal begins with its reason and a colon.
name: kubernetes
title: A fault that the cluster's objects show
when:
  - { tool: signals, roles: [cluster-fault] }
steps:
  - ask: What do its objects say?
    check: { tool: signals, roles: [cluster-fault] }
  - ask: Was it deployed or reconfigured just before?
    check: { tool: changes }
    ifFound: "See whether the last change to {component} brought this: {signal}."
---
name: kubernetes-admission
title: The API server refuses its pods
parent: kubernetes
when:
  - tool: signals
    roles: [cluster-fault]
    matching:
      [
        "quota-exceeded:",
        "missing-service-account:",
        "limit-range:",
        "pod-security:",
        "admission-denied:",
        "webhook-unavailable:",
      ]
next:
  - Where pods are refused, leave those that still run alone. A deleted one would not be replaced.
  - A ReplicaSet can wait a quarter of an hour before it tries again; kubectl rollout restart makes a new one at once.
---
name: kubernetes-capacity
title: No node has room for its pods
parent: kubernetes
when:
  - {
      tool: signals,
      roles: [cluster-fault],
      matching: ["insufficient-cpu:", "insufficient-memory:", "insufficient-resource:"],
    }
next:
  - The scheduler counts requests and not use, so compare the two with kubectl top pods before you add nodes.
---
name: kubernetes-placement
title: Its own rules keep its pods off every node
parent: kubernetes
when:
  - tool: signals
    roles: [cluster-fault]
    matching:
      [
        "node-selector:",
        "node-affinity:",
        "node-cordoned:",
        "untolerated-taint:",
        "pod-affinity:",
        "pod-anti-affinity:",
        "topology-spread:",
        "host-port-conflict:",
        "unschedulable:",
      ]
next:
  - Leave the pods that still run alone until this is mended. These rules apply when a pod is placed, so they would not come back.
---
name: kubernetes-volumes
title: A volume cannot be bound, mounted or written
parent: kubernetes
when:
  - {
      tool: signals,
      roles: [cluster-fault],
      matching: ["volume-unbound:", "volume-node-conflict:", "volume-mount-failed:", "volume-full:"],
    }
next:
  - Before you delete a claim, see that its volume's reclaim policy is Retain (kubectl get pv). With Delete, the data goes too.
---
name: kubernetes-images
title: Its image cannot be pulled or run
parent: kubernetes
when:
  - tool: signals
    roles: [cluster-fault]
    matching:
      ["image-not-found:", "image-pull-denied:", "image-pull-failed:", "registry-unreachable:", "wrong-platform:"]
next:
  - Once the image can be pulled, delete the waiting pods. The kubelet's back-off lasts up to five minutes.
---
name: kubernetes-start
title: Its container cannot start as it is configured
parent: kubernetes
when:
  - tool: signals
    roles: [cluster-fault]
    matching:
      [
        "missing-config:",
        "invalid-config:",
        "missing-secret:",
        "bad-command:",
        "permission-denied:",
        "container-start-failed:",
        "init-container:",
        "port-conflict:",
      ]
next:
  - Make the same correction in the chart or repository that deploys {component}, or the next sync will undo it.
---
name: kubernetes-crashes
title: Its container keeps ending
parent: kubernetes
when:
  - {
      tool: signals,
      roles: [cluster-fault],
      matching: ["crash-loop:", "job-failed:", "application-errors:", "files-exhausted:"],
    }
steps:
  - ask: Does it log a new error?
    check: { tool: logs, roles: [error-log], direction: up }
    ifFound: 'Read the new error in the logs of {component} in full: "{line}"'
  - ask: Is something that it depends on in trouble?
    check: { tool: signals, of: dependencies, roles: [errors, no-answer, cluster-fault], direction: up }
    ifFound: Mend {found} first, on which {component} depends.
next:
  - Save the log of the failed container before you delete its pod. The log goes with the pod.
---
name: kubernetes-memory
title: It is killed or evicted for what it uses
parent: kubernetes
when:
  - { tool: signals, roles: [cluster-fault], matching: ["oom-killed:", "out-of-memory:", "evicted:"] }
steps:
  - ask: Is it getting more requests than usual?
    check: { tool: signals, roles: [traffic, call-rate], direction: up }
    ifFound: Add replicas of {component}, which is getting more requests than usual.
next:
  - Keep the runtime's own ceiling (-Xmx, GOMEMLIMIT, --max-old-space-size) well under the container's limit.
---
name: kubernetes-probes
title: A probe fails
parent: kubernetes
when:
  - { tool: signals, roles: [cluster-fault], matching: ["liveness-probe:", "readiness-probe:", "startup-probe:"] }
steps:
  - ask: Is it too short of CPU to answer in time?
    check: { tool: signals, roles: [cpu, cpu-throttling], direction: up }
    ifFound: Raise the CPU limit of {component}, which is short of CPU.
next:
  - Make the probe's request yourself, through kubectl port-forward, to tell a wrong probe from a sick {component}.
---
name: kubernetes-replicas
title: It has too few pods, or its rollout does not end
parent: kubernetes
when:
  - tool: signals
    roles: [cluster-fault]
    matching:
      [
        "scaled-to-zero:",
        "rollout-stuck:",
        "pods-unready:",
        "stuck-terminating:",
        "autoscaler-failing:",
        "autoscaler-at-limit:",
      ]
next:
  - See who last wrote to {component} (kubectl get --show-managed-fields -o yaml). An autoscaler or a GitOps tool may undo your change.
---
name: kubernetes-routing
title: Calls do not reach it
parent: kubernetes
when:
  - tool: signals
    roles: [cluster-fault]
    matching:
      [
        "service-selector:",
        "service-port:",
        "service-missing:",
        "service-traffic-policy:",
        "wrong-address:",
        "route-rejected:",
        "load-balancer-failed:",
        "fault-injection:",
        "dns-failure:",
        "network-policy:",
        "dependency-unreachable:",
        "not-answering:",
      ]
steps:
  - ask: Whose calls fail?
    check: { tool: calls, of: callers, roles: [errors, no-answer], direction: up }
    ifFound: Start with the calls from {found}, which fail.
next:
  - Check the mend from a caller's own pod (kubectl debug). A port-forward goes around Services, DNS and policies.
---
name: kubernetes-refused
title: A server turns its client away
parent: kubernetes
when:
  - tool: signals
    roles: [cluster-fault]
    matching:
      [
        "credentials-rejected:",
        "connections-exhausted:",
        "database-read-only:",
        "rbac-denied:",
        "mesh-denied:",
        "certificate-rejected:",
      ]
next:
  - Once it is mended, restart the clients that still fail. Variables are read once, and pools keep their connections.
---
name: kubernetes-node
title: A node is unwell
parent: kubernetes
when:
  - tool: signals
    roles: [cluster-fault]
    matching:
      [
        "node-not-ready:",
        "node-memory-pressure:",
        "node-disk-pressure:",
        "node-pid-pressure:",
        "node-networking:",
        "node-runtime:",
      ]
next:
  - Before you drain {component}, see that the other nodes have room for its pods.
  - Force-delete a StatefulSet's pod only when its node is certainly off, or two copies may write the same data.
---
name: kubernetes-control-plane
title: The control plane does not act
parent: kubernetes
when:
  - {
      tool: signals,
      roles: [cluster-fault],
      matching: ["scheduler-down:", "controller-manager-down:", "control-plane-down:"],
    }
next:
  - Hold all rollouts and drains. Running pods go on, but none would be replaced.
