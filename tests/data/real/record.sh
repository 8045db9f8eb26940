#!/usr/bin/env bash
# Remakes the recordings in this folder, and figures.tsv from what each profiler's own report says of them. A format
# that has no report is counted with jq or grep. Profiles only what it starts, in /tmp/demo.
#
# Debian:      chromium clang ghc-prof golang-go google-perftools heaptrack jq libjemalloc-dev linux-perf nodejs
#              php-xdebug python3-venv ruby-stackprof valgrind xz-utils
# conda-forge: openjdk=21 rbspy samply
# Single quotes hold programs for awk and PHP, and `figure` only reads the file that it is given.
# shellcheck disable=SC2016,SC2094
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir /tmp/demo
trap 'rm -r /tmp/demo' EXIT
cd /tmp/demo
mkdir kept
printf 'file\tflags\twhat\tfigure\n' >kept/figures.tsv

# figure FILE FLAGS WHAT PROGRAM: keeps FILE, and notes the number that the awk PROGRAM finds in the report on standard
# input. WHAT is `all`, `self FUNCTION` or `total FUNCTION`.
figure() {
    local number name=$1
    number=$(tr -d , | awk -v OFMT=%.0f "$4")
    if (($(wc -c <"$1") > 4096)) && [[ $1 != *.gz ]]; then
        name=$1.xz
        xz -9e <"$1" >"kept/$name"
    else
        cp "$1" kept
    fi
    printf '%s\t%s\t%s\t%s\n' "$name" "$2" "$3" "${number:?no figure for $1}" >>kept/figures.tsv
}

native() {
    cp "$here/demo.c" .
    cc -g -O0 -fno-omit-frame-pointer demo.c -o demo
    valgrind -q --tool=callgrind --toggle-collect=main --callgrind-out-file=callgrind.out ./demo
    callgrind_annotate --auto=no callgrind.out | figure callgrind.out '' 'self spin' '/demo.c:spin/ {print $1}'
    valgrind -q --tool=cachegrind --cache-sim=no --branch-sim=yes  --cachegrind-out-file=cachegrind.out ./demo
    cg_annotate --auto=no cachegrind.out | figure cachegrind.out '' 'self spin' '/demo.c:spin/ {print $1}'
    valgrind -q --tool=massif --massif-out-file=massif.out ./demo
    ms_print massif.out | figure massif.out '' 'self keep' '/: keep/ {gsub(/[(B)]/, ""); n = $2} END {print n}'
    valgrind --tool=dhat --dhat-out-file=dhat.json ./demo 2>report
    figure dhat.json '' all '/Total:/ {print $3}' <report

    heaptrack -o packed ./demo
    zstd -dcf packed.* | gzip -dcf >heaptrack.txt
    heaptrack_print packed.* | figure heaptrack.txt '' all '/^calls to allocation functions:/ {print $5}'
    MALLOC_CONF=prof:true,prof_final:true,lg_prof_sample:0 LD_PRELOAD=libjemalloc.so.2 ./demo
    mv jeprof.*.heap jemalloc.heap
    jeprof --text --show_bytes demo jemalloc.heap | figure jemalloc.heap '' all '/^Total:/ {print $2}'
    HEAPPROFILE=gperftools LD_PRELOAD=libtcmalloc.so.4 ./demo
    mv gperftools.0001.heap gperftools.heap
    google-pprof --text --show_bytes demo gperftools.heap | figure gperftools.heap '' all '/^Total:/ {print $2}'
    CPUPROFILE=gperftools.cpu LD_PRELOAD=libprofiler.so.0 ./demo 300000000
    google-pprof --text demo gperftools.cpu | figure gperftools.cpu '' all '/^Total:/ {print $2}'

    # samply records only where perf_event_paranoid is below 2. Its `meta` names the machine.
    perf record -q -e cpu-clock:u -g -o demo.data ./demo 30000000
    samply import --save-only -o whole.json demo.data
    jq -c '.meta |= del(.product, .oscpu)' whole.json >samply.json
    perf script -i demo.data -F tid | figure samply.json '' all 'END {print NR}'

    clang -ftime-trace -ftime-trace-granularity=0 -c demo.c -o clang.o
    jq '[.traceEvents[] | select(.name == "ExecuteCompiler").dur * 1000] | add' clang.json |
        figure clang.json '' 'total ExecuteCompiler' 1
}

