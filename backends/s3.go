package backends

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
)

type s3Service struct {
	client *s3.Client
	bucket *string
	// onAWS is false for a custom endpoint, which may be any server that speaks the protocol.
	onAWS      bool
	encryption types.ServerSideEncryption
	kmsKey     *string
	customer   customerKey
	// config gives other AWS services the same account, region and endpoint.
	config func(context.Context) (aws.Config, error)
}

type customerKey struct{ algorithm, key, digest *string }

func (s *s3Service) enforcesConditions() bool { return s.onAWS }

func (s *s3Service) permission(doing action) string {
	return map[action]string{
		listing:         "s3:ListBucket",
		listingVersions: "s3:ListBucketVersions",
		reading:         "s3:GetObject and s3:ListBucket, and kms:Decrypt for a KMS key",
		readingVersion:  "s3:GetObjectVersion",
		writing:         "s3:PutObject, and kms:GenerateDataKey for a KMS key",
		deleting:        "s3:DeleteObject",
	}[doing]
}

func (s *s3Service) refusal(err error) *refusal { return awsRefusal(err) }

func awsRefusal(err error) *refusal {
	// A failure to get credentials holds another service's reply, which says nothing about this one.
	if outer, ok := errors.AsType[*smithy.OperationError](err); ok {
		if _, nested := errors.AsType[*smithy.OperationError](outer.Err); nested {
			return nil
		}
	}
	response, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || response.Response == nil || response.HTTPStatusCode() < http.StatusMultipleChoices {
		return nil
	}
	reply := &refusal{status: response.HTTPStatusCode()}
	if stated, ok := errors.AsType[smithy.APIError](err); ok {
		reply.code, reply.message = stated.ErrorCode(), stated.ErrorMessage()
	}
	if region := response.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && reply.status <= http.StatusBadRequest {
		reply.message += " The bucket is in the region " + region + "."
	}
	switch reply.code {
	case "NoSuchKey", "NoSuchVersion":
		reply.kind = noSuchKey
	case "NoSuchBucket", "ResourceNotFoundException":
		reply.kind = noSuchBucket
	case "ConditionalCheckFailedException":
		reply.kind = lostRace
	case "AccessDeniedException":
		reply.kind = notPermitted
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken",
		"UnrecognizedClientException", "InvalidSignatureException", "ExpiredTokenException":
		// These messages can quote the signed request, session token included.
		reply.kind, reply.message = badCredentials, ""
	case "ConditionalRequestConflict", "OperationAborted", "RequestTimeout", "SlowDown", "BadDigest",
		"ThrottlingException", "ProvisionedThroughputExceededException", "RequestLimitExceeded":
		reply.kind = tryAgain
	}
	return reply
}

func (s *s3Service) answered(err error, status int) bool {
	reply := s.refusal(err)
	return reply != nil && reply.status == status
}

// unquote gives an ETag the one spelling that listings and headers share.
func unquote(etag string) string { return strings.Trim(strings.TrimPrefix(etag, "W/"), `"`) }

func quote(version string) string { return `"` + version + `"` }

// taggedObject describes an object whose version is its ETag.
func taggedObject(key string, size *int64, modified *time.Time, etag *string) Object {
	object := Object{Key: key, Size: -1, Modified: value(modified), Version: unquote(value(etag))}
	if size != nil {
		object.Size = *size
	}
	return object
}

// listedKey undoes the encoding that lets XML carry control characters, if the server applied it.
func listedKey(key *string, encoding types.EncodingType) string {
	if decoded, err := url.QueryUnescape(value(key)); err == nil && encoding == types.EncodingTypeUrl {
		return decoded
	}
	return value(key)
}

func (s *s3Service) page(ctx context.Context, prefix string, deep bool, token string) (listingPage, error) {
	input := &s3.ListObjectsV2Input{
		Bucket: s.bucket, Prefix: optional(prefix), ContinuationToken: optional(token), EncodingType: types.EncodingTypeUrl,
	}
	if !deep {
		input.Delimiter = new("/")
	}
	output, err := s.client.ListObjectsV2(ctx, input)
	if err != nil {
		return listingPage{}, err
	}
	page := listingPage{next: value(output.NextContinuationToken)}
	if output.Name == nil && output.IsTruncated == nil && output.KeyCount == nil {
		return listingPage{}, errors.New("the reply is not an S3 listing; check the endpoint")
	}
	if value(output.IsTruncated) && page.next == "" {
		return listingPage{}, errors.New("the server cut the listing short and gave no way to continue it")
	}
	for _, item := range output.Contents {
		page.objects = append(page.objects, taggedObject(listedKey(item.Key, output.EncodingType), item.Size, item.LastModified, item.ETag))
	}
	for _, folder := range output.CommonPrefixes {
		page.folders = append(page.folders, listedKey(folder.Prefix, output.EncodingType))
	}
	return page, nil
}

func (s *s3Service) revisions(ctx context.Context, key string) (revisions []Object, _ error) {
	pages := s3.NewListObjectVersionsPaginator(s.client, &s3.ListObjectVersionsInput{Bucket: s.bucket, Prefix: &key})
	// The key sorts before every other key that starts with it.
	for past := false; !past && pages.HasMorePages(); {
		output, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, item := range output.Versions {
			if value(item.Key) != key {
				past = true
			} else if !value(item.IsLatest) {
				revision := taggedObject(key, item.Size, item.LastModified, item.ETag)
				revision.Revision = value(item.VersionId)
				revisions = append(revisions, revision)
			}
		}
	}
	return revisions, nil
}

func (s *s3Service) attributes(ctx context.Context, key string) (Object, *s3.HeadObjectOutput, error) {
	output, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{
		Bucket: s.bucket, Key: &key,
		SSECustomerAlgorithm: s.customer.algorithm, SSECustomerKey: s.customer.key, SSECustomerKeyMD5: s.customer.digest,
	})
	if err != nil {
		return Object{}, nil, err
	}
	return taggedObject(key, output.ContentLength, output.LastModified, output.ETag), output, nil
}

func (s *s3Service) head(ctx context.Context, key string) (Object, error) {
	object, _, err := s.attributes(ctx, key)
	return object, err
}

func (s *s3Service) get(ctx context.Context, key, revision string) (io.ReadCloser, Object, error) {
	output, err := s.client.GetObject(ctx, &s3.GetObjectInput{
		Bucket: s.bucket, Key: &key, VersionId: optional(revision),
		SSECustomerAlgorithm: s.customer.algorithm, SSECustomerKey: s.customer.key, SSECustomerKeyMD5: s.customer.digest,
	})
	if err != nil {
		return nil, Object{}, err
	}
	return output.Body, taggedObject(key, output.ContentLength, output.LastModified, output.ETag), nil
}
