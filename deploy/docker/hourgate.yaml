# The image's own config. To replace it, mount a directory that holds a hourgate.yaml on /etc/hourgate.
listen: 0.0.0.0:8484
admin_listen: 0.0.0.0:8485
admin_token: ${HOURGATE_ADMIN_TOKEN}
keys:
  default: {secret: "${HOURGATE_KEY}"}
data: /var/lib/hourgate
