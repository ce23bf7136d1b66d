# PCB on a light trunk: a few minutes on one CPU core for Market-1501.
method: pcb
model:
  backbone: {name: mobilenetv3_small_100.lamb_in1k, keep_last_resolution: true, frozen_stride: 2}
  stripes: 6
  width: 128
  dropout: 0.0
  shared_reduction: false
  label_smoothing: 0.1
data:
  size: [192, 64]
  batch: 32
  sampler: shuffled
  augment: {flip: 0.5, shift: 0.03}
optimiser: {kind: adamw, weight_decay: 0.05}
stages:
  pcb: {steps: 1200, rate: 3.0e-3, backbone_rate: 1.5e-3, warmup: 0.1, cosine: true}
  parts: {steps: 0, rate: 1.0e-2, cosine: true}
  refine: {steps: 0, rate: 5.0e-4, backbone_rate: 3.0e-4, warmup: 0.1, cosine: true}
