#!/bin/sh
# Decode one shard of a list, as one task of a Slurm or SGE array that is numbered from 1:
#
#   sbatch --array=1-20 array_job.sh MODEL NETWORK DICTIONARY LIST OUT.mlf
#   qsub -t 1-20        array_job.sh MODEL NETWORK DICTIONARY LIST OUT.mlf
#
# Submit the same array again to finish whatever was lost. When all tasks have ended:
#
#   svmhtk merge -S LIST -o OUT.mlf
#
#SBATCH --cpus-per-task=2
#SBATCH --mem=1G
#$ -cwd -V -S /bin/sh
set -eu

if [ $# -ne 5 ]; then
    echo "usage: $0 MODEL NETWORK DICTIONARY LIST OUT.mlf" >&2
    exit 2
fi
task=${SLURM_ARRAY_TASK_ID:-${SGE_TASK_ID:?submit this as an array job}}
tasks=${SLURM_ARRAY_TASK_MAX:-$SGE_TASK_LAST}

# SGE does not always bind a task to its slots, so the threads are counted here.
exec svmhtk decode --model "$1" -w "$2" -S "$4" -l '*' -i "$5" \
    --shard "$task/$tasks" --resume --failed "${5%.mlf}.failed.scp" \
    --threads "${SLURM_CPUS_PER_TASK:-${NSLOTS:-1}}" "$3"
