"""Online instance matching (Xiao et al., CVPR 2017): its loss, and two joint detectors."""
