# The two-stage detector, cut down to train on a CPU.
method: oim
model:
  backbone: resnet18.a1_in1k
  width: 128
  proposal_channels: 128
  anchor_sizes: [40, 80, 160]
  training_proposals: 300
  test_proposals: 50
  sampled_proposals: 32
  pooled_side: 6
data: {batch_size: 2, short_side: 240, long_side: 352}
oim: {queue: 500}
optimiser: {kind: adamw, weight_decay: 0.05, clip_norm: 10}
stages:
  joint: {steps: 400, rate: 1.0e-3, backbone_rate: 1.0e-4, warmup: 0.1, cosine: true}
