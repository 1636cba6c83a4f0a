# Bash completion for talus. It reads the help, so it fits whichever release is installed.
# shellcheck shell=bash

# The commands that the help lists, each with the words that name it.
_talus_commands() {
    "$@" --help 2>/dev/null | sed -nE 's/^  ([a-z][a-z-]*( [a-z][a-z-]*)?)( .*)?$/\1/p'
}

# The flags of a help text. One that takes a value ends in an equals sign.
_talus_flags() {
    sed -nE 's/^  (-h, )?(--[a-z0-9-]+=?).*/\2/p'
}

# The help of the command that has been typed so far. Since --help comes first, nothing is run.
_talus_admin_help() {
    local program=$1 typed=() word joins=''
    # Bash breaks words at these signs too, as in --admin-url=http://host:9001.
    for word in "${COMP_WORDS[@]:2:COMP_CWORD-2}"; do
        if ((${#typed[@]})) && [[ $joins || $word == [=:] ]]; then
            typed[-1]+=$word
        else
            typed+=("$word")
        fi
        [[ $word == [=:] ]] && joins=yes || joins=''
    done
    "$program" admin --help "${typed[@]}" 2>/dev/null
}

_talus_command_flags() {
    local program=$1 command=$2
    "$program" "$command" --help 2>/dev/null | _talus_flags
    if [[ $command == admin ]]; then
        _talus_admin_help "$program" | _talus_flags
        echo --help
    fi
}

_talus_words() {
    local program=$1 command=$2
    if ((COMP_CWORD == 1)); then
        _talus_commands "$program"
    elif [[ ${COMP_WORDS[COMP_CWORD]} == -* || ! $command =~ ^(admin|recover)$ ]]; then
        _talus_command_flags "$program" "$command" | tr -d =
    elif [[ $command == admin ]]; then
        _talus_admin_help "$program" | sed -nE 's/^  ([a-z][a-z-]* )?([a-z][a-z-]*)  .*/\2/p'
    elif ((COMP_CWORD == 2)); then
        _talus_commands "$program" "$command" | cut -d ' ' -f 1
    fi
}

_talus() {
    local program=$1 current=$2 previous=$3
    COMPREPLY=()
    # The value of an option is left to the completion of file names.
    if [[ $previous == [=:] || ${COMP_WORDS[COMP_CWORD]} == [=:] ]]; then
        return
    fi
    if [[ $previous == --* ]] &&
        _talus_command_flags "$program" "${COMP_WORDS[1]}" | grep -qxF -e "$previous="; then
        return
    fi
    local words
    words=$(_talus_words "$program" "${COMP_WORDS[1]}" | sort -u)
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _talus talus
