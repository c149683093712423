# After a change: systemctl reload situ
sources:
  - name: hall
    uri: rtsp://camera.example/hall
    # username: admin
    # password: {credential: hall}   # With LoadCredential=hall:/etc/situ/hall.password in the unit.
  # - name: uploads
  #   uri: /srv/uploads
  #   watch: true

# kafka:
#   brokers: localhost:9092

http: localhost:9464

# Without limits nothing is ever deleted. A camera adds about 350 MB a day.
# retention:
#   max_age: 30d
#   max_size: 50GB
