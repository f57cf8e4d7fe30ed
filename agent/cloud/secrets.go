package cloud

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
)

// Parameter returns an SSM parameter's value, decrypted.
func (c *Client) Parameter(ctx context.Context, name string) (string, error) {
	settings, err := c.api(ctx)
	if err != nil {
		return "", err
	}
	reply, err := ssm.NewFromConfig(settings).GetParameter(ctx, &ssm.GetParameterInput{Name: &name, WithDecryption: new(true)})
	if err == nil && (reply.Parameter == nil || aws.ToString(reply.Parameter.Value) == "") {
		err = ErrEmpty
	}
	if err != nil {
		return "", fmt.Errorf("reading the SSM parameter %s (needs ssm:GetParameter): %w", name, err)
	}
	return *reply.Parameter.Value, nil
}

// Decrypt opens what KMS sealed with a symmetric key.
func (c *Client) Decrypt(ctx context.Context, ciphertext []byte) ([]byte, error) {
	settings, err := c.api(ctx)
	if err != nil {
		return nil, err
	}
	reply, err := kms.NewFromConfig(settings).Decrypt(ctx, &kms.DecryptInput{CiphertextBlob: ciphertext})
	if err == nil && len(reply.Plaintext) == 0 {
		err = ErrEmpty
	}
	if err != nil {
		return nil, fmt.Errorf("decrypting a secret (needs kms:Decrypt on its key): %w", err)
	}
	return reply.Plaintext, nil
}

// ecrHost matches ECR's own names in every partition and no others, since the
// host is sent a password that opens all of the node's registries in its region.
const ecrHost = `^\d{12}\.dkr[.-]ecr(-fips)?\.([a-z0-9-]+)\.(amazonaws\.(com|com\.cn|eu)|on\.(aws|amazonwebservices\.com\.cn)|` +
	`c2s\.ic\.gov|sc2s\.sgov\.gov|cloud\.adc-e\.uk|csp\.hci\.ic\.gov)$`

// RegistryLogin returns the node's login to an ECR registry, and none for any
// other host.
func (c *Client) RegistryLogin(ctx context.Context, host string) (username, password string, err error) {
	match := regexp.MustCompile(ecrHost).FindStringSubmatch(host)
	if match == nil {
		return "", "", nil
	}
	settings, err := c.api(ctx)
	if err != nil {
		return "", "", err
	}
	settings.Region = match[2]
	reply, err := ecr.NewFromConfig(settings, func(o *ecr.Options) {
		if match[1] != "" && o.BaseEndpoint == nil {
			o.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
		}
	}).GetAuthorizationToken(ctx, &ecr.GetAuthorizationTokenInput{})
	if err == nil && len(reply.AuthorizationData) == 0 {
		err = ErrEmpty
	}
	if err != nil {
		return "", "", fmt.Errorf("logging in to %s (needs ecr:GetAuthorizationToken): %w", host, err)
	}
	login, err := base64.StdEncoding.DecodeString(aws.ToString(reply.AuthorizationData[0].AuthorizationToken))
	username, password, ok := strings.Cut(string(login), ":")
	if err != nil || !ok {
		return "", "", errors.New("ECR's token for " + host + " is not a name and password in base64")
	}
	return username, password, nil
}
