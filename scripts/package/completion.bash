# Bash completion for talus. It reads the help, so it fits whichever release is installed.
# shellcheck shell=bash

# The commands that the help lists, each with the words that name it.
_talus_commands() {
    "$@" --help 2>/dev/null | sed -nE 's/^  ([a-z][a-z-]*( [a-z][a-z-]*)?)( .*)?$/\1/p'
}

_talus_words() {
    local program=$1 command=$2 group=$3
    if ((COMP_CWORD == 1)); then
        _talus_commands "$program"
    elif [[ ${COMP_WORDS[COMP_CWORD]} == -* || ! $command =~ ^(admin|recover)$ ]]; then
        "$program" "$command" --help 2>/dev/null | sed -nE 's/^  (-h, )?(--[a-z0-9-]+).*/\2/p'
    elif ((COMP_CWORD == 2)); then
        _talus_commands "$program" "$command" | cut -d ' ' -f 1
    elif ((COMP_CWORD == 3)); then
        _talus_commands "$program" "$command" | awk -v group="$group" '$1 == group { print $2 }'
    fi
}

_talus() {
    local program=$1 current=$2 previous=$3
    COMPREPLY=()
    # The value of an option is left to the completion of file names.
    if [[ $previous == --* ]] &&
        "$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -qF -e "  $previous="; then
        return
    fi
    local words
    words=$(_talus_words "$program" "${COMP_WORDS[1]}" "${COMP_WORDS[2]}" | sort -u)
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _talus talus
