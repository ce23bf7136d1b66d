# RRID on a light trunk: a few minutes on one CPU core for Market-1501.
method: rrid
model:
  backbone: {name: mobilenetv3_small_100.lamb_in1k, keep_last_resolution: true, frozen_stride: 2}
  scales: [6, 4, 2]
  width: 64
  neck: true
  label_smoothing: 0.1
data:
  size: [192, 64]
  batch: 32
  sampler: identities
  per_identity: 2
  augment: {flip: 0.5, shift: 0.03}
optimiser: {kind: adamw, weight_decay: 0.05}
stages:
  rrid: {steps: 1200, rate: 3.0e-3, backbone_rate: 1.5e-3, warmup: 0.1, cosine: true}
