package preflight

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/account"
)

// poll calls done until it is, or the wait is over. Pauses grow to 10 seconds.
func (r *run) poll(ctx context.Context, done func() bool) {
	for pause := 250 * time.Millisecond; !done() && ctx.Err() == nil && time.Now().Before(r.deadline); pause = min(2*pause, 10*time.Second) {
		select {
		case <-time.After(min(pause, time.Until(r.deadline))):
		case <-ctx.Done():
		}
	}
}

func (r *run) describeCluster(ctx context.Context) (cluster *types.Cluster, err error) {
	if r.details.Name == "" {
		return nil, errors.New("the files name no cluster; set spec.cluster.name")
	}
	r.poll(ctx, func() bool {
		if cluster, err = r.account.Cluster(ctx, r.details.Name); err != nil {
			return cloud.Refused(err) && !account.Is(err, "ResourceNotFoundException")
		}
		return cluster.Status == types.ClusterStatusActive || cluster.Status == types.ClusterStatusFailed || cluster.Status == types.ClusterStatusDeleting
	})
	return cluster, err
}

func (r *run) checkCluster(context.Context) Check {
	cluster, err := r.cluster()
	switch {
	case account.Is(err, "ResourceNotFoundException"):
		return result(Fail, "%s has no cluster %s", r.account.Region, r.details.Name)
	case err != nil:
		return stopped(err)
	case cluster.Status == types.ClusterStatusUpdating:
		return result(Warn, "%s is UPDATING", r.details.Name)
	case cluster.Status != types.ClusterStatusActive:
		return result(Fail, "%s is %s, not ACTIVE", r.details.Name, cluster.Status)
	}
	actual, err := cloud.Details(r.details.Name, cluster)
	if err != nil {
		return stopped(err)
	}
	var faults []string
	if given := r.details.CIDR; given != "" && actual.CIDR != "" && given != actual.CIDR {
		faults = append(faults, fmt.Sprintf("the config's cidr is %s, and the cluster's %s", given, actual.CIDR))
	}
	if given := r.details.CertificateAuthority; given != nil && !bytes.Contains(given, bytes.TrimSpace(actual.CertificateAuthority)) {
		faults = append(faults, "the config's certificateAuthority is not the cluster's")
	}
	if given := r.details.APIServerEndpoint; given != "" && !strings.EqualFold(strings.TrimSuffix(given, "/"), actual.APIServerEndpoint) {
		return verdict(faults, result(Warn, "the config's apiServerEndpoint is %s, and the cluster's %s", given, actual.APIServerEndpoint))
	}
	return verdict(faults, result(OK, "%s is ACTIVE, at %s", r.details.Name, aws.ToString(cluster.Version)))
}

// checkAPI calls the endpoint that a node would, and trusts the CA that it would.
func (r *run) checkAPI(ctx context.Context) Check {
	cluster, err := r.cluster()
	endpoint, ca := r.details.APIServerEndpoint, r.details.CertificateAuthority
	if endpoint == "" || ca == nil {
		var actual config.Cluster
		if err == nil {
			actual, err = cloud.Details(r.details.Name, cluster)
		}
		if err != nil {
			return stopped(blocked(err, "the cluster's endpoint"))
		}
		endpoint = cmp.Or(endpoint, actual.APIServerEndpoint)
		if ca == nil {
			ca = actual.CertificateAuthority
		}
	}
	private := cluster != nil && cluster.ResourcesVpcConfig != nil && cluster.ResourcesVpcConfig.EndpointPrivateAccess && !cluster.ResourcesVpcConfig.EndpointPublicAccess
	r.poll(ctx, func() bool {
		err = ping(ctx, endpoint, ca)
		return err == nil || private
	})
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" && private {
		return result(Skipped, "%s is private, and cannot be reached from here", endpoint)
	} else if err != nil {
		return stopped(err)
	}
	return result(OK, "%s answers", endpoint)
}

// ping sends no credentials, so a refusal is an answer too.
func ping(ctx context.Context, endpoint string, ca []byte) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	client := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true,
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(endpoint, "/")+"/readyz", nil)
	if err != nil {
		return err
	}
	reply, err := client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if code := reply.StatusCode; code != http.StatusOK && code != http.StatusUnauthorized && code != http.StatusForbidden {
		return fmt.Errorf("%s answers %s", request.URL, reply.Status)
	}
	return nil
}

// version returns the release of Kubernetes that nodes are to run: the
// cluster's, or else the file's.
func (r *run) version() (config.Version, error) {
	cluster, err := r.cluster()
	if err == nil {
		return config.ParseVersion(aws.ToString(cluster.Version))
	}
	if version := r.Files.Version(); version != (config.Version{}) {
		return version, nil
	}
	return config.Version{}, blocked(err, "the cluster's version, or metadata.version")
}
