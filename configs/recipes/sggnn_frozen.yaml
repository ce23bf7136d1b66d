# A re-ranker for an embedder that is already trained: a few minutes on one CPU core.
# Name the embedder, an ONNX file or a checkpoint, with --set model.embedder=FILE.
method: sggnn_frozen
model:
  alpha: 0.9
  edge_weight: 1
  shortlist: 100
data:
  probes: 8
  augment: {flip: 0.5, shift: 0.08, zoom: 0.1, light: 0.2, cast: 0.05, blur: 0.3}
optimiser: {kind: adamw, weight_decay: 0.05}
stages:
  siamese: {steps: 600, rate: 3.0e-3, warmup: 0.1, cosine: true}
  graph: {steps: 400, rate: 3.0e-4, warmup: 0.1, cosine: true}
