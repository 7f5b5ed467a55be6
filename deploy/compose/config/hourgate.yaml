# A saved change is in use within seconds. docs/configuration.md has every key.
listen: 0.0.0.0:8484
admin_listen: 0.0.0.0:8485
admin_token: ${HOURGATE_ADMIN_TOKEN}
keys:
  default: {secret: "${HOURGATE_KEY}"}
data: /var/lib/hourgate
store:
  url: postgres://hourgate@postgres/hourgate?sslmode=disable # the password is in PGPASSWORD
# With no load balancer there is nobody to wait for. Keep stop_grace_period 5 s above the drain.
shutdown: {delay: 0s, drain: 25s}
