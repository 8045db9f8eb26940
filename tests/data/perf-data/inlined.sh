#!/bin/sh
# usage: inlined.sh OUTPUT [FLAG...]
# Builds inlined.cc as if it lay in /src. With no flags, that is the file symfs/tmp/demo/inlined.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
output=$1
shift
g++ -O2 -g -shared -fPIC -nostdlib -fdebug-prefix-map="$here"=/src -gno-record-gcc-switches \
    -Wl,--build-id,-z,noseparate-code,-z,norelro "$@" "$here/inlined.cc" -o "$output"
