complete -c stack-to-pprof -s o -l output -r -F -d 'Write to FILE'
complete -c stack-to-pprof -s h -l help -d 'Print this help'
complete -c stack-to-pprof -s V -l version -d 'Print the version'
