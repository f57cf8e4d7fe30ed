# The Go program $1, given as package@version.
GOBIN=$PWD/bin CGO_ENABLED=0 go install -trimpath -ldflags='-s -w' "$1"
