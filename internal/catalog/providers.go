// Package catalog holds what Hourgate knows without being told: where the
// well-known providers are, and what their models cost.
package catalog

import "github.com/hourgate/hourgate/internal/record"

// A Provider is a service that can be named without any settings.
type Provider struct {
	// BaseURL serves the dialects in Speaks.
	BaseURL string
	Speaks  []record.Dialect
	// Elsewhere holds further dialects, each served under a URL of its own.
	Elsewhere map[record.Dialect]string
	// KeyVariables name where its key is usually kept; empty if it needs none.
	KeyVariables []string
	// NoUsageOption is set if it refuses stream_options.
	NoUsageOption bool
	// StatesCost is set if its usage holds the charge in dollars.
	StatesCost bool
	// Batch is set if it has the batch API of OpenAI or of Anthropic.
	Batch bool
	// CapField is the name of the output cap on Chat, if it takes only one whatever the model.
	CapField string
	// Example is a cheap model to show in a first request.
	Example string
}

var (
	chatOnly     = []record.Dialect{record.Chat}
	openAIOnly   = []record.Dialect{record.Chat, record.Responses}
	allButGemini = []record.Dialect{record.Chat, record.Responses, record.Messages}
)

func messagesAt(url string) map[record.Dialect]string {
	return map[record.Dialect]string{record.Messages: url}
}

// Providers holds the well-known providers by name. An entry here is all that a new one needs.
var Providers = map[string]Provider{
	"openai": {
		BaseURL: "https://api.openai.com/v1", Speaks: openAIOnly,
		KeyVariables: []string{"OPENAI_API_KEY"}, Batch: true, Example: "gpt-5-mini",
	},
	"anthropic": {
		BaseURL: "https://api.anthropic.com/v1", Speaks: []record.Dialect{record.Messages},
		KeyVariables: []string{"ANTHROPIC_API_KEY"}, Batch: true,
	},
	"gemini": {
		BaseURL: "https://generativelanguage.googleapis.com/v1beta", Speaks: []record.Dialect{record.Gemini},
		Elsewhere:    map[record.Dialect]string{record.Chat: "https://generativelanguage.googleapis.com/v1beta/openai"},
		KeyVariables: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
	},
	"deepseek": {
		BaseURL: "https://api.deepseek.com/v1", Speaks: chatOnly,
		Elsewhere:    messagesAt("https://api.deepseek.com/anthropic/v1"),
		KeyVariables: []string{"DEEPSEEK_API_KEY"},
	},
	"qwen": {
		BaseURL: "https://dashscope.aliyuncs.com/compatible-mode/v1", Speaks: chatOnly,
		Elsewhere:    messagesAt("https://dashscope.aliyuncs.com/apps/anthropic/v1"),
		KeyVariables: []string{"DASHSCOPE_API_KEY"},
	},
	"openrouter": {
		BaseURL: "https://openrouter.ai/api/v1", Speaks: allButGemini,
		KeyVariables: []string{"OPENROUTER_API_KEY"}, StatesCost: true,
	},
	"groq": {
		BaseURL: "https://api.groq.com/openai/v1", Speaks: openAIOnly,
		KeyVariables: []string{"GROQ_API_KEY"},
	},
	"mistral": {
		BaseURL: "https://api.mistral.ai/v1", Speaks: chatOnly,
		KeyVariables: []string{"MISTRAL_API_KEY"}, NoUsageOption: true, CapField: "max_tokens",
	},
	"xai": {
		BaseURL: "https://api.x.ai/v1", Speaks: openAIOnly,
		KeyVariables: []string{"XAI_API_KEY"},
	},
	"together": {
		BaseURL: "https://api.together.xyz/v1", Speaks: chatOnly,
		KeyVariables: []string{"TOGETHER_API_KEY"},
	},
	"fireworks": {
		BaseURL: "https://api.fireworks.ai/inference/v1", Speaks: allButGemini,
		KeyVariables: []string{"FIREWORKS_API_KEY"},
	},
	"moonshot": {
		BaseURL: "https://api.moonshot.cn/v1", Speaks: chatOnly,
		Elsewhere:    messagesAt("https://api.moonshot.cn/anthropic/v1"),
		KeyVariables: []string{"MOONSHOT_API_KEY"},
	},
	"zhipu": {
		BaseURL: "https://open.bigmodel.cn/api/paas/v4", Speaks: chatOnly,
		Elsewhere:    messagesAt("https://open.bigmodel.cn/api/anthropic/v1"),
		KeyVariables: []string{"ZHIPU_API_KEY", "ZHIPUAI_API_KEY"},
	},
	"ollama": {BaseURL: "http://127.0.0.1:11434/v1", Speaks: allButGemini},
}
