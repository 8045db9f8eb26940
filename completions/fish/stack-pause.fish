complete -c stack-pause -s o -l output -r -F -d 'Write to FILE'
complete -c stack-pause -s h -l help -d 'Print this help'
complete -c stack-pause -s V -l version -d 'Print the version'
