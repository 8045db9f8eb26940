complete -c stack-compare -s o -l output -r -F -d 'Write to FILE'
complete -c stack-compare -s h -l help -d 'Print this help'
complete -c stack-compare -s V -l version -d 'Print the version'
