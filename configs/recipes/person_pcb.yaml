# PCB+RPP on the built-in person embedder's trunk, for the comparison in docs/cards/person.md.
method: pcb
model:
  backbone:
    name: mobilenetv3_large_100.ra_in1k
    keep_last_resolution: true
    frozen_stride: 4
    instance_norm: [4, 8]
    without: [blocks.5.1, blocks.5.2]
  stripes: 4
  width: 128
  dropout: 0.0
  shared_reduction: false
  label_smoothing: 0.1
  triplet_weight: 1
data:
  size: [128, 64]
  batch: 48
  sampler: identities
  per_identity: 3
  augment: {flip: 0.5, shift: 0.06, zoom: 0.15, erase: 0.25, light: 0.3, cast: 0.1, grey: 0.02, blur: 0.3}
vector: {width: 256}
optimiser: {kind: adamw, weight_decay: 0.05}
stages:
  pcb: {steps: 1150, rate: 3.0e-3, backbone_rate: 1.5e-3, warmup: 0.03, cosine: true}
  parts: {steps: 100, rate: 1.0e-2, cosine: true}
  refine: {steps: 250, rate: 5.0e-4, backbone_rate: 3.0e-4, warmup: 0.1, cosine: true}
cpu_bfloat16: true  # Turn this off on a CPU without bfloat16 instructions.
