complete -c stack-merge -s o -l output -r -F -d 'Write to FILE'
complete -c stack-merge -s h -l help -d 'Print this help'
complete -c stack-merge -s V -l version -d 'Print the version'
