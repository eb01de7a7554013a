# Gives the training worker an NVIDIA GPU. docs/training.md says how to use it.
services:
  training:
    build:
      context: .
      args:
        PACKAGE: .[gpu]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
