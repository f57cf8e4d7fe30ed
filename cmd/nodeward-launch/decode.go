package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/agent/userdata"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/account"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/input"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/payload"
)

type decodeCmd struct {
	Path           string `arg:"" name:"file" optional:"" help:"A file of user data, in any encoding. The default is stdin."`
	File           string `short:"f" xor:"from" placeholder:"FILE" help:"The same, as the other commands take it."`
	LaunchTemplate string `xor:"from" placeholder:"ID[:VERSION]" help:"Read a launch template, by ID or name."`
	Instance       string `xor:"from" placeholder:"ID" help:"Read an instance's user data."`
	Follow         bool   `help:"Fetch the config's sources from S3 and SSM, and merge them too."`
	ShowSecrets    bool   `help:"Redact nothing."`
	JSON           bool   `help:"Write JSON."`

	AWS account.Options `embed:"" group:"AWS"`
}

func (c *decodeCmd) Validate() error {
	if c.Path != "" && c.File+c.LaunchTemplate+c.Instance != "" {
		return errors.New("give one of a file, --launch-template and --instance")
	}
	return nil
}

func (c *decodeCmd) Run(ctx context.Context, s streams) error {
	aws := sync.OnceValues(func() (*account.Account, error) { return account.Open(ctx, c.AWS, "") })
	layer, err := c.read(ctx, aws, s)
	if err != nil {
		return err
	}
	contents, err := payload.Open(layer)
	if err != nil {
		return err
	}
	if len(contents.Parts) == 0 {
		return fmt.Errorf("%s: the user data is empty", layer.Name)
	}
	result := load(contents, nil)
	if uris := result.Config.Agent.Sources; c.Follow {
		sources := make([]config.Layer, len(uris))
		for i, uri := range uris {
			if sources[i], err = fetch(ctx, aws, uri); err != nil {
				return fmt.Errorf("reading %s: %w", uri, err)
			}
		}
		result = load(contents, sources)
	} else if len(uris) > 0 {
		s.notef("the config has sources, which --follow would fetch and merge")
	}
	v := newView(contents, result, c.ShowSecrets)
	if c.JSON {
		return writeJSON(s.out, v)
	}
	return v.print(s)
}

func load(contents payload.Contents, sources []config.Layer) config.Result {
	return config.Load(contents.Layers(sources), config.Options{Fragment: true})
}

func (c *decodeCmd) read(ctx context.Context, aws connect, s streams) (config.Layer, error) {
	name := c.LaunchTemplate + c.Instance
	if name == "" {
		return input.ReadLayer(cmp.Or(c.Path, c.File, "-"), s.in)
	}
	a, err := aws()
	if err != nil {
		return config.Layer{}, err
	}
	var text string
	if template, version, _ := strings.Cut(c.LaunchTemplate, ":"); template != "" {
		text, err = a.TemplateUserData(ctx, template, version)
	} else {
		text, err = a.InstanceUserData(ctx, c.Instance)
	}
	if err != nil {
		return config.Layer{}, fmt.Errorf("reading %s: %w", name, err)
	}
	return config.Layer{Name: name, Data: []byte(text)}, nil
}

func fetch(ctx context.Context, aws connect, uri string) (config.Layer, error) {
	a, err := aws()
	if err != nil {
		return config.Layer{}, err
	}
	if name, ok := strings.CutPrefix(uri, "ssm://"); ok {
		text, err := a.Parameter(ctx, source.ParameterName(name))
		return config.Layer{Name: uri, Data: []byte(text)}, err
	}
	bucket, key, _ := strings.Cut(strings.TrimPrefix(uri, "s3://"), "/")
	data, err := a.Get(ctx, bucket, key, userdata.MaxSize+1)
	return config.Layer{Name: uri, Data: data}, err
}
