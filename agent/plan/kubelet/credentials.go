package kubelet

import (
	"cmp"
	"path"
	"slices"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
)

// credentialProvider lets kubelet pull from ECR, in every partition, with the
// node's role.
func (p *planner) credentialProvider() error {
	program := cmp.Or(p.cfg.Node.Instance.Environment["default"][facts.CredentialProviderVariable],
		p.facts.Host.CredentialProvider, facts.CredentialProvider)
	if slices.Contains(p.facts.Host.Missing, program) { // kubelet would die of the flags.
		p.warn("%s is not installed, so kubelet cannot pull from ECR: add it to the image", program)
		return nil
	}
	images := []string{
		"*.dkr.ecr.*.amazonaws.com", "*.dkr-ecr.*.on.aws",
		"*.dkr.ecr.*.amazonaws.com.cn", "*.dkr-ecr.*.on.amazonwebservices.com.cn",
		"*.dkr.ecr-fips.*.amazonaws.com", "*.dkr-ecr-fips.*.on.aws",
		"*.dkr.ecr.*.c2s.ic.gov", "*.dkr.ecr.*.sc2s.sgov.gov", "*.dkr.ecr.*.cloud.adc-e.uk", "*.dkr.ecr.*.csp.hci.ic.gov",
		"*.dkr.ecr.*.amazonaws.eu",
		"public.ecr.aws",
	}
	if p.facts.Host.Kubelet.AtLeast(1, 32) { // Earlier providers do not know the name.
		images = append(images, "ecr-public.aws.com")
	}
	p.flags["--image-credential-provider-bin-dir"] = path.Dir(program)
	p.flags["--image-credential-provider-config"] = CredentialProviderPath
	return p.writeJSON(CredentialProviderPath, config.Tree{
		"apiVersion": "kubelet.config.k8s.io/v1",
		"kind":       "CredentialProviderConfig",
		"providers": []config.Tree{{
			"name":                 path.Base(program),
			"apiVersion":           "credentialprovider.kubelet.k8s.io/v1",
			"defaultCacheDuration": "12h0m0s",
			"matchImages":          images,
		}},
	})
}
