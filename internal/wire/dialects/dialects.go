// Package dialects finds a dialect's code by its name, and an endpoint by its path.
package dialects

import (
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/chat"
	"github.com/hourgate/hourgate/internal/wire/gemini"
	"github.com/hourgate/hourgate/internal/wire/messages"
	"github.com/hourgate/hourgate/internal/wire/responses"
)

// For returns the code for a dialect.
func For(d record.Dialect) wire.Dialect {
	switch d {
	case record.Responses:
		return responses.Dialect{}
	case record.Messages:
		return messages.Dialect{}
	case record.Gemini:
		return gemini.Dialect{}
	}
	return chat.Dialect{}
}

const geminiStream = ":streamGenerateContent"

// Endpoints are all that name a model.
var Endpoints = []wire.Endpoint{
	{Dialect: record.Chat, Operation: record.Generate, Path: "/chat/completions"},
	{Dialect: record.Chat, Operation: record.Generate, Path: "/completions"},
	{Dialect: record.Chat, Operation: record.Embed, Path: "/embeddings"},
	{Dialect: record.Responses, Operation: record.Generate, Path: "/responses"},
	{Dialect: record.Responses, Operation: record.Compact, Path: "/responses/compact"},
	{Dialect: record.Responses, Path: "/responses/input_tokens"},
	{Dialect: record.Messages, Operation: record.Generate, Path: "/messages"},
	{Dialect: record.Messages, Path: "/messages/count_tokens"},
	{Dialect: record.Gemini, Operation: record.Generate, Path: ":generateContent"},
	{Dialect: record.Gemini, Operation: record.Generate, Path: geminiStream},
	{Dialect: record.Gemini, Operation: record.Embed, Path: ":embedContent"},
	{Dialect: record.Gemini, Operation: record.Embed, Path: ":batchEmbedContents"},
	{Dialect: record.Gemini, Path: ":countTokens"},
}

// Find returns a request to the endpoint at path, which follows the API's
// version. It holds what the path says, and is still to be given its body.
func Find(path string) (r wire.Request, ok bool) {
	if model, ok := strings.CutPrefix(path, "/models/"); ok {
		if i := strings.LastIndexByte(model, ':'); i >= 0 {
			r.Model, path = model[:i], model[i:]
		}
	}
	for _, e := range Endpoints {
		if e.Path == path {
			r.Endpoint, r.Stream = e, path == geminiStream
			return r, true
		}
	}
	return wire.Request{}, false
}
