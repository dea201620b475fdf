# Four workers, each with its own hosts and its own store. See docs/scale.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: holdfast-shards
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A new pod skips what its shard has already captured.
  backoffLimitPerIndex: 5
  # It starts only once the old one has let go of the store.
  podReplacementPolicy: Failed
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: archive
          image: registry.example.com/holdfast:latest
          args: [archive, --shard, "$(SHARD)/4", --store, "shard-$(SHARD)", urls.csv]
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: holdfast}
