# The real-time detector at full length, for teacher-labelled scenes and cut-outs.
method: oim_light
model:
  backbone:
    name: mobilenetv4_conv_small.e2400_r224_in1k
    frozen_stride: 2
    without: [blocks.3.4, blocks.3.5, blocks.4]  # the last layers serve ImageNet, and cost 1 ms
data: {batch_size: 16, side: 320, object_pixels: [20, 360]}
oim: {temperature: 0.07, queue: 2000, weight: 0.25}
optimiser: {kind: adamw, weight_decay: 0.05, clip_norm: 10}
stages:
  joint: {steps: 25000, rate: 2.5e-3, backbone_rate: 1.0e-3, warmup: 0.02, cosine: true}
