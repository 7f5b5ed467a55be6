package config

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
)

// KeyAuth is the `auth` of a provider that is sent a key.
const KeyAuth = "key"

// IsCloud reports whether p is Azure OpenAI, Bedrock or Vertex AI.
func (p *Provider) IsCloud() bool { return catalog.Clouds[p.Kind].Identity != "" }

// HasIdentity reports whether p's credentials come from its cloud's own library.
func (p *Provider) HasIdentity() bool { return p.IsCloud() && p.Auth != KeyAuth }

// UsesDeployments reports whether p is called by Azure's dated API, which has
// the model in the path.
func (p *Provider) UsesDeployments() bool { return datedVersion.MatchString(p.APIVersion) }

// The first two become part of a host name and of a path.
var (
	regionName   = regexp.MustCompile(`^[a-z][a-z0-9-]{0,38}[a-z0-9]$`)
	projectName  = regexp.MustCompile(`^[a-z0-9][a-z0-9.:-]{0,127}$`)
	datedVersion = regexp.MustCompile(`^\d{4}-\d\d-\d\d(-preview)?$`)
)

// checkCloudKeys refuses the keys that p's kind would ignore.
func (p *Provider) checkCloudKeys(src *source, path string) {
	only := func(key string, set bool, kinds ...string) {
		if set && !slices.Contains(kinds, p.Kind) {
			src.fail(path+"."+key, "needs `kind: %s`", strings.Join(kinds, "` or `kind: "))
		}
	}
	only("project", p.Project != "", catalog.Vertex)
	only("api_version", p.APIVersion != "", catalog.Azure)
	only("drop_betas", p.DropBetas != nil, catalog.Bedrock, catalog.Vertex)
	if kind := cloudAt(p.BaseURL); kind != "" && !p.IsCloud() {
		src.fail(path+".base_url", "this is a cloud's address, so the provider needs `kind: %s`", kind)
	}
	if p.Auth = strings.ToLower(p.Auth); p.Auth == "" || p.Auth == KeyAuth {
		return
	}
	for kind, cloud := range catalog.Clouds {
		if p.Auth == cloud.Identity {
			only("auth", true, kind)
			return
		}
	}
	src.fail(path+".auth", "choose from key, aws, azure, google")
}

// cloudHosts serve nothing under /v1 that a plain provider would ask for.
var cloudHosts = map[string]*regexp.Regexp{
	catalog.Azure:   regexp.MustCompile(`\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$`),
	catalog.Bedrock: regexp.MustCompile(`^bedrock-runtime[.-].+\.amazonaws\.com$`),
	catalog.Vertex:  regexp.MustCompile(`(^|-)aiplatform\.(\w+\.rep\.)?googleapis\.com$`),
}

// cloudAt returns the kind of cloud whose bare endpoint baseURL is, or "". With a
// path, it may be one of that cloud's plain APIs.
func cloudAt(baseURL string) string {
	if u, ok := parseHTTP(baseURL); ok && strings.Trim(u.Path, "/") == "" {
		for kind, host := range cloudHosts {
			if host.MatchString(strings.ToLower(u.Hostname())) {
				return kind
			}
		}
	}
	return ""
}

func (p *Provider) completeCloud(src *source, path string, cloud catalog.Cloud) {
	if p.DropBetas == nil {
		p.DropBetas = cloud.RefusedBetas
	}
	p.completeAuth(src, path, cloud)
	if len(p.Speaks) == 0 {
		p.Speaks = slices.Clone(cloud.Speaks)
	}
	if slices.ContainsFunc(p.Speaks, func(d record.Dialect) bool { return !slices.Contains(cloud.Can, d) }) {
		src.fail(path+".speaks", "a provider of kind %s speaks only %v", p.Kind, cloud.Can)
	}
	var base *url.URL
	switch p.Kind {
	case catalog.Azure:
		base = p.azureBase(src, path)
	case catalog.Bedrock:
		base = p.bedrockBase(src, path)
	case catalog.Vertex:
		base = p.vertexBase(src, path)
	}
	if p.URLs = map[record.Dialect]*url.URL{}; base != nil {
		for _, d := range p.Speaks {
			p.URLs[d] = base
		}
	}
}