golang() {
    cp "$here/demo.go" .
    go build -trimpath -o demo-go demo.go
    ./demo-go
    go tool pprof -raw go-cpu.pb.gz >go-cpu.raw.txt
    for file in go-cpu.pb.gz go-cpu.raw.txt; do
        go tool pprof -top -unit=ns go-cpu.pb.gz | figure $file '' 'self main.spin' '/main.spin/ {print $1 + 0}'
    done
    go tool pprof -top -unit=B demo-go go-heap.txt | figure go-heap.txt '' 'total main.keep' '/main.keep/ {print $4 + 0}'
    go tool pprof -top goroutines.pb.gz | figure goroutines.txt '' 'total main.park' '/main.park/ {print $4}'
}

jvm() {
    javac -Xlint:all -Werror -d . "$here/Demo.java"
    # These settings leave out the events that describe the machine and the environment.
    java '-XX:StartFlightRecording:settings=none,+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=10ms,filename=java.jfr' Demo 300
    jfr summary java.jfr | figure java.jfr '' all '$1 == "jdk.ExecutionSample" {print $2}'
    java Demo 8000 &
    sleep 2
    jcmd $! Thread.print >jstack.txt
    jcmd $! Thread.dump_to_file /tmp/demo/jcmd.txt
    jcmd $! Thread.dump_to_file -format=json /tmp/demo/jcmd.json
    wait $!
    grep -c '^\sat java.lang.Object.wait0' jstack.txt | figure jstack.txt '' 'self java.lang.Object.wait0' 1
    for file in jcmd.txt jcmd.json; do
        jq '[.threadDump.threadContainers[].threads[] | select(.stack != [])] | length' jcmd.json | figure $file '' all 1
    done
}

javascript() {
    echo 'function spin() { const kept = []; for (let n = 0; n < 1e6; n++) kept.push(n / 3); return kept; }
        globalThis.kept = spin();' >demo.js
    node --cpu-prof --cpu-prof-name node.cpuprofile demo.js
    jq '.samples | length' node.cpuprofile | figure node.cpuprofile '--weight samples' all 1
    node --heap-prof --heap-prof-name node.heapprofile demo.js
    jq '[.head | .. | .selfSize? // 0] | add' node.heapprofile | figure node.heapprofile '' all 1
    echo '<script src="demo.js"></script>' >demo.html
    DBUS_SESSION_BUS_ADDRESS=disabled: DBUS_SYSTEM_BUS_ADDRESS=disabled: \
        chromium --headless --no-sandbox --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
        --user-data-dir=chromium --trace-startup=devtools.timeline --trace-startup-format=json \
        --trace-startup-duration=0 --trace-startup-file=whole.json --dump-dom file:///tmp/demo/demo.html
    # Keep the page's process, without the metadata, which describes the machine.
    jq -c '.traceEvents | (map(select(.args.data.url? // "" | endswith("demo.js")))[0].pid) as $page
        | {traceEvents: map(select(.pid == $page))}' whole.json >chromium.json
    jq '[.traceEvents[] | select(.name == "EvaluateScript").dur * 1000] | add' chromium.json |
        figure chromium.json '' 'total EvaluateScript' 1
}

