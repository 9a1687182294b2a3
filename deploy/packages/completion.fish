set -l program (basename (status filename) .fish)
complete -c $program -a "($program --complete (commandline -opc))"
