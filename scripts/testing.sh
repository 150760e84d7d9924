# Sourced by scripts/test and scripts/test-long, from the top of the repository.
scripts/setup
source scripts/installing.sh
# Tests call these, and a slim system has neither.
command -v git >/dev/null || apt_install git || { say "the tests need git"; exit 1; }
command -v pgrep >/dev/null || apt_install procps || { say "the tests need ps and pgrep"; exit 1; }
export PATH="$PWD/.venv/bin:$PATH" DENO_NO_UPDATE_CHECK=1
# Tests start Python a few hundred times. With this set, each start would compile every file changed since set-up.
unset PYTHONDONTWRITEBYTECODE

run_pytest() {
  # With worksteal, the worker that finishes first takes over half of what the other has left.
  pytest --numprocesses=2 --dist=worksteal --quiet "$@"
}
