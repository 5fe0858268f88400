# shellcheck shell=bash
# Bash completion for rankfs: commands, options, and paths in the merged tree with their selectors.

_rankfs_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@")
}

# _rankfs_files -d|-f TYPED [PREFIX]. A folder gets its slash, so that one can go on into it.
_rankfs_files() {
    local name
    while IFS= read -r name; do
        [[ -d ${name/#\~/$HOME} ]] && name+=/
        COMPREPLY+=("${3-}$name")
    done < <(compgen "$1" -- "$2")
}

# _rankfs_path PROGRAM RESULTS TYPED
_rankfs_path() {
    local folder='' name
    [[ $3 == */* ]] && folder=${3%/*}/
    # No listing shows the selectors, but each run's README.txt names those that apply.
    while IFS= read -r name; do
        [[ $folder$name == "$3"* ]] && COMPREPLY+=("$folder$name")
    done < <(
        "$1" ls -- "$2" "$folder"
        [[ /$folder == */merged*/* ]] && "$1" cat -- "$2" "${folder}README.txt" |
            sed -nE 's,^  (origin=zero|clock=sync) .*,\1/,p; s,^  ([a-z]+=).*,\1,p' | uniq
    ) 2>/dev/null
    if [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} != *[=/] ]] &&
        "$1" ls -- "$2" "${COMPREPLY[0]}" 2>/dev/null | grep -qvxF -- "${COMPREPLY[0]}"; then
        COMPREPLY[0]+=/
    fi
}

_rankfs() {
    # Bash splits words at "=", so the line is split here, at blanks alone.
    local line=${COMP_LINE:0:COMP_POINT} words typed='' operands=() i
    # shellcheck disable=SC2162 # backslashes keep a blank in its word
    read -a words <<<"$line"
    if [[ $line != *[^\\]' ' ]]; then
        typed=${words[-1]}
        unset 'words[-1]'
    fi
    for ((i = 1; i < ${#words[@]}; i++)); do
        [[ ${words[i]} == -* || ${words[i - 1]} == -o ]] || operands+=("${words[i]/#\~/$HOME}")
    done

    COMPREPLY=()
    if [[ ${words[-1]} == -o ]]; then
        local last=${typed##*,}
        if [[ $last == *=* ]]; then
            _rankfs_files -f "${last##*=}" "${typed%=*}="
        else
            _rankfs_offer -P "${typed%"$last"}" -W 'cache= cache_max= memory= threads= strict outside
                zone= stamp= direct_io source= struct= map= logs= writable ro
                allow_other auto_unmount' -- "$last"
        fi
    elif [[ $typed == -* ]]; then
        _rankfs_offer -W '-o -f -l -R --help --version' -- "$typed"
    else
        case ${#operands[@]}:${operands[0]-} in
        0:)
            _rankfs_offer -W 'mount unmount why ls cat export index check cache' -- "$typed"
            _rankfs_files -d "$typed"
            ;;
        1:cache) _rankfs_offer -W prune -- "$typed" ;;
        1:* | 2:mount) _rankfs_files -d "$typed" ;;
        2:ls | 2:export | *:cat) _rankfs_path "${words[0]}" "${operands[1]}" "$typed" 2>/dev/null ;;
        3:export) _rankfs_files -f "$typed" ;;
        esac
    fi

    [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *[=/] ]] && compopt -o nospace 2>/dev/null
    if [[ $typed == *=* && $COMP_WORDBREAKS == *=* ]]; then
        COMPREPLY=("${COMPREPLY[@]#"${typed%=*}="}")
    fi
    # A name from the results directory must not become a command when it lands on the line.
    for i in "${!COMPREPLY[@]}"; do
        [[ ${COMPREPLY[i]} == *[^[:alnum:]=,./_+@%~:-]* ]] && printf -v "COMPREPLY[i]" %q "${COMPREPLY[i]}"
    done
    return 0
}

complete -F _rankfs rankfs
