name: disk
title: Disk under pressure
family: disk
steps:
  - ask: Did its disk use or disk traffic rise?
    check: { tool: signals, roles: [disk], direction: up }
  - ask: Does it log that writes fail?
    check: { tool: logs, matching: [no space left, ENOSPC, disk full, quota exceeded, read-only file], direction: up }
  - ask: Is its node's disk in trouble too?
    check: { tool: signals, of: node, roles: [disk], direction: up }
    ifFound: Check the disks of {found} (df -h, iostat -x). They are under pressure too.
  - ask: Was it deployed or reconfigured just before?
    check: { tool: changes }
    ifFound: "Roll back the last change to {component}: {signal}."
next:
  - Find what is reading or writing in {pod} (iotop, du), and stop or slow it.
  - Check the free space and I/O limits of the volumes of {component}.
---
name: disk-full
title: Disk full
parent: disk
when:
  - { tool: logs, matching: [no space left, ENOSPC, disk full, quota exceeded, read-only file], direction: up }
  - { tool: signals, roles: [disk], matching: [filesystem, fs_usage, space, inode], direction: up }
steps:
  - ask: Are its requests failing yet?
    check: { tool: signals, roles: [errors, error-log], direction: up }
next:
  - Free space on {pod} (old logs and temporary files first), or grow its volume.
