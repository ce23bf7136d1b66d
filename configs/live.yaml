# A site that runs unattended: python -m tracker.run --sources live.yaml --output site
# docs/live.md explains it, and docs/tracker.service runs it under systemd.
cameras:
  - name: gate
    # The password comes from the environment, and may hold any character.
    source: rtsp://viewer:${GATE_PASSWORD}@gate.example/stream
  - name: lobby
    source: http://lobby.example/video.mjpg # MJPEG; HLS playlists work too
  - name: desk
    source: 0 # a USB camera

links:
  - {from: gate, to: lobby, seconds: [5, 40]}
remember: 1h

retention: 30d # older tracks, crops, vectors and events are deleted; without it, nothing is
crops: true # false stores no pictures

serve: 8080 # on loopback; any other address, such as 0.0.0.0:8080, needs the token
# token: ${TRACKER_TOKEN}

events:
  mqtt: mqtt://tracker:${MQTT_PASSWORD}@broker.example
  topic: tracker # events go to tracker/events
  positions: false # true also sends each camera's boxes to tracker/positions/<camera>
