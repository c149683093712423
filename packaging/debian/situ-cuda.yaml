# For nfpm, which packaging/pack runs beside the package's files.
name: situ-cuda
version: ${VERSION}
version_schema: none
maintainer: ${MAINTAINER}
arch: amd64
section: non-free/video
description: |
  NVIDIA GPU support for situ
  With this, situ decodes video and runs its networks on an NVIDIA card.
  It carries cuDNN, cuBLASLt and NVRTC, and needs a driver for CUDA 12 or 13.
  Where there is none, situ uses the CPU.
depends:
  - situ (= ${VERSION})
  - libc6 (>= 2.28)
contents:
  - {src: usr/lib/situ/situ-cuda, dst: /usr/lib/situ/situ-cuda}
  - {src: usr/lib/situ/libcu*, dst: /usr/lib/situ/}
  - {src: usr/lib/situ/libnvrtc*, dst: /usr/lib/situ/}
  - {src: usr/share/doc/situ-cuda, dst: /usr/share/doc/situ-cuda, type: tree}
  - {src: usr/share/lintian, dst: /usr/share/lintian, type: tree}
