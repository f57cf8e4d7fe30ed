package fakecloud

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const webhookPrefix = "/authenticate/"

// WebhookPath is where the API server of this cluster has its tokens reviewed.
func WebhookPath(cluster string) string { return webhookPrefix + cluster }

// Access is what a cluster makes of an instance's role.
type Access int

const (
	// AsNode is a role with an access entry for nodes.
	AsNode Access = iota
	// Denied is a role that the cluster does not know: 401.
	Denied
	// NoGroup is a role that is mapped, but not to system:nodes: 403.
	NoGroup
)

func (c *Cloud) reviewToken(k *call, cluster string) {
	var review struct {
		APIVersion string
		Spec       struct{ Token string }
	}
	if !k.decode(&review) {
		return
	}
	status := object{"authenticated": false}
	switch i, err := c.verify(review.Spec.Token, cluster, k.Host); {
	case err != nil:
		status["error"] = err.Error()
	case i.Access != Denied:
		name, groups := i.PrivateDNSName, []string{"system:bootstrappers", "system:nodes"}
		if i.NameByID {
			name = i.ID
		}
		if i.Access == NoGroup {
			groups = nil
		}
		status = object{"authenticated": true, "user": object{"username": "system:node:" + name, "uid": i.roleARN(), "groups": groups}}
	}
	k.json(object{"apiVersion": review.APIVersion, "kind": "TokenReview", "status": status})
}

// Verify returns the instance that signed a token for this cluster.
func (c *Cloud) Verify(token, cluster string) (*Instance, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.verify(token, cluster, "")
}

var stsHost = regexp.MustCompile(`^sts(-fips)?(\.[a-z]+(-[a-z]+)+-\d)?\.` +
	`(amazonaws\.(com|com\.cn|eu)|api\.aws|c2s\.ic\.gov|sc2s\.sgov\.gov|cloud\.adc-e\.uk|csp\.hci\.ic\.gov)$`)

// verify does the work of EKS's authenticator, and of STS behind it. The AWS
// CLI signs for AWS_ENDPOINT_URL, so the fake's own host counts as STS's.
func (c *Cloud) verify(token, cluster, ownHost string) (*Instance, error) {
	encoded, ok := strings.CutPrefix(token, "k8s-aws-v1.")
	raw, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ok || err != nil {
		return nil, errors.New("the token is not k8s-aws-v1. and unpadded base64")
	}
	u, err := url.Parse(string(raw))
	if err != nil {
		return nil, err
	}
	query := u.Query()
	signed, _ := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	expires, err := strconv.Atoi(query.Get("X-Amz-Expires"))
	key, scope, _ := strings.Cut(query.Get("X-Amz-Credential"), "/")
	i := c.holder(key)
	switch {
	case (u.Scheme != "https" || !stsHost.MatchString(u.Host)) && (ownHost == "" || u.Host != ownHost):
		return nil, fmt.Errorf("%s://%s is not STS", u.Scheme, u.Host)
	case u.Path != "/" || query.Get("Action") != "GetCallerIdentity" || !strings.HasSuffix(scope, "/sts/aws4_request"):
		return nil, errors.New("the call is not STS's GetCallerIdentity")
	case !slices.Contains(strings.Split(query.Get("X-Amz-SignedHeaders"), ";"), "x-k8s-aws-id"):
		return nil, errors.New("x-k8s-aws-id is not signed")
	case err != nil || expires < 0 || expires > 900:
		return nil, errors.New("X-Amz-Expires is not within 0 to 900")
	case time.Since(signed).Abs() > 15*time.Minute:
		return nil, fmt.Errorf("the signature of %s has expired, or is not yet current", signed)
	case i == nil:
		return nil, fmt.Errorf("the access key %q is unknown", key)
	}
	_, secret, sessionToken := i.Credentials()
	if query.Get("X-Amz-Security-Token") != sessionToken || query.Get("X-Amz-Signature") != signature(u, scope, secret, cluster) {
		return nil, fmt.Errorf("the signature does not match for the cluster %q", cluster)
	}
	return i, nil
}

// signature computes Signature Version 4 from its specification, so as to share
// no code with the signer that it checks.
func signature(u *url.URL, scope, secret, cluster string) string {
	digest := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	query := u.Query()
	query.Del("X-Amz-Signature")
	request := strings.Join([]string{
		"GET", "/", strings.ReplaceAll(query.Encode(), "+", "%20"),
		"host:" + u.Host, "x-k8s-aws-id:" + cluster, "", query.Get("X-Amz-SignedHeaders"), digest(""),
	}, "\n")
	toSign := strings.Join([]string{"AWS4-HMAC-SHA256", query.Get("X-Amz-Date"), scope, digest(request)}, "\n")
	key := []byte("AWS4" + secret)
	for _, part := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return hex.EncodeToString(key)
}
