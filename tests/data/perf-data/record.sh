#!/bin/sh
# Rebuilds and records the program in this directory, on x86-64. Needs g++, perf and perl.
set -eu
cd "$(dirname "$0")"
here=$PWD
compile() {
    g++ -O0 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-exceptions -nostdlib \
        -Wl,--build-id,-z,noseparate-code,-z,norelro "$@"
}
mkdir /tmp/demo
trap 'rm -r /tmp/demo' EXIT
cd /tmp/demo
compile -shared -fPIC -s "$here/work.cc" -o libwork.so
compile "$here/app.cc" -L. -lwork -Wl,-rpath,/tmp/demo -o app
objcopy --only-keep-debug app app.debug
objcopy --strip-all --add-gnu-debuglink=app.debug app
mkdir -p "$here/symfs/tmp/demo"
install -m 644 app app.debug libwork.so "$here/symfs/tmp/demo"

perf record -q -N -e cpu-clock:u -c 1000000 -g -o app.data ./app
# Blank the names of the machine and its kernel, keeping their lengths.
for word in "$(uname -n)" "$(uname -r)"; do
    WORD=$word perl -0777 -pi -e 's/(?<=\0\0\0)\Q$ENV{WORD}\E(?=\0\0\0)/"x" x length $&/ge' app.data
done
perf script --no-inline -i app.data >"$here/app.txt"
install -m 644 app.data "$here"
