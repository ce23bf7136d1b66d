"""Video files, streams, devices and folders of frames, each as frames with capture times."""