func (p *Provider) completeAuth(src *source, path string, cloud catalog.Cloud) {
	given := p.APIKey != "" || src.has(path+".api_key")
	if p.Auth == cloud.Identity {
		if given {
			src.fail(path+".api_key", "is not used with `auth: %s`; leave one of the two out", p.Auth)
		}
		return
	}
	p.completeKey(src, path+".api_key", cloud.Provider)
	switch {
	case p.Auth == "" && !given && p.APIKey == "" && p.Kind != catalog.Azure:
		p.Auth, p.KeyVariable = cloud.Identity, ""
		return
	case len(p.Headers) > 0: // one of them may be the key
	case len(cloud.KeyVariables) > 0:
		p.KeyVariable = cloud.KeyVariables[0]
	case !given:
		src.fail(path, "needs an api_key, or `auth: %s`", cloud.Identity)
	}
	p.Auth = KeyAuth
}

// cloudBase returns the base_url, or else the cloud's own address. It is nil after a fault.
func (p *Provider) cloudBase(src *source, path, own string) *url.URL {
	u, err := parseBase(cmp.Or(p.BaseURL, own))
	if err != nil {
		src.fail(path+".base_url", "%v", err)
	}
	return u
}

func (p *Provider) hasRegion(src *source, path, example string) bool {
	if p.Region = strings.ToLower(p.Region); !regionName.MatchString(p.Region) {
		src.fail(path+".region", "a provider of kind %s needs a region, such as %s", p.Kind, example)
		return false
	}
	return true
}

func (p *Provider) bedrockBase(src *source, path string) *url.URL {
	if (p.BaseURL == "" || p.HasIdentity()) && !p.hasRegion(src, path, "us-east-1") {
		return nil
	}
	return p.cloudBase(src, path, "https://bedrock-runtime."+p.Region+".amazonaws.com")
}

// vertexBase returns what precedes /publishers.
func (p *Provider) vertexBase(src *source, path string) *url.URL {
	if len(p.Speaks) > 1 {
		src.fail(path+".speaks", "each model on Vertex AI speaks one dialect, so list one provider for messages and another for gemini")
	}
	if !projectName.MatchString(p.Project) {
		src.fail(path+".project", "a provider of kind vertex needs its project's ID or number, such as my-project-123")
	}
	if !p.hasRegion(src, path, "global or us-east5") {
		return nil
	}
	host := p.Region + "-aiplatform.googleapis.com"
	switch p.Region {
	case "global":
		host = "aiplatform.googleapis.com"
	case "us", "eu":
		host = "aiplatform." + p.Region + ".rep.googleapis.com"
	}
	u := p.cloudBase(src, path, "https://"+host)
	switch {
	case u == nil:
		return nil
	case strings.Contains(u.Path, "/projects/"):
		src.fail(path+".base_url", "leave /projects/ and what follows off the end: it is made from project and region")
	case strings.HasSuffix(u.Path, "/v1"), strings.HasSuffix(u.Path, "/v1beta1"):
	case p.Speaks[0] == record.Gemini:
		u.Path += "/v1beta1" // as Google's SDK has it, whose clients use its newest fields
	default:
		u.Path += "/v1"
	}
	u.Path += "/projects/" + p.Project + "/locations/" + p.Region
	return u
}

// azureBase takes a resource's endpoint in each form that Azure shows it in.
func (p *Provider) azureBase(src *source, path string) *url.URL {
	const example = "https://NAME.openai.azure.com"
	if p.BaseURL == "" || strings.Contains(p.BaseURL, "/openai/deployments") {
		src.fail(path+".base_url", "a provider of kind azure needs its resource's endpoint, such as %s; a deployment is named as the model", example)
		return nil
	}
	u := p.cloudBase(src, path, "")
	if u == nil {
		return nil
	}
	query := u.Query()
	if inURL := query.Get("api-version"); p.APIVersion == "" {
		p.APIVersion = inURL
	} else if inURL != "" && inURL != p.APIVersion {
		src.fail(path+".api_version", "differs from the api-version in base_url")
	}
	if p.APIVersion != "" {
		query.Set("api-version", p.APIVersion)
		u.RawQuery = query.Encode()
	}
	switch isV1, root := strings.HasSuffix(u.Path, "/v1"), strings.TrimSuffix(u.Path, "/openai"); {
	case p.UsesDeployments() && isV1:
		src.fail(path+".api_version", "the v1 API takes no dated version; leave this out, or end base_url before /openai")
	case p.UsesDeployments():
		u.Path = root + "/openai"
	case p.APIVersion != "" && p.APIVersion != "v1" && p.APIVersion != "preview":
		src.fail(path+".api_version", "want a version such as 2024-10-21 or 2025-04-01-preview, or none for the v1 API")
	case !isV1:
		u.Path = root + "/openai/v1"
	}
	return u
}
