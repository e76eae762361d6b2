# Sourced by the table scripts. Their first argument is the folder of flags/ to use: paper (the
# default), tatoeba or scripture. The other arguments go to umt-run.
family=paper
[[ ${1:--} == -* ]] || { family=$1; shift; }
arguments=("$@")
[[ $family == paper ]] && default_extras=gpu || default_extras=""
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh" "${UMT_EXTRAS-$default_extras}"
runs=${UMT_RUNS:-$root/runs}/$family

# experiment NAME [ORIGIN]: runs flags/FAMILY/NAME.flags, sharing the stages up to ORIGIN.
experiment() {
  "${binary:-umt-run}" --flagfile="$root/flags/$family/${1/#main/run}.flags" --run_dir="$runs/$1" \
    --data_dir="${UMT_DATA:-$root/data/$family}" ${2:+--init_from="$runs/$2"} "${arguments[@]}"
}

# share_vocabulary: the experiments after it take the vocabulary of table5/with_synthetic. One of
# their own would differ with their text, and a table would then compare two things at once.
share_vocabulary() {
  binary=umt-prepare experiment table5/with_synthetic
  arguments=(--vocabulary="$runs/table5/with_synthetic/data/vocabulary.model" "${arguments[@]}")
}

# every FOLDER [ORIGIN]: runs each experiment in flags/FAMILY/FOLDER.
every() {
  for file in "$root/flags/$family/$1"/*.flags; do
    experiment "$1/$(basename "$file" .flags)" "${2:-}"
  done
}
