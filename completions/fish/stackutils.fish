complete -c stackutils -l list -d 'Print the name of each tool'
complete -c stackutils -l prefix -x -a '(__fish_complete_directories)' -d 'With `install`, put the links in DIR/bin, and man pages and shell completions under DIR/share'
complete -c stackutils -s h -l help -d 'Print this help'
complete -c stackutils -s V -l version -d 'Print the version'
complete -c stackutils -n __fish_use_subcommand -f -a install -d 'Make the links'
complete -c stackutils -n __fish_use_subcommand -f -a collapse -d 'fold the output of any profiler'
complete -c stackutils -n __fish_use_subcommand -f -a collapse-perf -d 'fold the output of Linux perf'
complete -c stackutils -n __fish_use_subcommand -f -a pause -d 'sample a live process by pausing it at random'
complete -c stackutils -n __fish_use_subcommand -f -a sort -d 'merge equal stacks and order the call tree'
complete -c stackutils -n __fish_use_subcommand -f -a grep -d 'keep the stacks with a matching frame'
complete -c stackutils -n __fish_use_subcommand -f -a edit -d 'rewrite frames, like sed'
complete -c stackutils -n __fish_use_subcommand -f -a merge -d 'add profiles up, or put them side by side'
complete -c stackutils -n __fish_use_subcommand -f -a diff -d 'put two profiles side by side'
complete -c stackutils -n __fish_use_subcommand -f -a top -d 'list the costliest frames'
complete -c stackutils -n __fish_use_subcommand -f -a tree -d 'show the call tree as text'
complete -c stackutils -n __fish_use_subcommand -f -a compare -d 'tell which functions changed, and whether by more than noise'
complete -c stackutils -n __fish_use_subcommand -f -a flame -d 'draw a flame graph'
complete -c stackutils -n __fish_use_subcommand -f -a to-json -d 'write a profile as JSON'
complete -c stackutils -n __fish_use_subcommand -f -a to-pprof -d 'write a profile for pprof'
complete -c stackutils -n __fish_use_subcommand -f -a to-callgrind -d 'write a profile for KCachegrind'
function __stackutils_tool
    set -l words (commandline -opc) (commandline -ct)
    set words[2] stack-(string replace -r '^stack-' '' -- $words[2])
    complete -C (string join ' ' -- $words[2..])
end
complete -c stackutils -n 'not __fish_use_subcommand' -a '(__stackutils_tool)'
