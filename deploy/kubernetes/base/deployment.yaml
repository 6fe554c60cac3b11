apiVersion: apps/v1
kind: Deployment
metadata: { name: toolkeep }
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: toolkeep }
  template:
    metadata:
      labels: { app.kubernetes.io/name: toolkeep }
    spec:
      serviceAccountName: toolkeep
      enableServiceLinks: false
      # server.stop_delay_s, server.drain_s, and time to write the audit trail.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: toolkeep }
      containers:
        - name: toolkeep
          image: toolkeep
          ports: [{ name: http, containerPort: 7337 }]
          env: [{ name: PUBLIC_URL, value: "https://tools.example.com" }]
          # DATABASE_URL, TOOLKEEP_STORE_KEY, SSO_ISSUER, SSO_CLIENT_ID, SSO_CLIENT_SECRET, and your sources' secrets.
          envFrom: [{ secretRef: { name: toolkeep } }]
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 90
          # It does not ask the store, so an outage of PostgreSQL restarts no pod.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 4
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/toolkeep, readOnly: true }
            - { name: home, mountPath: /var/lib/toolkeep }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: toolkeep-config } }
        - { name: home, emptyDir: { sizeLimit: 1Gi } }
        - { name: tmp, emptyDir: { sizeLimit: 1Gi } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: toolkeep }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: toolkeep }
