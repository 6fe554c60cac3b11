# Lets bubblewrap make namespaces and mount /proc. The pod gets a user namespace, and leaves the restricted standard.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - patch: |
      apiVersion: v1
      kind: Namespace
      metadata:
        name: toolkeep
        labels: { pod-security.kubernetes.io/enforce: privileged }
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: toolkeep, namespace: toolkeep }
      spec:
        template:
          spec:
            hostUsers: false
            containers:
              - name: toolkeep
                securityContext:
                  procMount: Unmasked
                  seccompProfile: { type: Unconfined }
                  appArmorProfile: { type: Unconfined }
