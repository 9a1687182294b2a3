# Built from deploy/Containerfile.
image: portcullis:0.1.0

server:
  replicas: 2
  # postgresql://USER@HOST/NAME
  database: ""
  # A Secret with seal.key, password for the database, and ca.pem that its certificate is checked against.
  secret: portcullis
  # Starts a new installation if the database is empty. Give it for the first install alone.
  setUpDatabase: false
  # What clients outside the cluster connect to, as HOST:PORT.
  addresses: []
  # More of server.toml, such as [oidc].
  extraSettings: ""
  serviceType: ClusterIP
  resources:
    requests: {cpu: "1", memory: 256Mi}
    limits: {memory: 512Mi}

proxy:
  replicas: 0
  # A Secret with a join token for each pod, token-0, token-1, ..., each of which is used once. It may also have
  # NATS_USER and NATS_PASSWORD, or NATS_TOKEN.
  secret: portcullis-proxy
  nats: ""
  extraArguments: []
  # Needs an image built with CUDA, and NVIDIA's device plugin.
  gpu: false
  nodeSelector: {}
  tolerations: []
  serviceType: ClusterIP
  resources:
    requests: {cpu: "1", memory: 1Gi}
    limits: {memory: 4Gi}
