package main

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"sync"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/account"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/input"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/payload"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/secret"
)

type userdataCmd struct {
	Files     []string `name:"file" short:"f" required:"" sep:"none" placeholder:"FILE" help:"Documents, an eksctl cluster file or a script; - is stdin. Later files win."`
	Nodegroup string   `placeholder:"NAME" help:"The cluster file's node group, if it has several."`
	Format    string   `enum:"mime,cloud-config,ignition" default:"mime" help:"One of ${enum}."`
	Base64    bool     `name:"base64" help:"Write base64, as a launch template takes it."`
	Fragment  bool     `help:"Leave the cluster's details to the provisioner, such as Karpenter, that adds them."`

	S3                payload.Folder `name:"s3" placeholder:"s3://BUCKET/PREFIX" help:"Where to put a config that is too large for user data."`
	KMSKey            string         `name:"kms-key" placeholder:"KEY" help:"Encrypt secrets with this KMS key, for the node to open."`
	AllowPlainSecrets bool           `help:"Accept secrets that any pod which reaches IMDS can read."`

	BinaryURL      string `placeholder:"URL" help:"For ignition: where the node gets nodeward."`
	BinaryChecksum string `placeholder:"HEX" help:"For ignition: that file's SHA-256 or SHA-512."`

	AWS account.Options `embed:"" group:"AWS"`
}

// connect opens the account when it is first needed, so that all else works offline.
type connect func() (*account.Account, error)

func (c *userdataCmd) Run(ctx context.Context, s streams) error {
	files, err := input.Read(c.Files, s.in)
	if err != nil {
		return err
	}
	group, err := files.Group(c.Nodegroup)
	if err != nil {
		return err
	}
	aws := sync.OnceValues(func() (*account.Account, error) { return account.Open(ctx, c.AWS, files.Region()) })
	p, err := c.gather(ctx, files, group, aws)
	if err != nil {
		return err
	}
	if name := p.Config.Node.Cluster.Name; files.Cluster != nil && name != files.Cluster.Metadata.Name {
		s.notef("the node joins %s, as the NodeConfig says, and not the cluster file's %s", name, files.Cluster.Metadata.Name)
	}
	if c.Format == payload.CloudConfig && len(p.Config.Agent.Sources) > 0 {
		s.notef("a cloud-config writes the config as a drop-in, which wins over its sources; with --format mime they win")
	}
	if err := c.protect(ctx, &p, aws); err != nil {
		return err
	}
	options := payload.Options{Format: c.Format, Binary: payload.Binary{URL: c.BinaryURL, Checksum: c.BinaryChecksum}, Merged: c.Fragment || group.MergedByEKS()}
	data, err := p.Encode(options)
	if tooLarge, ok := errors.AsType[payload.TooLarge](err); ok {
		data, err = c.point(ctx, p, options, tooLarge, aws, s)
	}
	if err != nil {
		return err
	}
	return c.write(data, s)
}

func (c *userdataCmd) protect(ctx context.Context, p *payload.Payload, aws connect) error {
	found := secret.Find(p)
	if err := secret.Refuse(found, c.KMSKey != ""); err != nil && !c.AllowPlainSecrets {
		return err
	}
	if c.KMSKey == "" {
		return nil
	}
	return secret.Seal(found, func(plaintext []byte) ([]byte, error) {
		a, err := aws()
		if err != nil {
			return nil, err
		}
		return a.Encrypt(ctx, c.KMSKey, plaintext)
	})
}

// point uploads the config, once it is known that the pointer fits.
func (c *userdataCmd) point(ctx context.Context, p payload.Payload, o payload.Options, cause error, aws connect, s streams) ([]byte, error) {
	pointer, key, object, err := p.Point(cmp.Or(c.S3, payload.Folder{Bucket: "bucket"}))
	if err != nil {
		return nil, err
	}
	data, err := pointer.Encode(o)
	switch _, tooLarge := errors.AsType[payload.TooLarge](err); {
	case tooLarge:
		return nil, fmt.Errorf("%w, and --s3 cannot move scripts; shorten them, or make them host.files and hooks", cause)
	case c.S3.Bucket == "":
		return nil, fmt.Errorf("%w; with --s3 s3://bucket/prefix the config goes there, and the user data points to it", cause)
	case err != nil:
		return nil, err
	}
	uri := pointer.Config.Agent.Sources[0]
	a, err := aws()
	if err == nil {
		err = a.Put(ctx, c.S3.Bucket, key, object)
	}
	if err != nil {
		return nil, fmt.Errorf("uploading %s: %w", uri, err)
	}
	s.notef("the config is at %s, for which the node's role needs s3:GetObject", uri)
	return data, nil
}

func (c *userdataCmd) write(data []byte, s streams) error {
	if c.Base64 {
		data = append(base64.StdEncoding.AppendEncode(nil, data), '\n')
	} else if !utf8.Valid(data) {
		if file, ok := s.out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
			return errors.New("the user data is gzipped to fit; send it to a file, or use --base64")
		}
		s.notef("the user data is gzipped to fit; use --base64 where it must be text")
	}
	_, err := s.out.Write(data)
	return err
}
