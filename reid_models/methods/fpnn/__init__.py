"""Filter pairing neural network (Li et al., CVPR 2014): do two images show one person?"""
