"""What a run leaves for its users: boxes for every frame, MOT text, video and a summary."""
