# The built-in detector, as trained on one CPU core. docs/cards/oim.md prepares its data.
method: oim_light
model:
  backbone:
    name: mobilenetv4_conv_small.e2400_r224_in1k
    frozen_stride: 4
    without: [blocks.3.4, blocks.3.5, blocks.4]  # the last layers serve ImageNet, and cost 1 ms
  max_objects: 100
  pixels: 190000
data:
  batch_size: 12
  side: 256
  object_pixels: [26, 300]
  split: 0.6
  empty: 0.03
  second_views: 0.15
  pasted: 0.3
  weights:
    {fight: 2.5, cctv: 2, accidents: 2, pennfudan: 2, persons: 1.5, flickr: 1.2, riders: 1.2,
     streets: 1.2, coco: 1.2, rendered_scenes: 0.9, fashion: 0.8, highway: 0.6, more_streets: 0.3}
oim: {temperature: 0.07, queue: 500, weight: 0.15}
optimiser: {kind: adamw, weight_decay: 0.05, clip_norm: 10}
cpu_bfloat16: true
stages:
  joint: {steps: 10000, rate: 2.5e-3, backbone_rate: 7.0e-4, warmup: 0.03, cosine: true}
