# The built-in vehicle embedder: VAMI on a light trunk. docs/cards/vehicle.md gives its data.
method: vami
model:
  backbone:
    name: mobilenetv3_large_100.ra_in1k
    keep_last_resolution: true
    frozen_stride: 4
    without: [blocks.5.1, blocks.5.2]
  width: 64
  descriptor_width: 256
  residual_blocks: 1
  dropout: 0.1
  hard_negatives: true
  reid_weight: 10
  generator_attribute_weight: 1
  label_smoothing: 0.1
data:
  size: [80, 80]
  batch: 32
  vehicles: 12
  augment: {flip: 0.5, shift: 0.06, zoom: 0.12, erase: 0.1, light: 0.3, cast: 0.08, blur: 0.3}
vector: {label: vehicle}
optimiser: {kind: adamw, weight_decay: 0.05}
stages:
  features: {steps: 4500, rate: 2.0e-3, backbone_rate: 1.0e-3, warmup: 0.1, cosine: true}
  attention: {steps: 150, rate: 1.0e-2, cosine: true}
  real: {steps: 200, rate: 1.0e-3, warmup: 0.1, cosine: true}
  adversarial: {steps: 100, rate: 5.0e-4, warmup: 0.1}
  metric: {steps: 900, rate: 1.0e-3, warmup: 0.1, cosine: true}
cpu_bfloat16: true  # Turn this off on a CPU without bfloat16 instructions.
