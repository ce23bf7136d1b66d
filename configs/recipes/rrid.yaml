# RRID as released (Park and Ham, AAAI 2020). For a GPU.
method: rrid
model:
  backbone: {name: resnet50.tv_in1k, keep_last_resolution: true}
  scales: [6, 4, 2]
  width: 256
  relation: true
  global_pooling: gcp
  margin: 1.2
  identity_weight: 2
data:
  size: [384, 128]
  batch: 64
  sampler: anchored
  per_identity: 4
  augment: {flip: 0.5, erase: 0.5}
vector: {mirror: true}
optimiser: {kind: sgd, momentum: 0.9, weight_decay: 5.0e-4}
stages:
  rrid: {epochs: 80, rate: 0.01, backbone_rate: 0.001, drops: [40, 60]}
workers: 4
