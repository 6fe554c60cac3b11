# Lets bubblewrap make namespaces and mount /proc, at the cost of three of Docker's own guards. See docs/containers.md.
services:
  toolkeep-1: &sandbox
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
  toolkeep-2: *sandbox
