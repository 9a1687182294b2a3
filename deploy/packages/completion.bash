# shellcheck shell=bash
_portcullis() {
  mapfile -t COMPREPLY < <(compgen -W "$("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD-1}")" -- "$2")
  # Options are offered only after a dash, so that file names complete too.
  [[ $2 == -* ]] || mapfile -t COMPREPLY < <(printf '%s\n' "${COMPREPLY[@]}" | grep -v '^\(-\|$\)')
}
complete -o default -F _portcullis portcullis portcullis-server portcullis-proxy age-plugin-portcullis
