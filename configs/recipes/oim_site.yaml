# Fine-tunes the built-in detector on one site's footage. Run it from the source tree's top folder.
method: oim_light
start_from: reid_models/builtin/oim.safetensors
model:
  backbone:
    name: mobilenetv4_conv_small.e2400_r224_in1k
    frozen_stride: 4
    without: [blocks.3.4, blocks.3.5, blocks.4]
  max_objects: 100
  pixels: 190000
data: {batch_size: 12, side: 256, object_pixels: [26, 300], split: 0.6}
oim: {temperature: 0.07, queue: 500, weight: 0.15}
optimiser: {kind: adamw, weight_decay: 0.05, clip_norm: 10}
stages:
  joint: {steps: 1500, rate: 5.0e-4, backbone_rate: 1.5e-4, warmup: 0.05, cosine: true}
