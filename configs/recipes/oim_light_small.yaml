# The same network as oim_light, trained briefly on one CPU core.
method: oim_light
model:
  backbone:
    name: mobilenetv4_conv_small.e2400_r224_in1k
    frozen_stride: 4
    without: [blocks.3.4, blocks.3.5, blocks.4]  # the last layers serve ImageNet, and cost 1 ms
data: {batch_size: 8, side: 256, object_pixels: [28, 260]}
oim: {temperature: 0.07, queue: 500, weight: 0.25}
optimiser: {kind: adamw, weight_decay: 0.05, clip_norm: 10}
stages:
  joint: {steps: 2500, rate: 2.5e-3, backbone_rate: 6.0e-4, warmup: 0.05, cosine: true}
