package fakecloud_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/fakecloud"
)

func TestWebhookTakesTheAWSCLIsToken(t *testing.T) {
	if _, err := exec.LookPath("aws"); err != nil {
		t.Skip("the AWS CLI is not installed")
	}
	cloud, url := fakecloud.Start(t)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", url+"/")
	cli := exec.Command("aws", "eks", "get-token", "--cluster-name", "prod", "--region", "us-west-2")
	for _, variable := range os.Environ() {
		if !strings.HasSuffix(variable, "=") { // The CLI takes an empty AWS_PROFILE for a name.
			cli.Env = append(cli.Env, variable)
		}
	}
	cli.Stderr = t.Output()
	out, err := cli.Output()
	var credential struct{ Status struct{ Token string } }
	if err != nil || json.Unmarshal(out, &credential) != nil {
		t.Fatalf("aws eks get-token: %v: %s", err, out)
	}

	for _, tt := range []struct {
		cluster       string
		access        fakecloud.Access
		authenticated bool
		groups        int
	}{
		{"prod", fakecloud.AsNode, true, 2},
		{"other", fakecloud.AsNode, false, 0},
		{"prod", fakecloud.Denied, false, 0},
		{"prod", fakecloud.NoGroup, true, 0},
	} {
		cloud.Update(func() { cloud.Default.Access = tt.access })
		reply, err := http.Post(url+fakecloud.WebhookPath(tt.cluster), "application/json",
			strings.NewReader(`{"spec": {"token": "`+credential.Status.Token+`"}}`))
		if err != nil {
			t.Fatal(err)
		}
		var review struct {
			Status struct {
				Authenticated bool
				Error         string
				User          struct{ Groups []string }
			}
		}
		err = json.NewDecoder(reply.Body).Decode(&review)
		_ = reply.Body.Close()
		if err != nil || review.Status.Authenticated != tt.authenticated || len(review.Status.User.Groups) != tt.groups {
			t.Errorf("%+v: got %+v, %v", tt, review.Status, err)
		}
	}
}
