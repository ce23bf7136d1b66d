# SGGNN as published (Shen et al., ECCV 2018). For a GPU.
method: sggnn
model:
  backbone: {name: resnet50.tv_in1k}
  alpha: 0.9
  edge_weight: 1
  shortlist: 100
data:
  size: [256, 128]
  batch: 192
  sampler: identities
  per_identity: 4
  augment: {flip: 0.5, erase: 0.5}
optimiser: {kind: adam}
stages:
  siamese: {epochs: 100, rate: 0.01, drops: [50]}
  graph: {epochs: 50, rate: 1.0e-4}
workers: 4
