package cloud

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

const (
	// EKS takes a token for 15 minutes, whatever X-Amz-Expires says.
	tokenLife   = 14 * time.Minute
	emptySHA256 = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
)

// Token is a bearer token for an EKS cluster's API server.
type Token struct {
	Value   string
	Expires time.Time
}

// Token signs a token for the cluster: a URL by which EKS can ask STS who the
// signer is. No AWS API is called. An empty region means the instance's.
func (c *Client) Token(ctx context.Context, cluster, region string) (Token, error) {
	if region == "" {
		identity, err := c.Identity(ctx)
		if err != nil {
			return Token{}, err
		}
		region = identity.Region
	}
	settings, err := c.load(ctx, region)
	if err != nil {
		return Token{}, err
	}
	keys, err := credentials(ctx, settings)
	if err != nil {
		return Token{}, err
	}
	// EKS dials this URL, not the node, and only at STS's public names: the node's
	// own endpoint settings and address family have no bearing on it.
	endpoint, err := sts.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, sts.EndpointParameters{
		Region: &region, UseFIPS: new(strings.EqualFold(os.Getenv("AWS_USE_FIPS_ENDPOINT"), "true")),
	})
	if err != nil {
		return Token{}, fmt.Errorf("finding STS in the region %q: %w", region, err)
	}
	url := endpoint.URI
	url.Path, url.RawQuery = "/", "Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60"
	request := &http.Request{Method: http.MethodGet, URL: &url, Header: http.Header{"X-K8s-Aws-Id": {cluster}}}
	now := time.Now()
	signed, _, err := v4.NewSigner().PresignHTTP(ctx, keys, request, emptySHA256, "sts", region, now)
	if err != nil {
		return Token{}, fmt.Errorf("signing a token for the cluster %s: %w", cluster, err)
	}
	token := Token{"k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(signed)), now.Add(tokenLife)}
	if keys.CanExpire && keys.Expires.Before(token.Expires) {
		token.Expires = keys.Expires // The token dies with the keys that signed it.
	}
	return token, nil
}

// ExecCredential returns the token as a kubeconfig's exec plugin prints it.
func (t Token) ExecCredential() []byte {
	return fmt.Appendf(nil, `{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1beta1","spec":{},`+
		`"status":{"expirationTimestamp":%q,"token":%q}}`+"\n", t.Expires.UTC().Format(time.RFC3339), t.Value)
}
