# VAMI at its published size (Zhou and Shao, CVPR 2018), for VeRi-776 on a GPU.
# For VehicleID, add --set 'model.views=[front, rear]' data.vehicles=32.
method: vami
model:
  width: 256
  descriptor_width: 2048
  residual_blocks: 4
  dropout: 0.5
  margin: 1
data:
  size: [256, 256]
  batch: 64
  vehicles: 13
  augment: {flip: 0.5}
vector: {label: vehicle}
optimiser: {kind: adam, momentum: 0.5}
stages:
  features: {epochs: 50, rate: 2.0e-4}
  attention: {epochs: 50, rate: 2.0e-4}
  real: {epochs: 50, rate: 2.0e-4}
  adversarial: {epochs: 50, rate: 2.0e-4}
  metric: {epochs: 50, rate: 2.0e-4}
workers: 4
