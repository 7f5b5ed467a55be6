# Three replicas on a PostgreSQL that you run. They wait for the Secret `hourgate`: docs/deploy.md has the steps.
apiVersion: v1
kind: Namespace
metadata:
  name: hourgate
  labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}
---
# It has no rights in the cluster. Bind a cloud's workload identity to it for Bedrock, Vertex AI or Azure.
apiVersion: v1
kind: ServiceAccount
metadata: {name: hourgate, namespace: hourgate}
automountServiceAccountToken: false
---
# Each pod reloads this when its kubelet delivers a change.
apiVersion: v1
kind: ConfigMap
metadata: {name: hourgate, namespace: hourgate}
data:
  hourgate.yaml: |
    listen: ":8484"
    admin_listen: ":8485"
    admin_token: ${HOURGATE_ADMIN_TOKEN}
    metrics_token: ${HOURGATE_METRICS_TOKEN}
    keys:
      default: {secret: "${HOURGATE_KEY}"}
    data: /var/lib/hourgate
    store:
      url: ${DATABASE_URL}
    log: {format: json}
    max_bodies: 512MiB # keep the pod's memory limit over three times this
    # Keep terminationGracePeriodSeconds 5 s above the drain.
    shutdown: {delay: 5s, drain: 2m}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hourgate, namespace: hourgate}
spec:
  replicas: 3
  strategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}
  minReadySeconds: 5
  selector: {matchLabels: {app.kubernetes.io/name: hourgate}}
  template:
    metadata: {labels: {app.kubernetes.io/name: hourgate}}
    spec:
      serviceAccountName: hourgate
      enableServiceLinks: false
      terminationGracePeriodSeconds: 125
      nodeSelector: {kubernetes.io/os: linux}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app.kubernetes.io/name: hourgate}}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hourgate
          image: hourgate:local
          envFrom: [{secretRef: {name: hourgate}}]
          env:
            - {name: GOMEMLIMIT, value: 1700MiB} # so that the collector works harder before the kernel kills
          ports:
            - {name: api, containerPort: 8484}
            - {name: admin, containerPort: 8485}
          # A start may wait for another replica's migration.
          startupProbe: {httpGet: {path: /healthz, port: api}, periodSeconds: 2, failureThreshold: 150}
          readinessProbe: {httpGet: {path: /readyz, port: api}, periodSeconds: 5, timeoutSeconds: 3}
          # Slow to give up, since a restart cuts streams.
          livenessProbe: {httpGet: {path: /healthz, port: api}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
          resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 2Gi}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/hourgate, readOnly: true} # with a subPath it would never change
            - {name: data, mountPath: /var/lib/hourgate}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: hourgate}}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: hourgate, namespace: hourgate}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {app.kubernetes.io/name: hourgate}}
---
apiVersion: v1
kind: Service
metadata: {name: hourgate, namespace: hourgate}
spec:
  selector: {app.kubernetes.io/name: hourgate}
  ports: [{name: api, port: 8484, targetPort: api}]
---
# The dashboard and /metrics stand apart, so that exposing the Service above does not expose them.
apiVersion: v1
kind: Service
metadata: {name: hourgate-admin, namespace: hourgate}
spec:
  selector: {app.kubernetes.io/name: hourgate}
  ports: [{name: admin, port: 8485, targetPort: admin}]
