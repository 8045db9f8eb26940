complete -c stack-top -s o -l output -r -F -d 'Write to FILE'
complete -c stack-top -s h -l help -d 'Print this help'
complete -c stack-top -s V -l version -d 'Print the version'
