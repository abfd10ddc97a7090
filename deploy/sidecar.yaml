# Interlock as a proxy beside an MCP server. The Service reaches only the proxy, since the
# server listens on loopback. A Kubernetes API server has accepted this file, but no cluster
# has run it: see docs/operate/deploy.md.
#
# It needs your two images, and a Secret named interlock with these keys:
#   tokens   a line for each caller: CALLER TOKEN
#   state    the URL of the PostgreSQL database that the replicas share
#   tls.crt  and tls.key, for the name mcp.default.svc
apiVersion: v1
kind: ConfigMap
metadata:
  name: interlock-policy
data:
  rules.yaml: |
    allowed_dirs: [/workspace]
    forbidden_dirs: ["**/.env"]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mcp
spec:
  replicas: 2
  selector:
    matchLabels: {app: mcp}
  template:
    metadata:
      labels: {app: mcp}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: interlock
          image: registry.example.com/interlock:0.1.0
          args:
            - proxy
            - --policy=/etc/interlock/policy
            - --upstream=http://127.0.0.1:3000/mcp
            - --root=/workspace
            - --listen=:8443
            - --allow-host=mcp.default.svc
            - --tokens=/etc/interlock/secret/tokens
            - --tls-cert=/etc/interlock/secret/tls.crt
            - --tls-key=/etc/interlock/secret/tls.key
            - --drain=5s
            - --log-format=json
          env:
            - name: INTERLOCK_STATE
              valueFrom:
                secretKeyRef: {name: interlock, key: state}
          ports:
            - {name: https, containerPort: 8443}
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi} # above the peaks in docs/reference/performance.md
          securityContext: &restricted
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: policy, mountPath: /etc/interlock/policy, readOnly: true}
            - {name: secret, mountPath: /etc/interlock/secret, readOnly: true}
            # Links are followed on Interlock's disk, so it needs the server's folder, at the same path.
            - {name: workspace, mountPath: /workspace, readOnly: true}
        - name: server
          image: registry.example.com/your-mcp-server:1.0.0 # it must listen on 127.0.0.1:3000 only
          lifecycle:
            preStop:
              sleep: {seconds: 7} # until the proxy has drained
          securityContext: *restricted
          volumeMounts:
            - {name: workspace, mountPath: /workspace}
      volumes:
        - name: policy
          configMap: {name: interlock-policy}
        - name: secret
          secret: {secretName: interlock, defaultMode: 0440}
        - name: workspace
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: mcp
spec:
  selector: {app: mcp}
  sessionAffinity: ClientIP # an MCP session lives in one pod
  ports:
    - {name: https, port: 443, targetPort: https}
