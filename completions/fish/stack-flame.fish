complete -c stack-flame -s o -l output -r -F -d 'Write to FILE'
complete -c stack-flame -s h -l help -d 'Print this help'
complete -c stack-flame -s V -l version -d 'Print the version'
