package backends

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob/azureblob"
)

func openAzure(ctx context.Context, name string, query url.Values, settings Settings, w *watcher) (service, error) {
	defaults := azureblob.NewDefaultServiceURLOptions()
	account := cmp.Or(query.Get("storage_account"), defaults.AccountName)
	if account == "" {
		return nil, errors.New("no storage account is set; add ?storage_account=… to the URL, or set AZURE_STORAGE_ACCOUNT")
	}
	var connection string
	if settings.AzureKey == "" && settings.AzureSAS == "" && settings.AzureCredential == nil {
		settings.AzureSAS = defaults.SASToken
		// Pulumi ignores a key that comes without its account's name.
		if os.Getenv("AZURE_STORAGE_ACCOUNT") != "" {
			settings.AzureKey, account = os.Getenv("AZURE_STORAGE_KEY"), os.Getenv("AZURE_STORAGE_ACCOUNT")
		}
		connection = cmp.Or(os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGEBLOB_CONNECTIONSTRING"))
	}
	defaults.SASToken = ""

	a := &azureService{}
	// gocloud works out the address. Its own client would take no transport of ours.
	opener := azureblob.URLOpener{ServiceURLOptions: *defaults}
	opener.MakeClient = func(service azureblob.ServiceURL, _ azureblob.ContainerName) (_ *container.Client, err error) {
		options := &container.ClientOptions{}
		options.Transport, options.Retry.MaxRetries = w.over(nil), -1
		a.client, err = azureClient(string(service), account, name, connection, settings, options)
		return a.client, err
	}
	opened, err := opener.OpenBucketURL(ctx, &url.URL{Scheme: azureblob.Scheme, Host: name, RawQuery: query.Encode()})
	if err != nil {
		return nil, err
	}
	if key := settings.CustomerKey; key != nil {
		digest := sha256.Sum256(key)
		a.customerKey = &blob.CPKInfo{
			EncryptionAlgorithm: new(blob.EncryptionAlgorithmTypeAES256),
			EncryptionKey:       new(toBase64(key)), EncryptionKeySHA256: new(toBase64(digest[:])),
		}
	}
	return a, opened.Close()
}

func azureClient(service, account, name, connection string, settings Settings, options *container.ClientOptions) (*container.Client, error) {
	address := service + "/" + name
	switch {
	case settings.AzureKey != "":
		key, err := container.NewSharedKeyCredential(account, settings.AzureKey)
		if err != nil {
			return nil, errors.New("the storage account key is not base64")
		}
		return container.NewClientWithSharedKeyCredential(address, key, options)
	case settings.AzureSAS != "":
		address += "?" + strings.TrimPrefix(strings.TrimSpace(settings.AzureSAS), "?")
		if _, err := url.Parse(address); err != nil {
			return nil, errors.New("the SAS token holds characters that a URL cannot")
		}
		return container.NewClientWithNoCredential(address, options)
	case connection != "":
		return container.NewClientFromConnectionString(connection, name, options)
	case settings.AzureCredential != nil:
		return container.NewClient(address, settings.AzureCredential, options)
	}
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, err
	}
	return container.NewClient(address, credential, options)
}
