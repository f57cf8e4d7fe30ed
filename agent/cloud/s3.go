package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// object is the last copy of an S3 object, and where it was found.
type object struct {
	region string
	etag   *string
	data   []byte
}

// Object returns an S3 object of at most limit bytes, from a bucket in any
// region. One that has not changed since the last call is not sent again. The
// caller must not change the bytes.
func (c *Client) Object(ctx context.Context, bucket, key string, limit int64) ([]byte, error) {
	name := "s3://" + bucket + "/" + key
	c.mu.Lock()
	last := c.objects[name]
	c.mu.Unlock()

	found, err := c.getObject(ctx, bucket, key, last, limit)
	if reply, ok := errors.AsType[*awshttp.ResponseError](err); ok && reply.HTTPStatusCode() != 0 {
		if region := reply.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && region != found.region {
			found, err = c.getObject(ctx, bucket, key, object{region: region}, limit)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s (needs s3:GetObject): %w", name, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.objects[name] = found
	return found.data, nil
}

func (c *Client) getObject(ctx context.Context, bucket, key string, last object, limit int64) (object, error) {
	settings, err := c.api(ctx)
	if err != nil {
		return last, err
	}
	if last.region == "" {
		last.region = settings.Region
	}
	settings.Region = last.region
	reply, err := s3.NewFromConfig(settings).GetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key, IfNoneMatch: last.etag})
	if apiStatus(err) == http.StatusNotModified {
		return last, nil
	} else if err != nil {
		return last, err
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(io.LimitReader(reply.Body, limit+1))
	switch {
	case err != nil:
		return last, err
	case len(data) == 0:
		return last, ErrEmpty
	case int64(len(data)) > limit:
		return last, fmt.Errorf("it is over the limit of %d bytes", limit)
	}
	return object{last.region, reply.ETag, data}, nil
}
