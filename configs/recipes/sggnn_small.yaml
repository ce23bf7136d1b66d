# SGGNN and its own light embedder, for a CPU. sggnn_frozen re-ranks for an embedder that you have.
method: sggnn
model:
  backbone: {name: mobilenetv3_small_100.lamb_in1k, frozen_stride: 2}
data:
  size: [128, 64]
  batch: 64
  sampler: identities
  per_identity: 4
  augment: {flip: 0.5, shift: 0.03}
optimiser: {kind: adamw, weight_decay: 0.05}
stages:
  siamese: {steps: 600, rate: 3.0e-3, backbone_rate: 1.5e-3, warmup: 0.1, cosine: true}
  graph: {steps: 200, rate: 3.0e-4, backbone_rate: 1.0e-4, warmup: 0.1, cosine: true}
