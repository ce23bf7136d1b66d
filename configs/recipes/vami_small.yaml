# VAMI on a light trunk: a few minutes on one CPU core.
method: vami
model:
  backbone: {name: mobilenetv3_small_100.lamb_in1k, keep_last_resolution: true, frozen_stride: 2}
  width: 48
  descriptor_width: 256
  residual_blocks: 1
  dropout: 0.1
  hard_negatives: true
  reid_weight: 10
  generator_attribute_weight: 1
  label_smoothing: 0.1
data:
  size: [64, 96]
  batch: 32
  vehicles: 12
  augment: {flip: 0.5, shift: 0.04, zoom: 0.08, light: 0.3, cast: 0.08}
vector: {label: vehicle}
optimiser: {kind: adamw, weight_decay: 0.05}
stages:
  features: {steps: 2000, rate: 3.0e-3, backbone_rate: 1.5e-3, warmup: 0.1, cosine: true}
  attention: {steps: 150, rate: 1.0e-2, cosine: true}
  real: {steps: 200, rate: 1.0e-3, warmup: 0.1, cosine: true}
  adversarial: {steps: 100, rate: 5.0e-4, warmup: 0.1}
  metric: {steps: 400, rate: 1.0e-3, warmup: 0.1, cosine: true}
