complete -c stack-edit -s o -l output -r -F -d 'Write to FILE'
complete -c stack-edit -s h -l help -d 'Print this help'
complete -c stack-edit -s V -l version -d 'Print the version'