python() {
    /usr/bin/python3 -m venv venv
    venv/bin/pip install -q austin-dist==3.7.0 austin-python py-spy viztracer yappi
    local PATH=/tmp/demo/venv/bin:$PATH
    printf 'import sys\ndef spin():\n    for _ in range(int(sys.argv[1])): pass\nspin()\nspin()\n' >demo.py
    python3 -m cProfile -o cprofile.pstats demo.py 1000000
    yappi -f pstat -o yappi.pstats demo.py 1000000
    for file in cprofile.pstats yappi.pstats; do
        python3 -c 'import pstats, sys; print(pstats.Stats(sys.argv[1]).total_tt * 1e9)' $file | figure $file '' all '{print $1 + 0}'
    done
    yappi -f callgrind -o yappi.callgrind demo.py 1000000
    callgrind_annotate --auto=no yappi.callgrind | figure yappi.callgrind '' all '/PROGRAM TOTALS/ {print $1}'
    viztracer --quiet -o viztracer.json demo.py 1000000
    jq '[.traceEvents[] | select(.name | startswith("spin")).dur * 1000] | add' viztracer.json |
        figure viztracer.json '' 'total spin (/tmp/demo/demo.py:2)' '{print $1 + 0}'

    # py-spy may fail to wait for a child that it has already reaped.
    py-spy record -f raw -o py-spy.folded -- python3 demo.py 10000000 >report || true
    figure py-spy.folded '' all '/Samples:/ {print $(NF - 2)}' <report
    py-spy record -f speedscope -o py-spy.speedscope.json -- python3 demo.py 10000000 >report || true
    figure py-spy.speedscope.json '--weight samples' all '/Samples:/ {print $(NF - 2)}' <report
    python3 demo.py 100000000 &
    sleep 1
    py-spy dump --pid $! >py-spy-dump.txt
    wait $!
    grep -c '^ *spin ' py-spy-dump.txt | figure py-spy-dump.txt '' 'self spin' 1
    austin -i 10ms --binary -o austin.mojo python3 demo.py 5000000
    mojo2austin austin.mojo report
    figure austin.mojo '' all '/^P/ {n += $NF} END {print n}' <report
    austin -i 10ms --full -o austin-full.txt python3 demo.py 5000000
    tr , ' ' <austin-full.txt | figure austin-full.txt '' all '/^P/ {n += $(NF - 2)} END {print n}'
}

others() {
    echo 'def spin = 5_000_000.times { |n| n * n }; spin' >demo.rb
    ruby -w -rstackprof -e 'StackProf.run(mode: :cpu, raw: true, out: "dump") { load "demo.rb" }'
    stackprof --json dump >stackprof.json
    stackprof --text dump | figure stackprof.json '' 'total Object#spin' '/Object#spin/ {print $1}'
    rbspy record --silent --format speedscope --file rbspy.speedscope.json --raw-file raw.gz -- ruby demo.rb
    rbspy report --format collapsed --input raw.gz --output - |
        figure rbspy.speedscope.json '--weight samples' all '{n += $NF} END {print n}'

    echo '<?php function spin() { for ($n = 0; $n < 100000; $n++); } spin(); spin();' >demo.php
    php -d xdebug.mode=profile -d xdebug.output_dir=. -d xdebug.profiler_output_name=xdebug.out \
        -d xdebug.use_compression=0 demo.php
    callgrind_annotate --auto=no xdebug.out | figure xdebug.out '' 'self spin' '/demo.php:spin/ {print $1}'

    printf 'spin :: Integer -> Integer\nspin n = sum [1 .. n]\nmain :: IO ()\nmain = print (spin 2000000)\n' >Demo.hs
    ghc -Wall -Werror -prof -fprof-auto -rtsopts Demo.hs -o demo-hs
    ./demo-hs +RTS -P -poghc
    figure ghc.prof '--sample-index alloc' all '/total alloc/ {print $4}' <ghc.prof
    ./demo-hs +RTS -pj -poghc-json
    jq .total_ticks ghc-json.prof | figure ghc-json.prof '' all 1
}

native
golang
jvm
javascript
python
others
(cd "$here" && tail -n +2 figures.tsv | cut -f 1 | xargs rm -f)
cp kept/* "$here"
if xzgrep -alE "(^|[^.[:alnum:]])$(uname -n)\b|$(uname -r)|$here|$HOME/" kept/*; then
    echo "These recordings name this machine, so do not commit them." >&2
    exit 1
fi
