# One desktop in each pod. It needs the appliance's image and a Secret; see docs/appliance.md.
apiVersion: v1
kind: Service
metadata:
  name: computer-use
spec:
  # A client must stay with one desktop, so each pod has a name and nothing balances between them.
  clusterIP: None
  selector:
    app.kubernetes.io/name: computer-use
  ports:
    - name: http
      port: 8765
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: desktop
spec:
  serviceName: computer-use
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: computer-use
  template:
    metadata:
      labels:
        app.kubernetes.io/name: computer-use
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        # Otherwise every start opens the home to the group, and the program refuses such a home.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: desktop
          image: computer-use-appliance:0.1.0
          # A name without a registry must not be looked for on a public one.
          imagePullPolicy: Never
          args:
            - serve
            - --desktop=agent
            - --http=0.0.0.0:8765
            - --token-file=/run/secrets/token
            - --allow-host=$(POD).computer-use
            - --allow-host=$(POD).computer-use.$(NAMESPACE)
            - --allow-host=$(POD).computer-use.$(NAMESPACE).svc
            - --allow-host=$(POD).computer-use.$(NAMESPACE).svc.cluster.local
          env:
            - name: POD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - name: http
              containerPort: 8765
          startupProbe:
            httpGet: &health
              path: /health
              port: http
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: *health
            timeoutSeconds: 5
          # Patient, since a restart closes the agent's applications.
          livenessProbe:
            httpGet: *health
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests:
              cpu: 250m
              memory: 1Gi
              ephemeral-storage: 256Mi
            limits:
              cpu: "2"
              memory: 3Gi
              ephemeral-storage: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: home
              mountPath: /home/agent
            - name: tmp
              mountPath: /tmp
            - name: shared-memory
              mountPath: /dev/shm
            - name: token
              mountPath: /run/secrets
              readOnly: true
      volumes:
        - name: tmp
          emptyDir:
            sizeLimit: 1Gi
        - name: shared-memory
          emptyDir:
            medium: Memory
            sizeLimit: 512Mi
        - name: token
          secret:
            secretName: computer-use
            defaultMode: 0440
            items:
              - key: token
                path: token
  volumeClaimTemplates:
    - metadata:
        name: home
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 5Gi
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: computer-use
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: computer-use
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              computer-use/client: "true"
      ports:
        - port: 8765
  egress:
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: kube-system
          podSelector:
            matchLabels:
              k8s-app: kube-dns
      ports:
        - port: 53
          protocol: UDP
        - port: 53
          protocol: TCP
    # The public web, and not the cluster, the site's network or a cloud's metadata service.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except:
              - 10.0.0.0/8
              - 100.64.0.0/10
              - 169.254.0.0/16
              - 172.16.0.0/12
              - 192.168.0.0/16
      ports:
        - port: 80
        - port: 443
