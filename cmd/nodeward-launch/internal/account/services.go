package account

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// Caller returns the caller's ARN.
func (a *Account) Caller(ctx context.Context) (string, error) {
	reply, err := sts.NewFromConfig(a.settings).GetCallerIdentity(ctx, nil)
	if err := check("sts:GetCallerIdentity", err, func() bool { return reply.Arn == nil }); err != nil {
		return "", err
	}
	return *reply.Arn, nil
}

// Cluster describes a cluster.
func (a *Account) Cluster(ctx context.Context, name string) (*ekstypes.Cluster, error) {
	reply, err := eks.NewFromConfig(a.settings).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
	if err := check("eks:DescribeCluster", err, func() bool { return reply.Cluster == nil }); err != nil {
		return nil, err
	}
	return reply.Cluster, nil
}

// AccessEntry returns the type of a role's access entry.
func (a *Account) AccessEntry(ctx context.Context, cluster, role string) (string, error) {
	reply, err := eks.NewFromConfig(a.settings).DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{ClusterName: &cluster, PrincipalArn: &role})
	if err := check("eks:DescribeAccessEntry", err, func() bool { return reply.AccessEntry == nil }); err != nil {
		return "", err
	}
	return aws.ToString(reply.AccessEntry.Type), nil
}

// Parameter returns an SSM parameter's value, decrypted.
func (a *Account) Parameter(ctx context.Context, name string) (string, error) {
	reply, err := ssm.NewFromConfig(a.settings).GetParameter(ctx, &ssm.GetParameterInput{Name: &name, WithDecryption: new(true)})
	if err := check("ssm:GetParameter", err, func() bool { return reply.Parameter == nil || aws.ToString(reply.Parameter.Value) == "" }); err != nil {
		return "", err
	}
	return *reply.Parameter.Value, nil
}

// Encrypt seals a secret with a symmetric KMS key.
func (a *Account) Encrypt(ctx context.Context, key string, plaintext []byte) ([]byte, error) {
	reply, err := kms.NewFromConfig(a.settings).Encrypt(ctx, &kms.EncryptInput{KeyId: &key, Plaintext: plaintext})
	if err := check("kms:Encrypt", err, func() bool { return len(reply.CiphertextBlob) == 0 }); err != nil {
		return nil, err
	}
	return reply.CiphertextBlob, nil
}

// Put stores an object.
func (a *Account) Put(ctx context.Context, bucket, key string, data []byte) error {
	return check("s3:PutObject", a.inBucketRegion(func(client *s3.Client) error {
		_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: bytes.NewReader(data), ContentType: new("application/yaml")})
		return err
	}), nil)
}

// Get returns an object, up to limit bytes of it.
func (a *Account) Get(ctx context.Context, bucket, key string, limit int64) (data []byte, err error) {
	err = a.inBucketRegion(func(client *s3.Client) error {
		reply, err := client.GetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key})
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		data, err = io.ReadAll(io.LimitReader(reply.Body, limit))
		return err
	})
	return data, check("s3:GetObject", err, nil)
}

// inBucketRegion calls again where S3 says that the bucket is in another region.
func (a *Account) inBucketRegion(call func(*s3.Client) error) error {
	err := call(s3.NewFromConfig(a.settings))
	if reply, ok := errors.AsType[*awshttp.ResponseError](err); ok && reply.HTTPStatusCode() != 0 {
		if region := reply.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && region != a.Region {
			return call(s3.NewFromConfig(a.settings, func(o *s3.Options) { o.Region = region }))
		}
	}
	return err
}
