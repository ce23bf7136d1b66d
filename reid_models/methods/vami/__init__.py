"""Viewpoint-aware attentive multi-view inference (Zhou and Shao, CVPR 2018), for vehicles."""
