package terraform

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"stateguard/backends"
)

const (
	// azureWorkspaceMark stands between the key and the name of a workspace.
	azureWorkspaceMark = "env:"
	signInTimeout      = time.Minute
)

func (f *Finder) openAzure(ctx context.Context, c config) (backend, error) {
	if err := c.require("storage_account_name", "container_name", "key"); err != nil {
		return nil, err
	}
	store, err := f.open(c, "", func() (backends.Store, error) {
		query := url.Values{"storage_account": {c.text("storage_account_name")}}
		options := azcore.ClientOptions{Cloud: cloud.AzurePublic}
		switch strings.ToLower(c.text("environment", "ARM_ENVIRONMENT")) {
		case "usgovernment":
			options.Cloud, query["domain"] = cloud.AzureGovernment, []string{"blob.core.usgovcloudapi.net"}
		case "china":
			options.Cloud, query["domain"] = cloud.AzureChina, []string{"blob.core.chinacloudapi.cn"}
		}
		settings, err := azureSettings(ctx, c, options)
		if err != nil {
			return nil, fmt.Errorf("the Azure credentials of %s: %w", c.dir, err)
		}
		return backends.OpenWith(ctx, bucketURL("azblob", c.text("container_name"), query), settings)
	})
	return bucketBackend{
		store: store, defaultKey: c.text("key"), before: c.text("key") + azureWorkspaceMark,
		addLocks: func(s *Stack) { s.holders = []holder{leaseLock{backends.LeasesOf(store, leaseNote), s.key}} },
	}, err
}

func azureSettings(ctx context.Context, c config, options azcore.ClientOptions) (settings backends.Settings, err error) {
	settings.AzureKey, settings.AzureSAS = c.text("access_key", "ARM_ACCESS_KEY"), c.text("sas_token", "ARM_SAS_TOKEN")
	settings.CustomerKey, err = customerKey(c.text("customer_provided_key", "ARM_CUSTOMER_PROVIDED_KEY"))
	// The variables of Azure's own tools are read when the store is opened.
	own := c.text("", "AZURE_STORAGE_KEY", "AZURE_STORAGE_SAS_TOKEN", "AZURE_STORAGE_CONNECTION_STRING") != "" &&
		c.getenv("AZURE_STORAGE_ACCOUNT") == c.text("storage_account_name")
	if err != nil || own || settings.AzureKey != "" || settings.AzureSAS != "" {
		return settings, err
	}
	if settings.AzureCredential, err = azureIdentity(c, options); err != nil {
		return settings, err
	}
	// Unless told otherwise, Terraform uses its identity only to fetch the account's key.
	subscription, group := c.text("subscription_id", "ARM_SUBSCRIPTION_ID"), c.text("resource_group_name")
	if !c.enabled("use_azuread_auth", "ARM_USE_AZUREAD") && subscription != "" && group != "" {
		account := fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Storage/storageAccounts/%s",
			url.PathEscape(subscription), url.PathEscape(group), url.PathEscape(c.text("storage_account_name")))
		settings.AzureKey, err = accountKey(ctx, settings.AzureCredential, account, options)
	}
	return settings, err
}

// secret returns a setting, or the content of the file that its companion setting names.
func (c config) secret(setting, variable, fileSuffix string) (string, error) {
	name := c.text(setting+fileSuffix, variable+strings.ToUpper(fileSuffix))
	if value := c.text(setting, variable); value != "" || name == "" {
		return value, nil
	}
	content, err := os.ReadFile(c.path(name))
	return strings.TrimSpace(string(content)), err
}

