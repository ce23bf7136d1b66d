"""An untrained DETR, small enough for tests, that gives every query the same odds."""

import torch
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

ODDS = {"N/A": 0.05, "person": 0.2, "car": 0.3, "truck": 0.3, "dog": 0.05, "no object": 0.1}


def write_detr(folder):
    torch.manual_seed(0)
    trunk = ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 8, 16, 16], depths=[1] * 4, out_features=["stage4"]
    )
    config = DetrConfig(
        backbone_config=trunk,
        id2label=dict(enumerate(list(ODDS)[:-1])),
        d_model=16,
        num_queries=5,
        init_std=0.5,
        **{f"{part}_layers": 1 for part in ("encoder", "decoder")},
        **{f"{part}_ffn_dim": 16 for part in ("encoder", "decoder")},
        **{f"{part}_attention_heads": 2 for part in ("encoder", "decoder")},
    )
    model = DetrForObjectDetection(config)
    with torch.no_grad():
        model.class_labels_classifier.weight.zero_()
        model.class_labels_classifier.bias.copy_(torch.tensor(list(ODDS.values())).log())
        model.bbox_predictor.layers[-1].weight.mul_(0.1)
    model.save_pretrained(folder)
    return str(folder)
