#!/bin/bash
# Packs a build, unpacks each package elsewhere, and uses it from there. Usage: test_install.sh BUILD_DIR
set -euo pipefail
trap 'echo "test_install.sh:$LINENO: failed: $BASH_COMMAND" >&2' ERR
set -o errtrace

build=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Prints what bash offers for the last word.
offers() {
  trap - ERR # compgen fails when nothing matches.
  COMP_WORDS=(keyfold "$@") COMP_CWORD=$#
  _keyfold keyfold "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
  echo "${COMPREPLY[*]}"
}

check_main_job() {
  "$1/bin/keyfold" run --job "$2" "$1/share/keyfold/jobs/samples/temperatures" -o output
  diff output/part-r-00000 <(printf '1900\t40.0\n1902\t26.0\n')
  diff output/part-r-00001 <(printf '1901\t17.0\n')
  rm -r output
}

check_completion() {
  source "$1/share/bash-completion/completions/keyfold"
  [[ $(offers ex) == explain ]]
  [[ $(offers run --partitione) == --partitioner ]]
  [[ $(offers run --backend c) == 'cpu cuda' ]]
  [[ $(offers run --backend = cu) == cuda ]]
  [[ $(offers run --job max) == max-temperature ]]
  [[ $(offers run --threads '') == '' ]]
  [[ $(offers run "$1/bi") == "$1/bin" ]]
  [[ $(offers map --ta) == --task ]]
  if command -v zsh > /dev/null; then zsh -n "$1/share/zsh/site-functions/_keyfold"; fi
}

check_options_are_named() {
  local page zsh options option
  page=$(sed 's/\\-/-/g' "$1/share/man/man1/keyfold.1")
  zsh=$(< "$1/share/zsh/vendor-completions/_keyfold")
  options=$("$1/bin/keyfold" plan --help | grep -oE -- '--[a-z-]+')
  for option in $options; do
    [[ $page == *"$option"* && $zsh == *"$option"* && $(offers plan "$option") == *"$option"* ]]
  done
  if command -v groff > /dev/null; then diff /dev/null <(groff -man -ww -z "$1/share/man/man1/keyfold.1" 2>&1); fi
}

# The plug-in must find its libraries in the package, not in the build.
check_parquet() {
  [[ -e $build/lib/keyfold/libkeyfold_arrow.so ]] || return 0
  printf 'k\n2\n1\n' | "$1/bin/keyfold" run --sort-by k --output-format parquet - | "$1/bin/keyfold" run - | diff - <(printf 'k\n1\n2\n')
  [[ $(ldd "$1"/lib/keyfold/libkeyfold_*.so) != *@("$build"|not found)* ]]
}

check_prefix() {
  check_parquet "$1"
  check_main_job "$1" max-temperature
  check_main_job "$1" "$1/share/keyfold/jobs/max-temperature.toml"
  check_completion "$1"
  check_options_are_named "$1"
  [[ -s $1/share/doc/keyfold/docs/reference.md ]]
  echo "ok: $1"
}

cpack --config "$build/CPackConfig.cmake" -B packages -G TGZ
tar -xf packages/*.tar.gz
check_prefix keyfold-*

if command -v dpkg-deb > /dev/null; then
  cpack --config "$build/CPackConfig.cmake" -B packages -G DEB
  [[ $(dpkg-deb --field packages/*.deb Depends) == *libzstd* ]]
  dpkg-deb --extract packages/*.deb deb
  check_prefix deb/usr
fi