func azureIdentity(c config, options azcore.ClientOptions) (azcore.TokenCredential, error) {
	tenant := c.text("tenant_id", "ARM_TENANT_ID")
	client, clientErr := c.secret("client_id", "ARM_CLIENT_ID", "_file_path")
	secret, secretErr := c.secret("client_secret", "ARM_CLIENT_SECRET", "_file_path")
	switch {
	case clientErr != nil || secretErr != nil:
		return nil, errors.Join(clientErr, secretErr)
	case c.text("client_certificate client_certificate_path", "ARM_CLIENT_CERTIFICATE", "ARM_CLIENT_CERTIFICATE_PATH") != "":
		return certificateIdentity(c, tenant, client, options)
	case secret != "":
		return azidentity.NewClientSecretCredential(tenant, client, secret, &azidentity.ClientSecretCredentialOptions{ClientOptions: options})
	case c.enabled("use_oidc", "ARM_USE_OIDC"):
		return azidentity.NewClientAssertionCredential(tenant, client, func(ctx context.Context) (string, error) {
			return federatedToken(ctx, c, options)
		}, &azidentity.ClientAssertionCredentialOptions{ClientOptions: options})
	case c.enabled("use_msi", "ARM_USE_MSI"):
		managed := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
		if client != "" {
			managed.ID = azidentity.ClientID(client)
		}
		return azidentity.NewManagedIdentityCredential(managed)
	}
	return azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: options, TenantID: tenant})
}

func certificateIdentity(c config, tenant, client string, options azcore.ClientOptions) (azcore.TokenCredential, error) {
	bundle, err := base64.StdEncoding.DecodeString(c.text("client_certificate", "ARM_CLIENT_CERTIFICATE"))
	if err == nil && len(bundle) == 0 {
		bundle, err = os.ReadFile(c.path(c.text("client_certificate_path", "ARM_CLIENT_CERTIFICATE_PATH")))
	}
	if err != nil {
		return nil, err
	}
	chain, key, err := azidentity.ParseCertificates(bundle, []byte(c.text("client_certificate_password", "ARM_CLIENT_CERTIFICATE_PASSWORD")))
	if err != nil {
		return nil, err
	}
	return azidentity.NewClientCertificateCredential(tenant, client, chain, key,
		&azidentity.ClientCertificateCredentialOptions{ClientOptions: options})
}

// federatedToken returns the OIDC token that was given, or asks GitHub Actions for one.
func federatedToken(ctx context.Context, c config, options azcore.ClientOptions) (string, error) {
	if token, err := c.secret("oidc_token", "ARM_OIDC_TOKEN", "_file_path"); token != "" || err != nil {
		return token, err
	}
	request, err := runtime.NewRequest(ctx, http.MethodGet, c.text("oidc_request_url", "ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL"))
	if err != nil {
		return "", errors.New("use_oidc is set, but there is no token and no address to ask for one; set ARM_OIDC_TOKEN")
	}
	query := request.Raw().URL.Query()
	query.Set("audience", "api://AzureADTokenExchange")
	request.Raw().URL.RawQuery = query.Encode()
	request.Raw().Header.Set("Authorization", "Bearer "+c.text("oidc_request_token", "ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"))
	var reply struct {
		Value string `json:"value"`
	}
	if err := exchange(runtime.NewPipeline("stateguard", "v1.0.0", runtime.PipelineOptions{}, &options), request, &reply); err != nil {
		return "", fmt.Errorf("ask for an OIDC token: %w", err)
	}
	return reply.Value, nil
}

func accountKey(ctx context.Context, identity azcore.TokenCredential, account string, options azcore.ClientOptions) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, signInTimeout)
	defer cancel()
	client, err := arm.NewClient("stateguard", "v1.0.0", identity, &arm.ClientOptions{ClientOptions: options, DisableRPRegistration: true})
	if err != nil {
		return "", err
	}
	request, err := runtime.NewRequest(ctx, http.MethodPost, runtime.JoinPaths(client.Endpoint(), account, "listKeys?api-version=2023-05-01"))
	if err != nil {
		return "", err
	}
	var reply struct {
		Keys []struct {
			Value string `json:"value"`
		} `json:"keys"`
	}
	if err = exchange(client.Pipeline(), request, &reply); err == nil && len(reply.Keys) == 0 {
		err = errors.New("the account has none")
	}
	if err != nil {
		return "", fmt.Errorf("fetch the storage account's key, which needs Microsoft.Storage/storageAccounts/listKeys/action: %w", err)
	}
	return reply.Keys[0].Value, nil
}

// exchange reports a refusal by its status alone, since these replies are about secrets.
func exchange(pipeline runtime.Pipeline, request *policy.Request, reply any) error {
	response, err := pipeline.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return runtime.UnmarshalAsJSON(response, reply)
}
