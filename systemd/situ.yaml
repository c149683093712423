# situ's settings, which /usr/share/doc/situ/docs/configuration.md describes.
# After a change to sources, api, alerts, webhooks, retention or log_level: systemctl reload situ
# After any other: systemctl restart situ

# Add cameras in the page, or put a list such as the one below in place of this line.
sources: []
# sources:
#   - name: hall
#     uri: rtsp://camera.example/hall
#     username: admin
#     password: {credential: hall}   # With LoadCredential=hall:/etc/situ/hall.password in the unit.
#   - name: uploads
#     uri: /srv/uploads
#     watch: true

# The page, the API and the metrics.
http: localhost:9464
# With no token, every user of this machine can see the pictures and change the cameras.
# api:
#   token: {credential: api}   # With LoadCredential=api:/etc/situ/api.token in the unit.
#   folders: /srv/videos       # Where files may be added from in the page.

# alerts:
#   - name: someone fell
#     when: verb == "fall"
# webhooks:
#   - url: https://hooks.example/situ

# kafka:
#   brokers: localhost:9092

# With no network, bring a folder that "situ models fetch --models DIR" has filled.
# models: /srv/situ-models

# Without limits nothing is ever deleted, and cameras go unwatched once the disk is full.
# retention:
#   max_age: 30d
#   max_size: 50GB
