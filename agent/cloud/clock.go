package cloud

import (
	"context"
	"fmt"
	"net/http"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Time returns EC2's time, to the second, from the date on a reply of IMDS.
func (c *Client) Time(ctx context.Context) (time.Time, error) {
	reply, err := c.imds.GetMetadata(ctx, &imds.GetMetadataInput{Path: "instance-id"}, func(o *imds.Options) {
		o.APIOptions = append(o.APIOptions, awsmiddleware.AddRawResponseToMetadata)
	})
	if err != nil {
		return time.Time{}, c.imdsError("the time", err)
	}
	date, err := http.ParseTime(awsmiddleware.GetRawResponse(reply.ResultMetadata).(*smithyhttp.Response).Header.Get("Date"))
	if err != nil {
		return date, fmt.Errorf("reading the time from IMDS: %w", err)
	}
	return date, nil
}
