complete -c stack-tree -s o -l output -r -F -d 'Write to FILE'
complete -c stack-tree -s h -l help -d 'Print this help'
complete -c stack-tree -s V -l version -d 'Print the version'
