# The clock webhook and its node reporter, for Kubernetes 1.30 or later. docs/clock-webhook.md has the steps.
apiVersion: v1
kind: Namespace
metadata: {name: hourgate-clock}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: reporter, namespace: hourgate-clock}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: webhook, namespace: hourgate-clock}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: hourgate-clock}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: hourgate-clock}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hourgate-clock}
subjects:
  - {kind: ServiceAccount, name: reporter, namespace: hourgate-clock}
  - {kind: ServiceAccount, name: webhook, namespace: hourgate-clock}
---
# A role can only grant all of every node. This narrows it to one label and one annotation, and a reporter to its own node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: hourgate-clock}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes]}
  matchConditions:
    - {name: ours, expression: "request.userInfo.username.startsWith('system:serviceaccount:hourgate-clock:')"}
  variables:
    - {name: labels, expression: "object.metadata.?labels.orValue({})"}
    - {name: oldLabels, expression: "oldObject.metadata.?labels.orValue({})"}
    - {name: notes, expression: "object.metadata.?annotations.orValue({})"}
    - {name: oldNotes, expression: "oldObject.metadata.?annotations.orValue({})"}
  validations:
    - message: a clock reporter may change only its own node
      expression: >-
        request.userInfo.username.endsWith(':webhook') ||
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [object.metadata.name]
    - message: only the clock's label and report may be changed
      expression: >-
        object.?spec == oldObject.?spec &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        [variables.labels, variables.oldLabels].all(m, m.all(k,
          k == 'hourgate.github.io/clock-error-us' || variables.labels[?k] == variables.oldLabels[?k])) &&
        [variables.notes, variables.oldNotes].all(m, m.all(k,
          k == 'hourgate.github.io/clock-report' || variables.notes[?k] == variables.oldNotes[?k]))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: hourgate-clock}
spec: {policyName: hourgate-clock, validationActions: [Deny]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: reporter, namespace: hourgate-clock}
spec:
  selector: {matchLabels: {app: reporter}}
  template:
    metadata: {labels: {app: reporter}}
    spec:
      serviceAccountName: reporter
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      containers:
        - name: reporter
          image: hourgate:local
          args: [clock, webhook, reporter, --node=$(NODE)]
          env:
            - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          resources: {requests: {cpu: 5m, memory: 48Mi}, limits: {memory: 128Mi}}
          # A container shares the node's wall clock, and reading it takes no privilege.
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: webhook, namespace: hourgate-clock}
spec:
  replicas: 2
  selector: {matchLabels: {app: webhook}}
  template:
    metadata: {labels: {app: webhook}}
    spec:
      serviceAccountName: webhook
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: webhook}}}
      containers:
        - name: webhook
          image: hourgate:local
          args: [clock, webhook, "--listen=:8443", --tls-cert=/tls/tls.crt, --tls-key=/tls/tls.key]
          ports: [{name: https, containerPort: 8443}]
          readinessProbe: {httpGet: {path: /healthz, port: https, scheme: HTTPS}}
          volumeMounts: [{name: tls, mountPath: /tls, readOnly: true}]
          resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      volumes: [{name: tls, secret: {secretName: webhook-tls}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: webhook, namespace: hourgate-clock}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: webhook}}}
---
apiVersion: v1
kind: Service
metadata: {name: webhook, namespace: hourgate-clock}
spec:
  selector: {app: webhook}
  ports: [{port: 443, targetPort: https}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: hourgate-clock}
webhooks:
  - name: clock.hourgate.github.io
    clientConfig:
      service: {name: webhook, namespace: hourgate-clock, path: /admit}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
    # No other pod, and no other change to these, waits for the webhook or fails with it.
    matchConditions:
      - name: asks-anew
        expression: >-
          ['labels', 'annotations'].exists(f,
            dyn(object.metadata)[?f][?'hourgate.github.io/max-clock-error'].hasValue() && (oldObject == null ||
            dyn(object.metadata)[?f][?'hourgate.github.io/max-clock-error'] != dyn(oldObject.metadata)[?f][?'hourgate.github.io/max-clock-error']))
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    timeoutSeconds: 5
