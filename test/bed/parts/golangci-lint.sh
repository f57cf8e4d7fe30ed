# golangci-lint at version $1. Compiling it takes minutes, so a ready build comes first.
if command -v micromamba; then
	micromamba create -y -p "$PWD/conda" -c conda-forge golangci-lint="$1"
	ln -s conda/bin bin
else
	GOBIN=$PWD/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$1"
fi
