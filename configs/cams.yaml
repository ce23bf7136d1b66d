# Recordings from three cameras. Only `name` and `source` are required.
# docs/settings.md lists every key.
cameras:
  - name: gate
    source: gate.mp4 # relative to this file
    # From pixels to metres on the ground. Views that overlap are then also matched by position.
    homography: [[0.02, 0, 0], [0, 0.05, 0], [0, 0.001, 1]]
  - name: lobby
    source: lobby.mp4
    start: 90 # seconds after the run's start
  - name: yard
    source: yard # a folder of frames
    fps: 7

links: # the least and the most time from one view to another
  - {from: gate, to: lobby, seconds: [5, 40]}

remember: 1h # how long someone may be away and still get their ID back
