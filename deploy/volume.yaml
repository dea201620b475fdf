# Holds the list, urls.csv, and the stores. It must support file locks and fsync.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: holdfast
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 100Gi
