# Salience records each command. Add to ~/.bashrc:  eval "$(salience hook bash)"
if [[ $- == *i* && -z ${__salience_session-} ]]; then
  __salience_inbox=@INBOX@
  __salience_session=bash-$$-$RANDOM$RANDOM
  __salience_count=0 __salience_ended=0 __salience_seen= __salience_cwd=$PWD
  __salience_ignoredups= __salience_has_ps0= __salience_nothing=.

  __salience_write() {
    local file=$__salience_inbox/$__salience_session-$__salience_count.$1 pid=
    shift
    [[ -d $__salience_inbox ]] || (umask 077 && command mkdir -p "$__salience_inbox")
    printf '%s\0' "$@" >|"$file" || return
    read -r pid 2>/dev/null <"$__salience_inbox/follower.pid"
    [[ $pid ]] && kill -0 "$pid" 2>/dev/null && return
    (/bin/sh -c @LAUNCH@ </dev/null >/dev/null 2>&1 &
      echo $! >|"$__salience_inbox/follower.pid")
  }

  __salience_newest() { HISTTIMEFORMAT='%s;' builtin history 1; }

  # What bash keeps out of its history, or what starts with a space, is not recorded.
  __salience_start() {
    local entry=$1 time=
    [[ $entry != "$__salience_seen" && ${entry#*;} != ' '* ]] || return 1
    [[ $__salience_has_ps0 ]] || { time=${entry%%;*}; time=${time##*[!0-9]}; }
    __salience_write start "$time" "$2" "${entry#*;}"
  }

  __salience_after() {
    local status=$? entry
    if [[ ! $__salience_has_ps0 && $__salience_seen ]]; then
      __salience_count=$((__salience_count + 1))
      __salience_start "$(__salience_newest)" "$__salience_cwd" || __salience_ended=$__salience_count
    fi
    if [[ $__salience_ended != "$__salience_count" ]]; then
      __salience_ended=$__salience_count
      __salience_write end "$status" || :
    fi
    if [[ $__salience_ignoredups && ${HISTCONTROL-} != *erasedups* ]]; then
      entry=$(__salience_newest)
      if [[ $entry != "$__salience_seen" && ${entry#*;} == "${__salience_seen#*;}" ]]; then
        entry=${entry#"${entry%%[0-9]*}"}
        builtin history -d "${entry%%[!0-9]*}"
      fi
    fi
    return "$status"
  }

  __salience_ready() {
    local status=$?
    # With ignoredups a repeated command would never be seen, so the hook drops repeats instead.
    if [[ ${HISTCONTROL-} == *ignoreboth* || ${HISTCONTROL-} == *ignoredups* ]]; then
      __salience_ignoredups=1
      HISTCONTROL=${HISTCONTROL//ignoreboth/ignorespace}
      HISTCONTROL=${HISTCONTROL//ignoredups/}
    fi
    if [[ $__salience_has_ps0 && ${PS0-} != *__salience_start* ]]; then
      PS0=${PS0-}'${__salience_nothing:0:__salience_count+=1,0}'
      PS0+='$(__salience_start "$(__salience_newest)" "$PWD")'
    fi
    __salience_seen=$(__salience_newest) __salience_cwd=$PWD
    : "${__salience_seen:=none}"
    return "$status"
  }

  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then
    __salience_has_ps0=1
  fi
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
    # Each element sees the command's own status. The first is left for later assignments.
    PROMPT_COMMAND=(: __salience_after "${PROMPT_COMMAND[@]}" __salience_ready)
  else
    PROMPT_COMMAND=$'__salience_after\n'${PROMPT_COMMAND-}$'\n__salience_ready'
  fi
fi
