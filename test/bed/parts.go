package bed

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	kubernetesVersion = "1.34.3"
	containerdVersion = "v2.4.2"
	motoVersion       = "5.1.22"
	metadataMock      = "github.com/aws/amazon-ec2-metadata-mock/cmd/ec2-metadata-mock@v1.13.0"
)

// PackagePath is where every node has the package that was built from this checkout.
const PackagePath = "/usr/share/bed/nodeward.deb"

// partSet holds the folders that nodes and clusters are made of. The recipes are in parts/.
type partSet struct {
	Checkout string
	Built    string // a layer with what was built from the checkout

	Debian, Images, Containerd, Kubernetes, Servers, MetadataMock, Moto, AWSCLI string
}

var parts partSet

// prepare gets every part, side by side so that downloads overlap with compiling.
func (p *partSet) prepare(built string) error {
	goMod, err := command("go", "env", "GOMOD")
	if err != nil {
		return err
	}
	p.Checkout, p.Built = filepath.Dir(goMod), built
	recipes := filepath.Join(p.Checkout, "test/bed/parts")

	get := func(dir *string, recipe ...string) (err error) {
		cmd := exec.Command(filepath.Join(recipes, "get"), recipe...)
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		if err != nil {
			return fmt.Errorf("getting %s: %w", recipe[0], err)
		}
		*dir = strings.TrimSpace(string(out))
		return nil
	}

	var group errgroup.Group
	group.Go(func() error {
		// One after another, since they have many packages in common.
		if err := p.build(); err != nil {
			return err
		}
		return errors.Join(get(&p.Containerd, "containerd", containerdVersion), get(&p.MetadataMock, "gotool", metadataMock))
	})
	group.Go(func() error {
		host := exec.Command(filepath.Join(recipes, "host"))
		host.Stderr = os.Stderr
		if err := host.Run(); err != nil {
			return fmt.Errorf("installing this machine's packages: %w", err)
		}
		group.Go(func() error { return get(&p.Kubernetes, kubernetesRecipe()...) })
		group.Go(func() error { return get(&p.Servers, "servers") })
		if _, err := exec.LookPath("micromamba"); err == nil {
			group.Go(func() error { return get(&p.Moto, "moto", motoVersion) })
		}
		if os.Getenv(nodeadmVariable) != "" {
			group.Go(func() error { return get(&p.AWSCLI, "awscli") })
		}
		if err := get(&p.Debian, "debian"); err != nil {
			return err
		}
		return get(&p.Images, "images", p.Debian+"/root")
	})
	return group.Wait()
}

func kubernetesRecipe() []string {
	recipe := []string{"kubernetes", cmp.Or(os.Getenv("KUBERNETES_VERSION"), kubernetesVersion)}
	if folder := os.Getenv("KUBERNETES_BIN"); folder != "" {
		recipe = append(recipe, folder)
	}
	return recipe
}

// build builds the package, unless NODEWARD_DEB names one, and the nodes' shell server.
func (p *partSet) build() error {
	deb := filepath.Join(p.Built, PackagePath)
	if err := os.MkdirAll(filepath.Dir(deb), 0o755); err != nil {
		return err
	}
	makeDeb := []string{"make", "-C", p.Checkout, "deb", "DEB=" + deb}
	if given := os.Getenv("NODEWARD_DEB"); given != "" {
		makeDeb = []string{"cp", given, deb}
	}
	fmt.Fprintln(os.Stderr, "test bed: building the package")
	if _, err := command(makeDeb...); err != nil {
		return err
	}
	_, err := command("env", "CGO_ENABLED=0", "go", "build", "-C", p.Checkout, "-trimpath",
		"-o", filepath.Join(p.Built, "usr/lib/bed")+"/", "./test/bed/shell/serve", "./test/bed/trip")
	return err
}

// Program returns the path of a program to run beside the nodes, with [Start] or os/exec:
// kubectl, docker-registry, prometheus, promtool, ec2-metadata-mock or moto_server.
func Program(t T, name string) string {
	t.Helper()
	for _, part := range []string{parts.Kubernetes, parts.Servers, parts.MetadataMock, parts.Moto} {
		if path, err := exec.LookPath(part + "/bin/" + name); part != "" && err == nil {
			return path
		}
	}
	t.Fatalf("test bed: no part has %s; add it to a recipe in test/bed/parts", name)
	return ""
}

// NeedMoto skips a test where moto, which comes only from conda-forge, is not to be had.
func NeedMoto(t Skipper) {
	if parts.Moto == "" {
		t.Skipf("install micromamba to test against moto")
	}
}
