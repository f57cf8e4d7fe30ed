# moto at version $1: an emulator of AWS's APIs that owes nothing to this project's fake.
micromamba create -y -p "$PWD/conda" -c conda-forge moto="$1"
ln -s conda/bin bin
