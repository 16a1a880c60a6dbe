#!/bin/sh
# Classify one file, or three frames:  predict.sh SHOT  or  predict.sh ATOMS LIGHT DARK
url="${GABORSCOPE_URL:-http://127.0.0.1:8000}/predict"

if [ $# -eq 1 ]; then
    set -- --data-binary "@$1"
else
    set -- --form "atoms=@$1" --form "light=@$2" --form "dark=@$3"
fi
if [ -n "$GABORSCOPE_TOKEN" ]; then
    set -- "$@" --oauth2-bearer "$GABORSCOPE_TOKEN"
fi
# Without --noproxy, curl sends the shot and the token to http_proxy, even for 127.0.0.1.
curl --noproxy '*' --silent --show-error --fail-with-body "$@" "$url"
