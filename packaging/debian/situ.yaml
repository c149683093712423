# For nfpm, which packaging/pack runs beside the package's files.
name: situ
version: ${VERSION}
version_schema: none
maintainer: ${MAINTAINER}
arch: amd64
section: video
description: |
  daemon that tells who did what on cameras and in video archives
  situ cuts video into 2-second events, describes each actor with a verb and
  its roles, stores the records and publishes them to Kafka. It carries its
  own FFmpeg and OpenVINO, and downloads about 1 GB of models on first use.
depends:
  - libc6 (>= 2.28)
  - ca-certificates
  - systemd | systemd-standalone-sysusers | systemd-sysusers
suggests: [situ-cuda]
contents:
  - {src: usr, dst: /usr, type: tree}
  - {src: usr/share/doc/situ/systemd/situ.yaml, dst: /etc/situ/situ.yaml, type: config}
scripts:
  postinstall: debian/postinst
  preremove: debian/prerm
  postremove: debian/postrm
