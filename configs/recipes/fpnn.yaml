# FPNN at its published size (Li et al., CVPR 2014), for CUHK03 on a GPU.
method: fpnn
model: {groups: 16, group_size: 4, part_filters: 16, hidden: 128, dropout: 0.5}
data:
  size: [64, 32]
  batch: 128
  copies: 5
  copy_shift: 0.05
  negatives_per_positive: 5
  balancing_epochs: 10
  negative_pool: 4000000
optimiser: {kind: sgd, momentum: 0.9}
stages:
  balancing: {epochs: 20, rate: 0.01}
  bootstrapping: {epochs: 10, rate: 0.01}
workers: 4
