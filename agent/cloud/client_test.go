package cloud_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/test/fakecloud"
)

func start(t *testing.T) (*fakecloud.Cloud, *cloud.Client) {
	fake, _ := fakecloud.Start(t)
	return fake, cloud.New(t.TempDir())
}

func TestMetadataUnderFaults(t *testing.T) {
	for name, tt := range map[string]struct {
		fault          fakecloud.Fault
		ok, isNotFound bool
	}{
		"one 500":           {fault: fakecloud.Fault{Op: "imds:meta", Status: 500, Times: 1}, ok: true},
		"one 401":           {fault: fakecloud.Fault{Op: "imds:meta", Status: 401, Times: 1}, ok: true},
		"404":               {fault: fakecloud.Fault{Op: "imds:meta", Status: 404, Times: 1}, isNotFound: true},
		"404 for the token": {fault: fakecloud.Fault{Op: "imds:api", Status: 404}},
		"switched off":      {fault: fakecloud.Fault{Op: "imds:api", Status: 403}},
		"empty":             {fault: fakecloud.Fault{Op: "imds:meta", Empty: true}},
		"empty token":       {fault: fakecloud.Fault{Op: "imds:api", Empty: true}},
		"cut":               {fault: fakecloud.Fault{Op: "imds:meta", Cut: true}},
	} {
		t.Run(name, func(t *testing.T) {
			fake, client := start(t)
			fake.Inject(tt.fault)
			mac, err := client.Metadata(t.Context(), "mac")
			if (err == nil) != tt.ok || errors.Is(err, cloud.ErrNotFound) != tt.isNotFound || tt.ok && mac != fake.Default.NICs[0].MAC {
				t.Errorf("got %q, %v", mac, err)
			}
			if tt.fault.Op == "imds:api" && tt.fault.Status != 0 && fake.Count("imds:meta") > 0 {
				t.Error("fell back to IMDSv1")
			}
			fake.ClearFaults()
			fake.ExpireTokens()
			if _, err := client.Metadata(t.Context(), "mac"); err != nil {
				t.Errorf("did not recover: %v", err)
			}
		})
	}
}

func TestUserDataDoesNotVanish(t *testing.T) {
	fake, client := start(t)
	if data, err := client.UserData(t.Context()); data != nil || err != nil || fake.Count("imds:user-data") != 1 {
		t.Fatalf("with none: got %q, %v", data, err)
	}
	fake.Update(func() { fake.Default.UserData = []byte("hello") })
	fake.Inject(fakecloud.Fault{Op: "imds:user-data", Empty: true, Times: 1})
	if data, err := client.UserData(t.Context()); string(data) != "hello" {
		t.Fatalf("after a dropped reply: got %q, %v", data, err)
	}
	fake.Inject(fakecloud.Fault{Op: "imds:user-data", Status: 404})
	if _, err := client.UserData(t.Context()); err == nil {
		t.Error("a 404 was taken for the end of the user data")
	}
}

func TestTokenInEveryPartition(t *testing.T) {
	for region, host := range map[string]string{
		"us-west-2": "sts.us-west-2.amazonaws.com", "cn-north-1": "sts.cn-north-1.amazonaws.com.cn",
		"us-gov-west-1": "sts.us-gov-west-1.amazonaws.com", "us-iso-east-1": "sts.us-iso-east-1.c2s.ic.gov",
		"eusc-de-east-1": "sts.eusc-de-east-1.amazonaws.eu",
	} {
		fake, client := start(t)
		token, err := client.Token(t.Context(), "prod", region)
		if err != nil {
			t.Fatal(err)
		}
		var printed struct {
			Status struct {
				Token               string
				ExpirationTimestamp time.Time
			}
		}
		if err := json.Unmarshal(token.ExecCredential(), &printed); err != nil || time.Until(printed.Status.ExpirationTimestamp) < 10*time.Minute {
			t.Errorf("printed %s: %v", token.ExecCredential(), err)
		}
		if _, err := fake.Verify(printed.Status.Token, "prod"); err != nil {
			t.Errorf("%s: %v", region, err)
		}
		if _, err := fake.Verify(token.Value, "other"); err == nil {
			t.Error("the token opens another cluster")
		}
		url, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(token.Value, "k8s-aws-v1."))
		if !strings.HasPrefix(string(url), "https://"+host+"/?") || fake.Count("") != 3 {
			t.Errorf("%s: signed %.60s after %d requests", region, url, fake.Count(""))
		}
	}
}

