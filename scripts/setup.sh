# Sourced by ./run and ./test. Each function installs what is missing, and says so.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

say() { echo "reidstream: $*" >&2; }

install_system_package() { # Debian's name, Homebrew's name
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  if command -v apt-get >/dev/null; then
    say "installing $1 with ${sudo:+sudo }apt-get"
    $sudo apt-get update -qq >&2
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1" >/dev/null
  elif command -v brew >/dev/null; then
    say "installing $2 with brew"
    brew install "$2" >&2
  else
    say "please install $1: found neither apt-get nor brew"
    return 1
  fi
}

ensure_redis() {
  command -v redis-server >/dev/null || command -v valkey-server >/dev/null ||
    install_system_package redis-server redis
}

ensure_venv() {
  [ ! -x "$venv/bin/pip" ] || return 0
  local python
  for python in python3 python3.14 python3.13 python3.12 python3.11; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      "$python" -c 'import ensurepip' 2>/dev/null || install_system_package python3-venv python
      say "making $venv"
      "$python" -m venv "$venv"
      return
    fi
  done
  say "Python 3.11 or later is needed"
  return 1
}

# Runs pip with these arguments, unless it has done so since pyproject.toml last changed.
ensure_installed() { # what to call it, pip's arguments...
  local stamp="$venv/installed-${1// /-}" wanted
  wanted=$(echo "$@" | cat - "$root/pyproject.toml" | cksum)
  [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || return 0
  say "installing $1"
  shift
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@" >&2
  echo "$wanted" >"$stamp"
}

# An editable install has no bytecode, and where Python may not write any, each process would compile anew.
compile_project() { "$venv/bin/python" -m compileall -q "$root/shared" "$root/services"; }
