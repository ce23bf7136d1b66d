# PCB as published (Sun et al., ECCV 2018). For a GPU.
method: pcb
model:
  backbone: {name: resnet50.tv_in1k, keep_last_resolution: true}
  stripes: 6
  width: 256
  dropout: 0.5
  shared_reduction: true
  descriptor: reduced
data:
  size: [384, 128]
  batch: 64
  sampler: shuffled
  augment: {flip: 0.5}
optimiser: {kind: sgd, momentum: 0.9, nesterov: true, weight_decay: 5.0e-4}
stages:
  pcb: {epochs: 60, rate: 0.1, backbone_rate: 0.01, drops: [40]}
  parts: {epochs: 0, rate: 0.01}
  refine: {epochs: 0, rate: 0.01}
workers: 4
