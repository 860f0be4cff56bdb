package backends

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// encryptedLike starts a write with the encryption of model, which is nil for the URL's and the bucket's defaults.
func (s *s3Service) encryptedLike(model *s3.HeadObjectOutput) s3.PutObjectInput {
	input := s3.PutObjectInput{
		Bucket: s.bucket, ServerSideEncryption: s.encryption, SSEKMSKeyId: s.kmsKey,
		SSECustomerAlgorithm: s.customer.algorithm, SSECustomerKey: s.customer.key, SSECustomerKeyMD5: s.customer.digest,
	}
	// The object's KMS key wins over the URL's. S3's own key, which every object has by default, does not.
	if model != nil && (model.SSEKMSKeyId != nil || input.ServerSideEncryption == "" && s.customer.key == nil) {
		input.ServerSideEncryption, input.SSEKMSKeyId = model.ServerSideEncryption, model.SSEKMSKeyId
		input.BucketKeyEnabled = model.BucketKeyEnabled
	}
	return input
}

func (s *s3Service) imitate(ctx context.Context, like string, wholly bool) (object Object, _ putFunc, err error) {
	var model *s3.HeadObjectOutput
	if like != "" {
		if object, model, err = s.attributes(ctx, like); err != nil {
			return Object{}, nil, err
		}
	}
	input := s.encryptedLike(model)
	if wholly {
		input.ContentType, input.ContentEncoding, input.ContentLanguage = model.ContentType, model.ContentEncoding, model.ContentLanguage
		input.ContentDisposition, input.CacheControl = model.ContentDisposition, model.CacheControl
		input.Metadata, input.StorageClass = model.Metadata, model.StorageClass
		input.Tagging, err = s.tags(ctx, like, model)
	}
	return object, func(ctx context.Context, key, old string, data []byte) (string, error) {
		return s.put(ctx, input, key, old, data)
	}, err
}

func (s *s3Service) copyWithin(ctx context.Context, from Object, key string) error {
	_, model, err := s.attributes(ctx, from.Key)
	if err != nil {
		return err
	}
	like := s.encryptedLike(model)
	_, err = s.client.CopyObject(ctx, &s3.CopyObjectInput{
		Bucket: s.bucket, Key: &key, IfNoneMatch: new("*"),
		CopySource:        new(*s.bucket + "/" + strings.ReplaceAll(url.QueryEscape(from.Key), "+", "%20")),
		CopySourceIfMatch: new(quote(from.Version)), StorageClass: model.StorageClass,
		ServerSideEncryption: like.ServerSideEncryption, SSEKMSKeyId: like.SSEKMSKeyId, BucketKeyEnabled: like.BucketKeyEnabled,
	})
	return err
}

// tags returns those of an object's tags that the credentials may see. Only AWS is sure to announce them.
func (s *s3Service) tags(ctx context.Context, key string, model *s3.HeadObjectOutput) (*string, error) {
	if s.onAWS && value(model.TagCount) == 0 {
		return nil, nil
	}
	output, err := s.client.GetObjectTagging(ctx, &s3.GetObjectTaggingInput{Bucket: s.bucket, Key: &key})
	if reply := s.refusal(err); reply != nil && value(model.TagCount) == 0 &&
		(reply.status < http.StatusTooManyRequests || reply.status == http.StatusNotImplemented) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	tags := url.Values{}
	for _, tag := range output.TagSet {
		tags.Set(value(tag.Key), value(tag.Value))
	}
	return optional(strings.ReplaceAll(tags.Encode(), "+", "%20")), nil
}

// put sends one request however large the data is: several servers skip the condition on a multipart upload.
func (s *s3Service) put(ctx context.Context, input s3.PutObjectInput, key, old string, data []byte) (version string, _ error) {
	input.Key, input.ContentMD5 = &key, new(toBase64(md5Sum(data)))
	input.ContentType = new(contentTypeOr(value(input.ContentType), data))
	input.ContentEncoding = optional(encodingOf(value(input.ContentEncoding), data))
	err := s.conditionally(ctx, key, old, func(condition *string) error {
		if input.Body = bytes.NewReader(data); old == "" {
			input.IfNoneMatch = condition
		} else {
			input.IfMatch = condition
		}
		output, err := s.client.PutObject(ctx, &input)
		if err == nil {
			version = unquote(value(output.ETag))
		}
		return err
	})
	return version, err
}

func (s *s3Service) remove(ctx context.Context, old Object) error {
	send := func(condition *string) error {
		_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: s.bucket, Key: &old.Key, IfMatch: condition})
		return err
	}
	if old.Version == "" {
		return send(nil)
	}
	return s.conditionally(ctx, old.Key, old.Version, send)
}

// conditionally sends a change with its condition. Some servers take an ETag only without its quotes, and some
// take no condition at all; these get it again in the form that they take, after a fresh comparison.
func (s *s3Service) conditionally(ctx context.Context, key, version string, send func(condition *string) error) error {
	condition := "*"
	if version != "" {
		condition = quote(version)
	}
	refused := send(&condition)
	unimplemented := s.answered(refused, http.StatusNotImplemented)
	if s.onAWS || !unimplemented && (version == "" || !s.answered(refused, http.StatusPreconditionFailed)) {
		return refused
	}
	current, err := s.head(ctx, key)
	if s.answered(err, http.StatusNotFound) {
		err = nil
	}
	if err != nil || current.Version != version {
		return cmp.Or(err, ErrChanged)
	}
	if unimplemented {
		return send(nil)
	}
	return send(&version)
}
