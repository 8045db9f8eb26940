complete -c stack-to-callgrind -s o -l output -r -F -d 'Write to FILE'
complete -c stack-to-callgrind -s h -l help -d 'Print this help'
complete -c stack-to-callgrind -s V -l version -d 'Print the version'
