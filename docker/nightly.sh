#!/bin/sh
# Every quarter of an hour, lets each mind sleep that has not since the last $1 (HH:MM). A night
# that was missed, or that failed, is so caught up. The health check looks for the mark.
mark="${TMPDIR:-/tmp}/slept"
trap 'exit 0' INT TERM
while :; do
    if salience sleep --all-minds --daily "$1"; then touch "$mark"; else rm -f "$mark"; fi
    sleep 900 &
    wait $!
done
