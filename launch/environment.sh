# Sourced by the other scripts, with the extras that they need as its argument.
# It makes a virtual environment, installs umt-tf into it, and sets $root to the checkout.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${UMT_VENV:-$root/.venv}
extras=${1:-}

# Not plain python3, which may be newer than any that TensorFlow is built for.
[[ -x $venv/bin/python ]] || "${PYTHON:-python$(<"$root/.python-version")}" -m venv "$venv"
export PATH=$venv/bin:$PATH

stamp=$venv/installed-$(cksum <<<"$root $extras $(cat "$root/setup.py")" | cut -d' ' -f1)
if [[ ! -e $stamp ]]; then
  echo "Installing umt-tf into $venv" >&2
  python -m pip install --quiet --editable "$root${extras:+[$extras]}"
  touch "$stamp"
fi
