# A saved change is in use within seconds. /usr/share/doc/hourgate/docs/configuration.md has every key.
data: /var/lib/hourgate

# With no `keys`, any user of this machine can call the providers whose keys are in hourgate.env.
listen: 127.0.0.1:8484

# To serve other machines, set these variables in hourgate.env, change `listen` to 0.0.0.0:8484, and restart.
#admin_token: ${HOURGATE_ADMIN_TOKEN}
#keys:
#  default: {secret: "${HOURGATE_KEY}"}

# Keep the unit's TimeoutStopSec 5 s above this.
shutdown: {drain: 25s}
