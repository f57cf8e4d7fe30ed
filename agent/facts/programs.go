package facts

// Where an EKS image has the programs that the plan names.
const (
	Agent              = "/usr/bin/nodeward"
	Runc               = "/usr/sbin/runc"
	SOCI               = "/usr/bin/soci-snapshotter-grpc"
	CredentialProvider = "/etc/eks/image-credential-provider/ecr-credential-provider" //nolint:gosec // A path.
)

// CredentialProviderVariable names another place for CredentialProvider.
const CredentialProviderVariable = "ECR_CREDENTIAL_PROVIDER_BIN_PATH" //nolint:gosec // A name.
