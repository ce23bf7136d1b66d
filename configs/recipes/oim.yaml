# OIM as published, for CUHK-SYSU. For PRW: --set oim.queue=500
method: oim
model:
  backbone: resnet50.tv_in1k
  width: 256
  anchor_sizes: [128, 256, 512]
data: {batch_size: 2, short_side: 600, long_side: 1000}
oim: {temperature: 0.1, momentum: 0.5, queue: 5000}
optimiser: {kind: sgd, momentum: 0.9, weight_decay: 5.0e-4}
workers: 4
stages:
  joint: {steps: 50000, rate: 1.0e-3, drops: [40000]}
