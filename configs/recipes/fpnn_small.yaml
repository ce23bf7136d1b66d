# FPNN with half the filter pairs and short epochs: a few minutes on one CPU core.
method: fpnn
model: {groups: 16, group_size: 2, dropout: 0.05}
data:
  size: [64, 32]
  batch: 64
  positives_per_epoch: 4000
  negatives_per_positive: 3
  balancing_epochs: 8
  negative_pool: 100000
optimiser: {kind: adamw, weight_decay: 0.05}
stages:
  balancing: {epochs: 12, rate: 2.0e-3, warmup: 0.05, cosine: true}
  bootstrapping: {epochs: 3, rate: 3.0e-4, warmup: 0.1, cosine: true}