func TestProxyIsResolvedForEachRequest(t *testing.T) {
	fakecloud.Start(t)
	root := t.TempDir()
	client := cloud.New(root)
	expect := func(want string) {
		t.Helper()
		proxy, err := client.Proxy(httptest.NewRequest(http.MethodGet, "https://api.example.com/", nil))
		if err != nil || (proxy == nil) != (want == "") || proxy != nil && proxy.Host != want {
			t.Errorf("got %v, %v; want %q", proxy, err, want)
		}
	}
	expect("")
	t.Setenv("HTTPS_PROXY", "http://process:1")
	expect("process:1")
	text := "#HTTPS_PROXY=no\r\nexport https_proxy=\"http://system:2\" # ours\r\n"
	if err := errors.Join(os.Mkdir(filepath.Join(root, "etc"), 0o700), os.WriteFile(filepath.Join(root, "etc/environment"), []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	expect("system:2")
	client.SetEnvironment(map[string]string{"HTTPS_PROXY": "config:3"})
	expect("config:3")
	client.SetEnvironment(map[string]string{"no_proxy": ".example.com"})
	expect("")
}

// The proxy refuses every tunnel, so it shows where a call was bound for.
func TestEndpoints(t *testing.T) {
	for want, tt := range map[string]struct {
		region, fips string
		ipv6Only     bool
	}{
		"ec2.us-west-2.amazonaws.com:443":      {region: "us-west-2"},
		"ec2.us-west-2.api.aws:443":            {region: "us-west-2", ipv6Only: true},
		"ec2-fips.us-west-2.amazonaws.com:443": {region: "us-west-2", fips: "true"},
		"ec2.cn-north-1.amazonaws.com.cn:443":  {region: "cn-north-1"},
	} {
		fake, client := start(t)
		fake.Update(func() {
			if fake.Default.Region = tt.region; tt.ipv6Only {
				fake.Default.NICs[0].IPv4, fake.Default.NICs[0].IPv6 = nil, []netip.Addr{netip.MustParseAddr("2001:db8::1")}
			}
		})
		asked := make(chan string, 8)
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			asked <- r.Host
			w.WriteHeader(http.StatusForbidden)
		}))
		client.SetEnvironment(map[string]string{"HTTPS_PROXY": proxy.URL, "AWS_ENDPOINT_URL": "", "AWS_USE_FIPS_ENDPOINT": tt.fips})
		_, err := client.Tags(t.Context())
		client.SetEnvironment(nil)
		proxy.Close()
		if close(asked); len(asked) != 1 || <-asked != want {
			t.Errorf("want one request to %s: %v", want, err)
		}
		if _, err := client.Tags(t.Context()); err != nil {
			t.Errorf("config's variables outlived it: %v", err)
		}
	}
}

func TestRefused(t *testing.T) {
	for fault, want := range map[fakecloud.Fault]bool{
		{Op: "ssm:", Status: 400, Code: "ParameterNotFound"}:   true,
		{Op: "ssm:", Status: 400, Code: "ThrottlingException"}: false,
		{Op: "ssm:", Status: 500}:                              false,
		{Op: "imds:meta-data/iam", Status: 404}:                false,
	} {
		fake, client := start(t)
		fake.Inject(fault)
		if _, err := client.Parameter(t.Context(), "/p"); err == nil || cloud.Refused(err) != want {
			t.Errorf("%+v: Refused(%v) is not %v", fault, err, want)
		}
	}
}

func TestRegistryLoginIsOnlyForECR(t *testing.T) {
	_, client := start(t)
	for host, want := range map[string]string{
		"602401143452.dkr.ecr.us-west-2.amazonaws.com":             fakecloud.ECRPassword,
		"602401143452.dkr.ecr-fips.us-east-1.amazonaws.com":        fakecloud.ECRPassword,
		"602401143452.dkr-ecr.us-west-2.on.aws":                    fakecloud.ECRPassword,
		"602401143452.dkr.ecr.us-west-2.amazonaws.com.example.com": "",
		"registry.example.com":                                     "",
	} {
		if _, password, err := client.RegistryLogin(t.Context(), host); err != nil || password != want {
			t.Errorf("%s: got %q, %v", host, password, err)
		}
	}
}
