package main

import (
	"context"
	"os"
	"time"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/health"
)

type tokenCmd struct {
	ClusterName  string `required:"" placeholder:"NAME" help:"The cluster's name or, on an Outpost, its ID."`
	Region       string `placeholder:"REGION" help:"The cluster's region. Default: the instance's."`
	AwaitKubelet bool   `help:"If kubelet is starting, print the token when it is about to register its Node, which is then Ready sooner. Waits 2 seconds at most."`
}

func (tokenCmd) Help() string {
	return `Prints what "aws eks get-token" prints. The token is signed here, and no AWS API is called.

Example:

    nodeward token --cluster-name prod`
}

func (c tokenCmd) Run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	token, err := cloud.New("").Token(ctx, c.ClusterName, c.Region)
	if err != nil {
		return err
	}
	if c.AwaitKubelet {
		health.AwaitRegistering(ctx)
	}
	_, err = os.Stdout.Write(token.ExecCredential())
	return err
}
