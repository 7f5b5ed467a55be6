# What lies between "generated" and "end" is written by: go test ./internal/openapi -update
openapi: 3.1.0
info:
  title: Hourgate
  version: "1"
  description: |
    Hourgate's own routes, and the headers that it adds to the providers' calls. The bodies of those calls are the
    providers' own, and are not described. Nor are the other endpoints that are passed on, such as all under
    `/providers/NAME/`, or the dashboard's pages.

    A later version may add fields to a reply. What was not observed is null, and never 0. Fields that end in `_ms` are
    milliseconds, and those that end in `_usd` are dollars.
servers:
  - {url: "http://127.0.0.1:8484", description: "The default. With `admin_listen`, the tag `admin` is at that address."}
tags:
  - {name: calls, description: "Calls to a model, relayed in the client's dialect. See docs/http.md."}
  - {name: jobs, description: Deferred calls. A key sees only its own. See docs/jobs.md.}
  - {name: batches, description: "OpenAI's files and batches, run as jobs. See docs/batch-api.md."}
  - {name: models, description: The names that a client may ask for.}
  - {name: health, description: For probes and load balancers.}
  - {name: admin, description: "What the commands print, as JSON, and the metrics. See docs/dashboard.md."}
# With no keys in the config, none is needed.
security: [{bearerKey: []}, {apiKey: []}, {hourgateKey: []}, {googleKey: []}, {azureKey: []}, {queryKey: []}, {}]

paths:
  /healthz:
    get:
      tags: [health]
      operationId: getHealth
      summary: Whether the process answers
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
  /readyz:
    get:
      tags: [health]
      operationId: getReadiness
      summary: Whether it should be sent new calls
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "503": {$ref: "#/components/responses/Text", description: It is stopping.}
  /metrics:
    get:
      tags: [admin]
      operationId: getMetrics
      summary: Metrics in Prometheus's text format
      security: [{metricsToken: []}, {adminToken: []}, {adminPassword: []}, {}]
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "401": {$ref: "#/components/responses/Error"}

  /v1/models:
    get:
      tags: [models]
      operationId: listModels
      summary: The routes and models that the key may use
      description: If the config names none, the reply is that of the dialect's default provider.
      responses:
        "200":
          description: In Anthropic's form if the request has `Anthropic-Version`, and in Gemini's if it has that key.
          content: {application/json: {schema: {$ref: "#/components/schemas/ModelList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/models/{model}:
    get:
      tags: [models]
      operationId: getModel
      summary: One model
      description: A name that is not in the list is asked of its provider.
      parameters: [{$ref: "#/components/parameters/modelInPath"}]
      responses:
        "200": {description: The model., content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1beta/models:
    get:
      tags: [models]
      operationId: listGeminiModels
      summary: The same list, in Gemini's form
      responses:
        "200": {description: The models., content: {application/json: {schema: {$ref: "#/components/schemas/ModelList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1beta/models/{model}:
    get:
      tags: [models]
      operationId: getGeminiModel
      summary: One model, in Gemini's form
      parameters: [{$ref: "#/components/parameters/modelInPath"}]
      responses:
        "200": {description: The model., content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs:
    post:
      tags: [jobs]
      operationId: createJob
      summary: Store a job
      description: The headers of a call to a model apply here too. A term in the body stands over its header.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewJob"}}}
      responses:
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Error"}
    get:
      tags: [jobs]
      operationId: listJobs
      summary: The key's jobs, newest first, without their responses
      parameters:
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/lane"
        - $ref: "#/components/parameters/set"
        - $ref: "#/components/parameters/afterId"
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/JobList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/results:
    get:
      tags: [jobs]
      operationId: listJobResults
      summary: The jobs that have ended, oldest first, with their responses
      parameters:
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/lane"
        - $ref: "#/components/parameters/set"
        - $ref: "#/components/parameters/afterId"
      responses:
        "200":
          description: JSON Lines, of which the schema describes each.
          content: {application/jsonl: {schema: {$ref: "#/components/schemas/Job"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      tags: [jobs]
      operationId: getJob
      summary: One job, with the provider's body once it has ended
      parameters:
        - {name: wait, in: query, description: "How long to wait for its end, up to 10m.", schema: {type: string}, example: 30s}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [jobs]
      operationId: deleteJob
      summary: The same as cancelling it
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{id}/cancel:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      tags: [jobs]
      operationId: cancelJob
      summary: Cancel a job
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}

  /v1/files:
    post:
      tags: [batches]
      operationId: uploadFile
      summary: Upload a batch's input
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [purpose, file]
              properties:
                purpose: {type: string, enum: [batch]}
                file: {type: string, contentMediaType: application/octet-stream}
                expires_after[anchor]: {type: string, enum: [created_at]}
                expires_after[seconds]: {type: integer, minimum: 3600, maximum: 2592000}
      responses:
        "200": {$ref: "#/components/responses/File"}
        default: {$ref: "#/components/responses/Error"}
    get:
      tags: [batches]
      operationId: listFiles
      summary: The key's files
      parameters:
        - $ref: "#/components/parameters/afterId"
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 10000}}
        - {name: order, in: query, schema: {type: string, enum: [asc, desc], default: desc}}
        - {name: purpose, in: query, schema: {type: string}}
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/FileList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/files/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      tags: [batches]
      operationId: getFile
      summary: One file
      responses:
        "200": {$ref: "#/components/responses/File"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [batches]
      operationId: deleteFile
      summary: Delete a file
      responses:
        "200": {description: It is gone., content: {application/json: {schema: {$ref: "#/components/schemas/FileDeletion"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/files/{id}/content:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      tags: [batches]
      operationId: getFileContent
      summary: A file's bytes
      responses:
        "200": {description: The bytes., content: {application/octet-stream: {}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/batches:
    post:
      tags: [batches]
      operationId: createBatch
      summary: Run a file as a set of jobs
      parameters:
        - $ref: "#/components/parameters/Hourgate-Due"
        - $ref: "#/components/parameters/Hourgate-Lane"
        - $ref: "#/components/parameters/Hourgate-Webhook"
        - $ref: "#/components/parameters/Hourgate-Tags"
        - $ref: "#/components/parameters/Idempotency-Key"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewBatch"}}}
      responses:
        "200": {$ref: "#/components/responses/Batch"}
        default: {$ref: "#/components/responses/Error"}
    get:
      tags: [batches]
      operationId: listBatches
      summary: The key's batches, newest first
      parameters:
        - $ref: "#/components/parameters/afterId"
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/BatchList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/batches/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      tags: [batches]
      operationId: getBatch
      summary: One batch
      responses:
        "200": {$ref: "#/components/responses/Batch"}
        default: {$ref: "#/components/responses/Error"}
  /v1/batches/{id}/cancel:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      tags: [batches]
      operationId: cancelBatch
      summary: Cancel a batch
      responses:
        "200": {$ref: "#/components/responses/Batch"}
        default: {$ref: "#/components/responses/Error"}

  # generated paths
  /v1/chat/completions:
    post:
      tags: [calls]
      operationId: postChatCompletions
      summary: Call a model, in the dialect chat
      parameters: [{$ref: "#/components/parameters/Hourgate-Session"}, {$ref: "#/components/parameters/Hourgate-Tags"}, {$ref: "#/components/parameters/Hourgate-Deadline"}, {$ref: "#/components/parameters/Hourgate-Elapsed"}, {$ref: "#/components/parameters/Hourgate-Timezone"}, {$ref: "#/components/parameters/Hourgate-Event-Time"}, {$ref: "#/components/parameters/Hourgate-Clock"}, {$ref: "#/components/parameters/Hourgate-Source"}, {$ref: "#/components/parameters/traceparent"}, {$ref: "#/components/parameters/Prefer"}, {$ref: "#/components/parameters/Hourgate-Due"}, {$ref: "#/components/parameters/Hourgate-Lane"}, {$ref: "#/components/parameters/Hourgate-Order-Key"}, {$ref: "#/components/parameters/Hourgate-Webhook"}, {$ref: "#/components/parameters/Idempotency-Key"}]
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses: {"200": {$ref: "#/components/responses/Relayed"}, "202": {$ref: "#/components/responses/Accepted"}, default: {$ref: "#/components/responses/Error"}}
  /v1/completions:
    post:
      tags: [calls]
      operationId: postCompletions
      summary: Call a model, in the dialect chat
      parameters: [{$ref: "#/components/parameters/Hourgate-Session"}, {$ref: "#/components/parameters/Hourgate-Tags"}, {$ref: "#/components/parameters/Hourgate-Deadline"}, {$ref: "#/components/parameters/Hourgate-Elapsed"}, {$ref: "#/components/parameters/Hourgate-Timezone"}, {$ref: "#/components/parameters/Hourgate-Event-Time"}, {$ref: "#/components/parameters/Hourgate-Clock"}, {$ref: "#/components/parameters/Hourgate-Source"}, {$ref: "#/components/parameters/traceparent"}, {$ref: "#/components/parameters/Prefer"}, {$ref: "#/components/parameters/Hourgate-Due"}, {$ref: "#/components/parameters/Hourgate-Lane"}, {$ref: "#/components/parameters/Hourgate-Order-Key"}, {$ref: "#/components/parameters/Hourgate-Webhook"}, {$ref: "#/components/parameters/Idempotency-Key"}]
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses: {"200": {$ref: "#/components/responses/Relayed"}, "202": {$ref: "#/components/responses/Accepted"}, default: {$ref: "#/components/responses/Error"}}
  /v1/embeddings:
    post:
      tags: [calls]
      operationId: postEmbeddings
      summary: Call a model, in the dialect chat
      parameters: [{$ref: "#/components/parameters/Hourgate-Session"}, {$ref: "#/components/parameters/Hourgate-Tags"}, {$ref: "#/components/parameters/Hourgate-Deadline"}, {$ref: "#/components/parameters/Hourgate-Elapsed"}, {$ref: "#/components/parameters/Hourgate-Timezone"}, {$ref: "#/components/parameters/Hourgate-Event-Time"}, {$ref: "#/components/parameters/Hourgate-Clock"}, {$ref: "#/components/parameters/Hourgate-Source"}, {$ref: "#/components/parameters/traceparent"}, {$ref: "#/components/parameters/Prefer"}, {$ref: "#/components/parameters/Hourgate-Due"}, {$ref: "#/components/parameters/Hourgate-Lane"}, {$ref: "#/components/parameters/Hourgate-Order-Key"}, {$ref: "#/components/parameters/Hourgate-Webhook"}, {$ref: "#/components/parameters/Idempotency-Key"}]
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses: {"200": {$ref: "#/components/responses/Relayed"}, "202": {$ref: "#/components/responses/Accepted"}, default: {$ref: "#/components/responses/Error"}}
  /v1/responses:
    post:
      tags: [calls]
      operationId: postResponses
      summary: Call a model, in the dialect responses
      parameters: [{$ref: "#/components/parameters/Hourgate-Session"}, {$ref: "#/components/parameters/Hourgate-Tags"}, {$ref: "#/components/parameters/Hourgate-Deadline"}, {$ref: "#/components/parameters/Hourgate-Elapsed"}, {$ref: "#/components/parameters/Hourgate-Timezone"}, {$ref: "#/components/parameters/Hourgate-Event-Time"}, {$ref: "#/components/parameters/Hourgate-Clock"}, {$ref: "#/components/parameters/Hourgate-Source"}, {$ref: "#/components/parameters/traceparent"}, {$ref: "#/components/parameters/Prefer"}, {$ref: "#/components/parameters/Hourgate-Due"}, {$ref: "#/components/parameters/Hourgate-Lane"}, {$ref: "#/components/parameters/Hourgate-Order-Key"}, {$ref: "#/components/parameters/Hourgate-Webhook"}, {$ref: "#/components/parameters/Idempotency-Key"}]
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses: {"200": {$ref: "#/components/responses/Relayed"}, "202": {$ref: "#/components/responses/Accepted"}, default: {$ref: "#/components/responses/Error"}}
  /v1/responses/compact:
    post:
      tags: [calls]
      operationId: postResponsesCompact
      summary: Call a model, in the dialect responses
      parameters: [{$ref: "#/components/parameters/Hourgate-Session"}, {$ref: "#/components/parameters/Hourgate-Tags"}, {$ref: "#/components/parameters/Hourgate-Deadline"}, {$ref: "#/components/parameters/Hourgate-Elapsed"}, {$ref: "#/components/parameters/Hourgate-Timezone"}, {$ref: "#/components/parameters/Hourgate-Event-Time"}, {$ref: "#/components/parameters/Hourgate-Clock"}, {$ref: "#/components/parameters/Hourgate-Source"}, {$ref: "#/components/parameters/traceparent"}, {$ref: "#/components/parameters/Prefer"}, {$ref: "#/components/parameters/Hourgate-Due"}, {$ref: "#/components/parameters/Hourgate-Lane"}, {$ref: "#/components/parameters/Hourgate-Order-Key"}, {$ref: "#/components/parameters/Hourgate-Webhook"}, {$ref: "#/components/parameters/Idempotency-Key"}]
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses: {"200": {$ref: "#/components/responses/Relayed"}, "202": {$ref: "#/components/responses/Accepted"}, default: {$ref: "#/components/responses/Error"}}
  /v1/responses/input_tokens:
    post:
      tags: [calls]
      operationId: postResponsesInputTokens
      summary: Count a request's tokens, in the dialect responses
      parameters: []
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses: {"200": {$ref: "#/components/responses/Relayed"}, default: {$ref: "#/components/responses/Error"}}
  /v1/messages:
    post:
      tags: [calls]
      operationId: postMessages
      summary: Call a model, in the dialect messages
      parameters: [{$ref: "#/components/parameters/Hourgate-Session"}, {$ref: "#/components/parameters/Hourgate-Tags"}, {$ref: "#/components/parameters/Hourgate-Deadline"}, {$ref: "#/components/parameters/Hourgate-Elapsed"}, {$ref: "#/components/parameters/Hourgate-Timezone"}, {$ref: "#/components/parameters/Hourgate-Event-Time"}, {$ref: "#/components/parameters/Hourgate-Clock"}, {$ref: "#/components/parameters/Hourgate-Source"}, {$ref: "#/components/parameters/traceparent"}, {$ref: "#/components/parameters/Prefer"}, {$ref: "#/components/parameters/Hourgate-Due"}, {$ref: "#/components/parameters/Hourgate-Lane"}, {$ref: "#/components/parameters/Hourgate-Order-Key"}, {$ref: "#/components/parameters/Hourgate-Webhook"}, {$ref: "#/components/parameters/Idempotency-Key"}]
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses: {"200": {$ref: "#/components/responses/Relayed"}, "202": {$ref: "#/components/responses/Accepted"}, default: {$ref: "#/components/responses/Error"}}
  /v1/messages/count_tokens:
    post:
      tags: [calls]
      operationId: postMessagesCountTokens
      summary: Count a request's tokens, in the dialect messages
      parameters: []
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses: {"200": {$ref: "#/components/responses/Relayed"}, default: {$ref: "#/components/responses/Error"}}
  /v1beta/models/{model}:generateContent:
    post:
      tags: [calls]
      operationId: postGenerateContent
      summary: Call a model, in the dialect gemini
      parameters: [{$ref: "#/components/parameters/modelInPath"}, {$ref: "#/components/parameters/Hourgate-Session"}, {$ref: "#/components/parameters/Hourgate-Tags"}, {$ref: "#/components/parameters/Hourgate-Deadline"}, {$ref: "#/components/parameters/Hourgate-Elapsed"}, {$ref: "#/components/parameters/Hourgate-Timezone"}, {$ref: "#/components/parameters/Hourgate-Event-Time"}, {$ref: "#/components/parameters/Hourgate-Clock"}, {$ref: "#/components/parameters/Hourgate-Source"}, {$ref: "#/components/parameters/traceparent"}, {$ref: "#/components/parameters/Prefer"}, {$ref: "#/components/parameters/Hourgate-Due"}, {$ref: "#/components/parameters/Hourgate-Lane"}, {$ref: "#/components/parameters/Hourgate-Order-Key"}, {$ref: "#/components/parameters/Hourgate-Webhook"}, {$ref: "#/components/parameters/Idempotency-Key"}]
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses: {"200": {$ref: "#/components/responses/Relayed"}, "202": {$ref: "#/components/responses/Accepted"}, default: {$ref: "#/components/responses/Error"}}
  /v1beta/models/{model}:streamGenerateContent:
    post:
      tags: [calls]
      operationId: postStreamGenerateContent
      summary: Call a model, in the dialect gemini
      parameters: [{$ref: "#/components/parameters/modelInPath"}, {$ref: "#/components/parameters/Hourgate-Session"}, {$ref: "#/components/parameters/Hourgate-Tags"}, {$ref: "#/components/parameters/Hourgate-Deadline"}, {$ref: "#/components/parameters/Hourgate-Elapsed"}, {$ref: "#/components/parameters/Hourgate-Timezone"}, {$ref: "#/components/parameters/Hourgate-Event-Time"}, {$ref: "#/components/parameters/Hourgate-Clock"}, {$ref: "#/components/parameters/Hourgate-Source"}, {$ref: "#/components/parameters/traceparent"}, {$ref: "#/components/parameters/Prefer"}, {$ref: "#/components/parameters/Hourgate-Due"}, {$ref: "#/components/parameters/Hourgate-Lane"}, {$ref: "#/components/parameters/Hourgate-Order-Key"}, {$ref: "#/components/parameters/Hourgate-Webhook"}, {$ref: "#/components/parameters/Idempotency-Key"}]
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses: {"200": {$ref: "#/components/responses/Relayed"}, "202": {$ref: "#/components/responses/Accepted"}, default: {$ref: "#/components/responses/Error"}}
  /v1beta/models/{model}:batchEmbedContents:
    post:
      tags: [calls]
      operationId: postBatchEmbedContents
      summary: Call a model, in the dialect gemini
      parameters: [{$ref: "#/components/parameters/modelInPath"}, {$ref: "#/components/parameters/Hourgate-Session"}, {$ref: "#/components/parameters/Hourgate-Tags"}, {$ref: "#/components/parameters/Hourgate-Deadline"}, {$ref: "#/components/parameters/Hourgate-Elapsed"}, {$ref: "#/components/parameters/Hourgate-Timezone"}, {$ref: "#/components/parameters/Hourgate-Event-Time"}, {$ref: "#/components/parameters/Hourgate-Clock"}, {$ref: "#/components/parameters/Hourgate-Source"}, {$ref: "#/components/parameters/traceparent"}, {$ref: "#/components/parameters/Prefer"}, {$ref: "#/components/parameters/Hourgate-Due"}, {$ref: "#/components/parameters/Hourgate-Lane"}, {$ref: "#/components/parameters/Hourgate-Order-Key"}, {$ref: "#/components/parameters/Hourgate-Webhook"}, {$ref: "#/components/parameters/Idempotency-Key"}]
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses: {"200": {$ref: "#/components/responses/Relayed"}, "202": {$ref: "#/components/responses/Accepted"}, default: {$ref: "#/components/responses/Error"}}
  /v1beta/models/{model}:countTokens:
    post:
      tags: [calls]
      operationId: postCountTokens
      summary: Count a request's tokens, in the dialect gemini
      parameters: [{$ref: "#/components/parameters/modelInPath"}]
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses: {"200": {$ref: "#/components/responses/Relayed"}, default: {$ref: "#/components/responses/Error"}}
  /v1beta/models/{model}:embedContent:
    post:
      tags: [calls]
      operationId: postEmbedContent
      summary: Call a model, in the dialect gemini
      parameters: [{$ref: "#/components/parameters/modelInPath"}, {$ref: "#/components/parameters/Hourgate-Session"}, {$ref: "#/components/parameters/Hourgate-Tags"}, {$ref: "#/components/parameters/Hourgate-Deadline"}, {$ref: "#/components/parameters/Hourgate-Elapsed"}, {$ref: "#/components/parameters/Hourgate-Timezone"}, {$ref: "#/components/parameters/Hourgate-Event-Time"}, {$ref: "#/components/parameters/Hourgate-Clock"}, {$ref: "#/components/parameters/Hourgate-Source"}, {$ref: "#/components/parameters/traceparent"}, {$ref: "#/components/parameters/Prefer"}, {$ref: "#/components/parameters/Hourgate-Due"}, {$ref: "#/components/parameters/Hourgate-Lane"}, {$ref: "#/components/parameters/Hourgate-Order-Key"}, {$ref: "#/components/parameters/Hourgate-Webhook"}, {$ref: "#/components/parameters/Idempotency-Key"}]
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses: {"200": {$ref: "#/components/responses/Relayed"}, "202": {$ref: "#/components/responses/Accepted"}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/heatmap:
    get:
      tags: [admin]
      operationId: readHeatmap
      summary: Percentiles by hour of the day and of the week
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/route"}, {$ref: "#/components/parameters/provider"}, {$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/region"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/operation"}, {$ref: "#/components/parameters/source"}, {$ref: "#/components/parameters/simulated"}, {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}, {$ref: "#/components/parameters/heatmap.metric"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/WebHeatmapResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/requests:
    get:
      tags: [admin]
      operationId: readRequests
      summary: Records, newest first
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/route"}, {$ref: "#/components/parameters/provider"}, {$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/region"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/operation"}, {$ref: "#/components/parameters/source"}, {$ref: "#/components/parameters/simulated"}, {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}, {$ref: "#/components/parameters/outcome"}, {$ref: "#/components/parameters/before"}, {$ref: "#/components/parameters/limit"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/WebRequestsResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/requests/{id}:
    get:
      tags: [admin]
      operationId: readRequestsByID
      summary: One record
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Record"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/alerts:
    get:
      tags: [admin]
      operationId: readAlerts
      summary: The alerts that fire, and those that have cleared of late
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/tz"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/WebAlertsResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/advise:
    get:
      tags: [admin]
      operationId: readAdvise
      summary: What to change, and what it would have saved
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/route"}, {$ref: "#/components/parameters/provider"}, {$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/region"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/operation"}, {$ref: "#/components/parameters/source"}, {$ref: "#/components/parameters/simulated"}, {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/AdviseResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/report:
    get:
      tags: [admin]
      operationId: readReport
      summary: Whether each model follows the clock
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/route"}, {$ref: "#/components/parameters/provider"}, {$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/region"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/operation"}, {$ref: "#/components/parameters/source"}, {$ref: "#/components/parameters/simulated"}, {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}, {$ref: "#/components/parameters/metric"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/ReportResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/explain:
    get:
      tags: [admin]
      operationId: readExplain
      summary: The causes of a change between two periods
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/route"}, {$ref: "#/components/parameters/provider"}, {$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/region"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/operation"}, {$ref: "#/components/parameters/source"}, {$ref: "#/components/parameters/simulated"}, {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}, {$ref: "#/components/parameters/explain.before"}, {$ref: "#/components/parameters/explain.after"}, {$ref: "#/components/parameters/metric"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/ExplainResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/routes:
    get:
      tags: [admin]
      operationId: readRoutes
      summary: Where calls went and why, and how targets stand on this replica
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/route"}, {$ref: "#/components/parameters/provider"}, {$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/region"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/operation"}, {$ref: "#/components/parameters/source"}, {$ref: "#/components/parameters/simulated"}, {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/WebRoutesResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/cache:
    get:
      tags: [admin]
      operationId: readCache
      summary: The prompt caches' hit rates and cold penalties
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/route"}, {$ref: "#/components/parameters/provider"}, {$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/region"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/operation"}, {$ref: "#/components/parameters/source"}, {$ref: "#/components/parameters/simulated"}, {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/CacheResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/thinking:
    get:
      tags: [admin]
      operationId: readThinking
      summary: Thinking, and how deadlines ended
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/route"}, {$ref: "#/components/parameters/provider"}, {$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/region"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/operation"}, {$ref: "#/components/parameters/source"}, {$ref: "#/components/parameters/simulated"}, {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/ThinkingResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/slo:
    get:
      tags: [admin]
      operationId: readSlo
      summary: Goodput, burn and alerts
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/route"}, {$ref: "#/components/parameters/provider"}, {$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/region"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/operation"}, {$ref: "#/components/parameters/source"}, {$ref: "#/components/parameters/simulated"}, {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/WebSloResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/stability:
    get:
      tags: [admin]
      operationId: readStability
      summary: What each provider changed
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/route"}, {$ref: "#/components/parameters/provider"}, {$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/region"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/operation"}, {$ref: "#/components/parameters/source"}, {$ref: "#/components/parameters/simulated"}, {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/StabilityResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/forecast:
    get:
      tags: [admin]
      operationId: readForecast
      summary: Each target's coming hours
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/route"}, {$ref: "#/components/parameters/provider"}, {$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/region"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/operation"}, {$ref: "#/components/parameters/source"}, {$ref: "#/components/parameters/simulated"}, {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}, {$ref: "#/components/parameters/horizon"}, {$ref: "#/components/parameters/metric"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/ForecastResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/capacity:
    get:
      tags: [admin]
      operationId: readCapacity
      summary: The workers that the peak needs
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/route"}, {$ref: "#/components/parameters/provider"}, {$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/region"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/operation"}, {$ref: "#/components/parameters/source"}, {$ref: "#/components/parameters/simulated"}, {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}, {$ref: "#/components/parameters/by"}, {$ref: "#/components/parameters/capacity.wait"}, {$ref: "#/components/parameters/wait_percentile"}, {$ref: "#/components/parameters/growth"}, {$ref: "#/components/parameters/workers"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/CapacityResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/clock:
    get:
      tags: [admin]
      operationId: readClock
      summary: What the host's clocks have done
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/route"}, {$ref: "#/components/parameters/provider"}, {$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/region"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/operation"}, {$ref: "#/components/parameters/source"}, {$ref: "#/components/parameters/simulated"}, {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/WebClockResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/usage:
    get:
      tags: [admin]
      operationId: readUsage
      summary: Calls, tokens and cost by key and tag
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/route"}, {$ref: "#/components/parameters/provider"}, {$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/region"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/operation"}, {$ref: "#/components/parameters/source"}, {$ref: "#/components/parameters/simulated"}, {$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}, {$ref: "#/components/parameters/key"}, {$ref: "#/components/parameters/tag"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/UsageResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/jobs/plan:
    get:
      tags: [admin]
      operationId: readJobsPlan
      summary: The plan of waiting jobs, and what waiting has saved
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/since"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/tz"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/AgendaResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/jobs:
    get:
      tags: [admin]
      operationId: readJobs
      summary: Every key's jobs, newest first, without their responses
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/status"}, {$ref: "#/components/parameters/lane"}, {$ref: "#/components/parameters/key"}, {$ref: "#/components/parameters/set"}, {$ref: "#/components/parameters/before"}, {$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/tz"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/WebJobsResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/jobs/{id}:
    get:
      tags: [admin]
      operationId: readJobsByID
      summary: One job, without its response
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/evals:
    get:
      tags: [admin]
      operationId: readEvals
      summary: The runs of evals, newest first
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/tz"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/WebEvalsResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  /api/v1/evals/{id}:
    get:
      tags: [admin]
      operationId: readEvalsByID
      summary: One run's score, comparison and results
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/verdict"}, {$ref: "#/components/parameters/variant"}, {$ref: "#/components/parameters/cache"}, {$ref: "#/components/parameters/offset"}, {$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/tz"}]
      responses: {"200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/WebEvalResult"}}}}, default: {$ref: "#/components/responses/Problem"}}
  # end

webhooks:
  message:
    post:
      operationId: receiveMessage
      summary: A job or a set has ended, or an alert has fired or cleared
      description: In the `standard` format, which follows Standard Webhooks. See docs/webhooks.md.
      security: []
      parameters:
        - {name: webhook-id, in: header, required: true, description: The same on every try., schema: {type: string}}
        - {name: webhook-timestamp, in: header, required: true, description: Unix seconds., schema: {type: string}}
        - {name: webhook-signature, in: header, description: Sent if the webhook has a secret., schema: {type: string}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Message"}}}
      responses:
        2XX: {description: It is delivered.}
        "410": {description: It is given up.}
        default: {description: It is tried again for three days.}

components:
  securitySchemes:
    bearerKey: {type: http, scheme: bearer, description: One of the config's keys.}
    apiKey: {type: apiKey, in: header, name: X-Api-Key}
    googleKey: {type: apiKey, in: header, name: X-Goog-Api-Key}
    azureKey: {type: apiKey, in: header, name: Api-Key}
    queryKey: {type: apiKey, in: query, name: key}
    hourgateKey: {type: apiKey, in: header, name: Hourgate-Key, description: For when the usual header holds the provider's key.}
    adminToken: {type: http, scheme: bearer, description: "The config's admin_token, if it has one. A client's key does not serve."}
    adminPassword: {type: http, scheme: basic, description: The admin_token as the password of any user.}
    metricsToken: {type: http, scheme: bearer, description: The config's metrics_token.}

  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
    modelInPath: {name: model, in: path, required: true, description: "A route, or provider/model.", schema: {type: string}}
    afterId: {name: after, in: query, description: The ID after which the list goes on., schema: {type: string}}

    Hourgate-Session: {name: Hourgate-Session, in: header, description: The conversation., schema: {type: string}}
    Hourgate-Tags: {name: Hourgate-Tags, in: header, description: Labels for the record., schema: {type: string}, example: "team=search,env=prod"}
    Hourgate-Deadline: {name: Hourgate-Deadline, in: header, description: "The time for the whole reply, up to 24h.", schema: {type: string}, example: 30s}
    Hourgate-Elapsed: {name: Hourgate-Elapsed, in: header, description: What the user had already waited., schema: {type: string}, example: 350ms}
    Hourgate-Timezone: {name: Hourgate-Timezone, in: header, description: The user's IANA zone., schema: {type: string}}
    Hourgate-Event-Time: {name: Hourgate-Event-Time, in: header, description: When what the message is about happened., schema: {type: string, format: date-time}}
    Hourgate-Clock: {name: Hourgate-Clock, in: header, description: The sender's causal stamp., schema: {type: string}, example: 1798660861123456-002}
    Hourgate-Source: {name: Hourgate-Source, in: header, description: For a call that is not a user's., schema: {type: string, enum: [eval, load]}}
    traceparent: {name: traceparent, in: header, description: The caller's trace., schema: {type: string}}
    Prefer: {name: Prefer, in: header, description: "`respond-async` makes the call a job, on the terms of the next five headers.", schema: {type: string}}
    Hourgate-Due: {name: Hourgate-Due, in: header, description: "When a job's answer is needed: a duration, or RFC 3339.", schema: {type: string}}
    Hourgate-Lane: {name: Hourgate-Lane, in: header, description: The slowest lane that a job may take., schema: {$ref: "#/components/schemas/Lane"}}
    Hourgate-Order-Key: {name: Hourgate-Order-Key, in: header, description: Jobs with one key run in order., schema: {type: string}}
    Hourgate-Webhook: {name: Hourgate-Webhook, in: header, description: The name of the webhook that hears of a job's end., schema: {type: string}}
    Idempotency-Key: {name: Idempotency-Key, in: header, description: The same key and body give the same job., schema: {type: string}}

    # Those of /api/v1. One that a path does not list is refused. PATH.NAME is where a path has its own.
    route: {name: route, in: query, schema: {type: string}}
    provider: {name: provider, in: query, schema: {type: string}}
    model: {name: model, in: query, schema: {type: string}}
    region: {name: region, in: query, schema: {type: string}}
    cache: {name: cache, in: query, schema: {type: string, enum: [warm, cold]}}
    operation: {name: operation, in: query, schema: {$ref: "#/components/schemas/Operation"}}
    source: {name: source, in: query, description: Analyses take live and import together by default., schema: {$ref: "#/components/schemas/Source"}}
    simulated: {name: simulated, in: query, description: Analyses take real calls by default if there are any., schema: {type: boolean}}
    since: {name: since, in: query, description: "A time ago such as 14d, a date in tz, or RFC 3339.", schema: {type: string}}
    until: {name: until, in: query, description: Likewise. A range does not include its end., schema: {type: string}}
    tz: {name: tz, in: query, description: An IANA zone. Default the config's., schema: {type: string}}
    metric: {name: metric, in: query, schema: {$ref: "#/components/schemas/Metric"}}
    heatmap.metric: {name: metric, in: query, explode: false, schema: {type: array, items: {$ref: "#/components/schemas/Metric"}, default: [first_answer, total]}}
    outcome: {name: outcome, in: query, schema: {$ref: "#/components/schemas/Outcome"}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
    before: {name: before, in: query, description: The `next` of the last page., schema: {type: string}}
    explain.before: {name: before, in: query, description: "The earlier period, such as 14d..7d.", schema: {type: string}}
    explain.after: {name: after, in: query, description: The later period., schema: {type: string}}
    horizon: {name: horizon, in: query, description: From 1h to 14d., schema: {type: string}}
    by: {name: by, in: query, description: What has a pool of workers., schema: {type: string, enum: [route, target]}}
    capacity.wait: {name: wait, in: query, description: "The wait that is allowed, from 0s to 1d.", schema: {type: string}}
    wait_percentile: {name: wait_percentile, in: query, schema: {type: number, minimum: 50, maximum: 100}}
    growth: {name: growth, in: query, description: A factor on the traffic., schema: {type: number, minimum: 0.01, maximum: 1000}}
    workers: {name: workers, in: query, description: A number of workers to try., schema: {type: integer, minimum: 1, maximum: 10000000}}
    key: {name: key, in: query, description: A key's name., schema: {type: string}}
    tag: {name: tag, in: query, schema: {type: string}}
    status: {name: status, in: query, schema: {$ref: "#/components/schemas/JobStatus"}}
    lane: {name: lane, in: query, schema: {$ref: "#/components/schemas/Lane"}}
    set: {name: set, in: query, description: The ID of a set of jobs., schema: {type: string}}
    verdict: {name: verdict, in: query, schema: {type: string, enum: [pass, fail, error]}}
    variant: {name: variant, in: query, description: "A variant's place, from 1.", schema: {type: integer, minimum: 1}}
    offset: {name: offset, in: query, description: The `next` of the last page., schema: {type: integer, minimum: 0}}

  headers:
    Hourgate-Request-Id: {description: The ID of the call's record., schema: {type: string}}
    Hourgate-Target: {description: The provider/model that answered., schema: {type: string}}
    Hourgate-Clock: {description: The gateway's causal stamp., schema: {type: string}}
    Hourgate-Clock-Refused: {description: Why the request's stamp was not merged., schema: {type: string}}
    Retry-After: {description: Seconds to wait., schema: {type: string}}

  requestBodies:
    Call:
      description: The provider's own request. Its model may be a route, or provider/model.
      required: true
      content: {application/json: {schema: {type: object}}}

  responses:
    Relayed:
      description: The provider's reply. A keepalive that comes first leaves out most headers.
      headers:
        Hourgate-Request-Id: {$ref: "#/components/headers/Hourgate-Request-Id"}
        Hourgate-Target: {$ref: "#/components/headers/Hourgate-Target"}
        Hourgate-Clock: {$ref: "#/components/headers/Hourgate-Clock"}
        Hourgate-Clock-Refused: {$ref: "#/components/headers/Hourgate-Clock-Refused"}
        Hourgate-Simulated: {description: Present if the simulator answered., schema: {type: string}}
        Hourgate-Thinking: {description: What a deadline turned thinking down to., schema: {type: string}}
        Hourgate-Degraded: {description: Present if the route's quicker model answered., schema: {type: string}}
        Hourgate-Estimated: {description: Present if a count of tokens is Hourgate's estimate., schema: {type: string}}
        Server-Timing: {description: "The wait for the headers, at the gateway, the queue and the provider.", schema: {type: string}}
      content: {application/json: {schema: {}}, text/event-stream: {schema: {type: string}}}
    Accepted:
      description: The job is stored.
      headers:
        Location: {required: true, description: /v1/jobs/ID, schema: {type: string}}
        Preference-Applied: {required: true, schema: {type: string, enum: [respond-async]}}
        Idempotent-Replayed: {description: Present if the job was there already., schema: {type: string}}
        Hourgate-Clock: {$ref: "#/components/headers/Hourgate-Clock"}
      content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
    Job: {description: The job., content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
    File: {description: The file., content: {application/json: {schema: {$ref: "#/components/schemas/File"}}}}
    Batch: {description: The batch., content: {application/json: {schema: {$ref: "#/components/schemas/Batch"}}}}
    Text: {description: Plain text., content: {text/plain: {schema: {type: string}}}}
    Error:
      description: Hourgate's own error, in the client's dialect; docs/http.md lists the codes. A provider's passes through as it is.
      headers:
        Hourgate-Request-Id: {$ref: "#/components/headers/Hourgate-Request-Id"}
        Retry-After: {$ref: "#/components/headers/Retry-After"}
        X-Should-Retry: {description: "`false` if another try would not help.", schema: {type: string}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Problem:
      description: A wrong parameter (400), a missing token (401), an unknown ID (404), or a store that cannot be read (500).
      content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}

  schemas:
    Error:
      anyOf:
        - title: OpenAI's
          type: object
          required: [error]
          properties:
            error: {$ref: "#/components/schemas/OpenAIError"}
        - title: Anthropic's
          type: object
          required: [type, error]
          properties:
            type: {type: string, enum: [error]}
            error: {type: object, required: [type, message], properties: {type: {type: string}, message: {type: string}}}
        - title: Gemini's
          type: object
          required: [error]
          properties:
            error: {type: object, required: [code, message, status], properties: {code: {type: integer}, message: {type: string}, status: {type: string}}}
    Problem:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [message]
          properties: {message: {type: string}, param: {type: [string, "null"]}, type: {type: string}, code: {type: string}}
    Model:
      anyOf:
        - title: OpenAI's
          type: object
          required: [id]
          properties: {id: {type: string}, object: {type: string}, created: {type: integer}, owned_by: {type: string}}
        - title: Anthropic's
          type: object
          required: [id, type]
          properties: {id: {type: string}, type: {type: string}, display_name: {type: string}, created_at: {type: string, format: date-time}}
        - title: Gemini's
          type: object
          required: [name]
          properties: {name: {type: string}, displayName: {type: string}, supportedGenerationMethods: {type: array, items: {type: string}}}
    ModelList:
      type: object
      properties:
        object: {type: string}
        data: {type: array, items: {$ref: "#/components/schemas/Model"}}
        has_more: {type: boolean}
        models: {description: Gemini's name for data., type: array, items: {$ref: "#/components/schemas/Model"}}
    NewJob:
      description: A line of OpenAI's batch files or an item of Anthropic's, with Hourgate's terms beside it. A bare request with a model serves too.
      type: object
      properties:
        url: {type: string, examples: [/v1/chat/completions]}
        method: {type: string, enum: [POST]}
        body: {type: object}
        params: {type: object, description: Anthropic's name for the body.}
        custom_id: {type: string}
        due: {type: string, description: "A duration, or RFC 3339. With none, it runs now."}
        lane: {$ref: "#/components/schemas/Lane"}
        webhook: {type: string}
        order_key: {type: string}
        idempotency_key: {type: string}
        tags: {type: object, additionalProperties: {type: string}}
        timezone: {type: string}
        event_time: {type: string, format: date-time}
    JobList:
      type: object
      required: [object, data, has_more]
      properties: {object: {type: string}, data: {type: array, items: {$ref: "#/components/schemas/Job"}}, has_more: {type: boolean}}
    NewBatch:
      type: object
      required: [input_file_id, endpoint, completion_window]
      properties:
        input_file_id: {type: string}
        endpoint: {type: string, examples: [/v1/chat/completions]}
        completion_window: {type: string, description: From 1s to 30d., examples: [24h]}
        metadata: {type: object, maxProperties: 16, additionalProperties: {type: string, maxLength: 512}}
        output_expires_after: {type: object, properties: {anchor: {type: string, enum: [created_at]}, seconds: {type: integer, minimum: 3600, maximum: 2592000}}}
    Message:
      oneOf:
        - title: A job has ended
          type: object
          required: [type, timestamp, data]
          properties:
            type: {type: string, enum: [job.done, job.failed, job.cancelled]}
            timestamp: {type: string, format: date-time}
            data: {$ref: "#/components/schemas/EndedJob"}
        - title: A set has ended
          type: object
          required: [type, timestamp, data]
          properties:
            type: {type: string, enum: [set.ended]}
            timestamp: {type: string, format: date-time}
            data: {$ref: "#/components/schemas/JobSet"}
        - title: An alert
          type: object
          required: [type, timestamp, data]
          properties:
            type: {type: string, enum: [alert.firing, alert.cleared, alert.test]}
            timestamp: {type: string, format: date-time}
            data: {$ref: "#/components/schemas/AlertData"}

    # generated schemas
    AdviseAdvice:
      type: object
      required: [kind, subject, summary, evidence, saving, also, how, change, paste_in, impact, simulated]
      properties:
        kind: {type: string}
        subject: {type: string}
        summary: {type: string}
        evidence: {type: [array, "null"], items: {type: string}}
        saving: {$ref: "#/components/schemas/AdviseSaving"}
        also: {type: [array, "null"], items: {$ref: "#/components/schemas/AdviseSaving"}}
        how: {type: string}
        change: {type: string}
        paste_in: {type: string}
        impact: {type: number}
        simulated: {type: boolean}
    AdviseResult:
      type: object
      required: [sources, simulated, operation, sampled, left_out, timezone, requests, headline, advice, no_advice, notes]
      properties:
        sources: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        operation: {type: string}
        sampled: {type: boolean}
        left_out: {type: [array, "null"], items: {$ref: "#/components/schemas/SourcePopulation"}}
        timezone: {type: string}
        requests: {type: integer}
        from: {type: string, format: date-time}
        until: {type: string, format: date-time}
        headline: {type: string}
        advice: {type: [array, "null"], items: {$ref: "#/components/schemas/AdviseAdvice"}}
        no_advice: {type: [array, "null"], items: {$ref: "#/components/schemas/AdviseSilence"}}
        notes: {type: [array, "null"], items: {type: string}}
    AdviseSaving:
      type: object
      required: [measure, unit, before, low, high, text, assumptions]
      properties:
        measure: {type: string}
        unit: {type: string}
        before: {type: number}
        low: {type: number}
        high: {type: number}
        text: {type: string}
        assumptions: {type: [array, "null"], items: {type: string}}
    AdviseSilence:
      type: object
      required: [kind, topic, reason, notable]
      properties:
        kind: {type: string}
        topic: {type: string}
        reason: {type: string}
        notable: {type: boolean}
    AgendaBand:
      type: object
      required: [name, from, until, factor]
      properties:
        name: {type: string}
        from: {type: string, format: date-time}
        until: {type: string, format: date-time}
        factor: {type: number}
    AgendaBar:
      type: object
      required: [target, until, cause]
      properties:
        target: {type: string}
        until: {type: string, format: date-time}
        cause: {type: string}
    AgendaBatch:
      type: object
      required: [target, tier, provider_id, state, jobs, sent_at, recall_at]
      properties:
        target: {type: string}
        tier: {type: string}
        provider_id: {type: [string, "null"]}
        state: {type: string}
        jobs: {type: integer}
        sent_at: {type: string, format: date-time}
        recall_at: {type: string, format: date-time}
    AgendaHour:
      type: object
      required: [at, p50_ms, now, off_peak, batch, due, recall]
      properties:
        at: {type: string, format: date-time}
        p50_ms: {type: [number, "null"]}
        now: {type: integer}
        off_peak: {type: integer}
        batch: {type: integer}
        due: {type: integer}
        recall: {type: integer}
    AgendaResult:
      type: object
      required: [now, timezone, headline, waiting, running, overdue, unplanned, targets, more_targets, batches, more_batches, bars, runs, since, until, savings, cancelled, sets]
      properties:
        now: {type: string, format: date-time}
        timezone: {type: string}
        headline: {type: string}
        waiting: {type: integer}
        running: {type: integer}
        overdue: {type: integer}
        unplanned: {type: integer}
        targets: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/AgendaTarget"}, {type: "null"}]}}
        more_targets: {type: integer}
        batches: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/AgendaBatch"}, {type: "null"}]}}
        more_batches: {type: integer}
        bars: {type: [array, "null"], items: {$ref: "#/components/schemas/AgendaBar"}}
        runs: {type: [array, "null"], items: {$ref: "#/components/schemas/ScheduleRun"}}
        since: {type: string, format: date-time}
        until: {type: string, format: date-time}
        savings: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/AgendaSavings"}, {type: "null"}]}}
        cancelled: {type: integer}
        sets: {type: [array, "null"], items: {$ref: "#/components/schemas/JobSet"}}
    AgendaSavings:
      type: object
      required: [simulated, summary, all, lanes]
      properties:
        simulated: {type: boolean}
        summary: {type: string}
        all: {$ref: "#/components/schemas/AgendaSums"}
        lanes: {type: [array, "null"], items: {$ref: "#/components/schemas/AgendaSums"}}
    AgendaSums:
      type: object
      required: [done, failed, cancelled, dated, on_time, repeats, priced, cost_usd, at_once_usd, timed, call_ms, at_once_ms, unpriced, cost_saved, time_saved, on_time_share]
      properties:
        lane: {type: string}
        done: {type: integer}
        failed: {type: integer}
        cancelled: {type: integer}
        dated: {type: integer}
        on_time: {type: integer}
        repeats: {type: integer}
        priced: {type: integer}
        cost_usd: {type: number}
        at_once_usd: {type: number}
        timed: {type: integer}
        call_ms: {type: number}
        at_once_ms: {type: number}
        unpriced: {type: integer}
        cost_saved: {type: [number, "null"]}
        time_saved: {type: [number, "null"]}
        on_time_share: {type: [number, "null"]}
    AgendaTarget:
      type: object
      required: [target, operation, simulated, jobs, hours, bands, due_later]
      properties:
        target: {type: string}
        operation: {type: string}
        simulated: {type: boolean}
        jobs: {type: integer}
        hours: {type: [array, "null"], items: {$ref: "#/components/schemas/AgendaHour"}}
        bands: {type: [array, "null"], items: {$ref: "#/components/schemas/AgendaBand"}}
        due_later: {type: integer}
    AlertData:
      type: object
      required: [id, kind, subject, simulated, fired_at, summary, cleared_at, reason, resolution, node, evidence]
      properties:
        id: {type: string}
        kind: {type: string}
        subject: {type: string}
        simulated: {type: boolean}
        fired_at: {type: string, format: date-time}
        summary: {type: string}
        cleared_at: {type: [string, "null"], format: date-time}
        reason: {type: [string, "null"]}
        resolution: {type: [string, "null"]}
        node: {type: string}
        evidence: {anyOf: [{$ref: "#/components/schemas/AlertEvidence"}, {type: "null"}]}
    AlertEvidence:
      type: object
      required: [window_ms, calls, bad, target, burn_rate, usual_first_token_ms, usual_total_ms]
      properties:
        window_ms: {type: integer}
        calls: {type: integer}
        bad: {type: integer}
        target: {type: [number, "null"]}
        burn_rate: {type: [number, "null"]}
        usual_first_token_ms: {type: [number, "null"]}
        usual_total_ms: {type: [number, "null"]}
    Attempt:
      type: object
      required: [kind, start_ms, provider, model, region, dialect, stream, status, outcome, error, first_byte_ms, first_token_ms, first_answer_ms, thinking, total_ms, max_gap_ms, tokens_per_s, input_tokens, cached_tokens, cache_write_tokens, output_tokens, thinking_tokens, tokens_estimated, cache, served_model, fingerprint, service_tier, finish_reason, effort, thinking_budget, cost_usd, provider_request_id]
      properties:
        kind: {type: [string, "null"]}
        start_ms: {type: number}
        provider: {type: [string, "null"]}
        model: {type: [string, "null"]}
        region: {type: [string, "null"]}
        dialect: {type: [string, "null"]}
        stream: {type: boolean}
        status: {type: [integer, "null"]}
        outcome: {type: [string, "null"]}
        error: {type: [string, "null"]}
        first_byte_ms: {type: [number, "null"]}
        first_token_ms: {type: [number, "null"]}
        first_answer_ms: {type: [number, "null"]}
        thinking: {type: [string, "null"]}
        total_ms: {type: [number, "null"]}
        max_gap_ms: {type: [number, "null"]}
        tokens_per_s: {type: [number, "null"]}
        input_tokens: {type: [integer, "null"]}
        cached_tokens: {type: [integer, "null"]}
        cache_write_tokens: {type: [integer, "null"]}
        output_tokens: {type: [integer, "null"]}
        thinking_tokens: {type: [integer, "null"]}
        tokens_estimated: {type: boolean}
        cache: {type: [string, "null"]}
        served_model: {type: [string, "null"]}
        fingerprint: {type: [string, "null"]}
        service_tier: {type: [string, "null"]}
        finish_reason: {type: [string, "null"]}
        effort: {type: [string, "null"]}
        thinking_budget: {type: [integer, "null"]}
        cost_usd: {type: [number, "null"]}
        provider_request_id: {type: [string, "null"]}
    Batch:
      type: object
      required: [id, object, endpoint, input_file_id, completion_window, status, errors, output_file_id, error_file_id, created_at, in_progress_at, expires_at, finalizing_at, completed_at, failed_at, expired_at, cancelling_at, cancelled_at, request_counts, metadata, hourgate_set]
      properties:
        id: {type: string}
        object: {type: string}
        endpoint: {type: string}
        input_file_id: {type: string}
        completion_window: {type: string}
        status: {type: string}
        errors: {anyOf: [{$ref: "#/components/schemas/OpenaibatchFaultList"}, {type: "null"}]}
        output_file_id: {type: [string, "null"]}
        error_file_id: {type: [string, "null"]}
        created_at: {type: integer}
        in_progress_at: {type: [integer, "null"]}
        expires_at: {type: integer}
        finalizing_at: {type: [integer, "null"]}
        completed_at: {type: [integer, "null"]}
        failed_at: {type: [integer, "null"]}
        expired_at: {type: [integer, "null"]}
        cancelling_at: {type: [integer, "null"]}
        cancelled_at: {type: [integer, "null"]}
        request_counts: {$ref: "#/components/schemas/OpenaibatchCounts"}
        usage: {}
        metadata: {type: [object, "null"], additionalProperties: {type: string}}
        hourgate_set: {type: string}
    BatchList:
      type: object
      required: [object, data, first_id, last_id, has_more]
      properties:
        object: {type: string}
        data: {type: [array, "null"], items: {$ref: "#/components/schemas/Batch"}}
        first_id: {type: [string, "null"]}
        last_id: {type: [string, "null"]}
        has_more: {type: boolean}
    CacheChurn:
      type: object
      required: [route, key, kind, summary, remedy, prefixes, new_per_hour, tokens, requests, share, cold, lost_usd, examples]
      properties:
        route: {type: string}
        key: {type: string}
        kind: {type: string}
        summary: {type: string}
        remedy: {type: string}
        prefixes: {type: integer}
        new_per_hour: {type: [number, "null"]}
        tokens: {type: integer}
        requests: {type: integer}
        share: {type: number}
        cold: {type: integer}
        lost_usd: {type: [number, "null"]}
        examples: {type: [array, "null"], items: {type: string}}
    CacheFigures:
      type: object
      required: [requests, hit_rate, cached_share, warm_ms, cold_penalty_ms]
      properties:
        requests: {type: integer}
        hit_rate: {type: [number, "null"]}
        cached_share: {type: [number, "null"]}
        warm_ms: {type: [number, "null"]}
        cold_penalty_ms: {type: [number, "null"]}
    CachePrefix:
      type: object
      required: [prefix_hash, route, key, tokens, requests, hit_rate, cached_share, warm_ms, cold_penalty_ms, lost_usd, hours]
      properties:
        prefix_hash: {type: string}
        route: {type: string}
        key: {type: string}
        tokens: {type: integer}
        first: {type: string, format: date-time}
        last: {type: string, format: date-time}
        requests: {type: integer}
        hit_rate: {type: [number, "null"]}
        cached_share: {type: [number, "null"]}
        warm_ms: {type: [number, "null"]}
        cold_penalty_ms: {type: [number, "null"]}
        lost_usd: {type: [number, "null"]}
        hours: {type: [array, "null"], items: {$ref: "#/components/schemas/CacheFigures"}}
    CacheResult:
      type: object
      required: [headline, notes, simulated, timezone, requests, hit_rate, cached_share, warm_ms, cold_penalty_ms, lost_usd, hours, changing, prefixes]
      properties:
        headline: {type: string}
        notes: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        timezone: {type: string}
        requests: {type: integer}
        hit_rate: {type: [number, "null"]}
        cached_share: {type: [number, "null"]}
        warm_ms: {type: [number, "null"]}
        cold_penalty_ms: {type: [number, "null"]}
        lost_usd: {type: [number, "null"]}
        hours: {type: [array, "null"], items: {$ref: "#/components/schemas/CacheFigures"}}
        changing: {type: [array, "null"], items: {$ref: "#/components/schemas/CacheChurn"}}
        prefixes: {type: [array, "null"], items: {$ref: "#/components/schemas/CachePrefix"}}
    CapacityHour:
      type: object
      required: [at, requests, per_second, mean_ms, p95_ms, mean_in_flight, workers]
      properties:
        at: {type: string, format: date-time}
        requests: {type: integer}
        per_second: {type: number}
        mean_ms: {type: number}
        p95_ms: {type: [number, "null"]}
        mean_in_flight: {type: number}
        workers: {$ref: "#/components/schemas/CapacityWorkers"}
    CapacityPool:
      type: object
      required: [name, requests, hours, replayed_requests, replayed_hours, workers, peak_hour, usual_peak_in_flight, trials, week]
      properties:
        name: {type: string}
        requests: {type: integer}
        hours: {type: integer}
        replayed_requests: {type: integer}
        replayed_hours: {type: integer}
        workers: {$ref: "#/components/schemas/CapacityWorkers"}
        peak_hour: {anyOf: [{$ref: "#/components/schemas/CapacityHour"}, {type: "null"}]}
        usual_peak_in_flight: {type: number}
        trials: {type: [array, "null"], items: {$ref: "#/components/schemas/CapacityTrial"}}
        week: {type: array, minItems: 168, maxItems: 168, items: {anyOf: [{$ref: "#/components/schemas/CapacityHour"}, {type: "null"}]}}
    CapacityResult:
      type: object
      required: [sources, simulated, operation, sampled, left_out, timezone, wait_ms, percentile, growth, headline, findings, notes, overall, pools]
      properties:
        sources: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        operation: {type: string}
        sampled: {type: boolean}
        left_out: {type: [array, "null"], items: {$ref: "#/components/schemas/SourcePopulation"}}
        timezone: {type: string}
        wait_ms: {type: number}
        percentile: {type: number}
        growth: {type: number}
        headline: {type: string}
        findings: {type: [array, "null"], items: {type: string}}
        notes: {type: [array, "null"], items: {type: string}}
        overall: {anyOf: [{$ref: "#/components/schemas/CapacityPool"}, {type: "null"}]}
        pools: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/CapacityPool"}, {type: "null"}]}}
    CapacityTrial:
      type: object
      required: [workers, enough, wait_ms, mean_wait_ms, max_wait_ms, waited_share, late]
      properties:
        workers: {type: integer}
        enough: {type: boolean}
        wait_ms: {type: number}
        mean_wait_ms: {type: number}
        max_wait_ms: {type: number}
        waited_share: {type: number}
        late: {type: integer}
    CapacityWorkers:
      type: object
      required: [by_mean, by_p95, by_replay, peak_in_flight]
      properties:
        by_mean: {type: integer}
        by_p95: {type: [integer, "null"]}
        by_replay: {type: [integer, "null"]}
        peak_in_flight: {type: [integer, "null"]}
    ClocksCoincidence:
      type: object
      required: [kind, events, judged, verdict, summary, share_at_events, share_around, p_value, profile]
      properties:
        kind: {type: string}
        events: {type: integer}
        judged: {type: integer}
        verdict: {type: string}
        summary: {type: string}
        share_at_events: {type: [number, "null"]}
        share_around: {type: [number, "null"]}
        p_value: {type: [number, "null"]}
        profile: {type: [array, "null"], items: {$ref: "#/components/schemas/ClocksMoment"}}
    ClocksMoment:
      type: object
      required: [minutes, share]
      properties:
        minutes: {type: integer}
        share: {type: [number, "null"]}
    ClocksQuarter:
      type: object
      required: [start, distance_ms]
      properties:
        start: {type: string, format: date-time}
        distance_ms: {type: [number, "null"]}
    EndedJob:
      type: object
      required: [id, status, due, planned_at, lane, reason, model, target, tier, key, set, custom_id, order_key, event_time, commit_stamp, created_at, started_at, ended_at, late, tries, repeats, setback, error, request_id, simulated, cost_usd, at_once_usd, response_status]
      properties:
        id: {type: string}
        status: {$ref: "#/components/schemas/JobStatus"}
        due: {type: [string, "null"], format: date-time}
        planned_at: {type: [string, "null"], format: date-time}
        lane: {type: [string, "null"]}
        reason: {type: string}
        model: {type: string}
        target: {type: [string, "null"]}
        tier: {type: [string, "null"]}
        key: {type: [string, "null"]}
        set: {type: [string, "null"]}
        custom_id: {type: [string, "null"]}
        order_key: {type: [string, "null"]}
        event_time: {type: [string, "null"], format: date-time}
        commit_stamp: {type: string}
        created_at: {type: string, format: date-time}
        started_at: {type: [string, "null"], format: date-time}
        ended_at: {type: [string, "null"], format: date-time}
        late: {type: [boolean, "null"]}
        tries: {type: integer}
        repeats: {type: integer}
        setback: {type: [string, "null"]}
        error: {type: [string, "null"]}
        request_id: {type: [string, "null"]}
        simulated: {type: boolean}
        cost_usd: {type: [number, "null"]}
        at_once_usd: {type: [number, "null"]}
        response_status: {type: [integer, "null"]}
    ExplainCause:
      type: object
      required: [cause, share, ms, evidence]
      properties:
        cause: {type: string}
        share: {type: number}
        ms: {type: number}
        evidence: {type: string}
    ExplainPeriod:
      type: object
      required: [since, until, label, requests, samples, failure_rate, mean_ms, p50_ms, p95_ms]
      properties:
        since: {type: [string, "null"], format: date-time}
        until: {type: [string, "null"], format: date-time}
        label: {type: string}
        requests: {type: integer}
        samples: {type: integer}
        failure_rate: {type: [number, "null"]}
        mean_ms: {type: [number, "null"]}
        p50_ms: {type: [number, "null"]}
        p95_ms: {type: [number, "null"]}
    ExplainResult:
      type: object
      required: [sources, simulated, operation, sampled, left_out, metric, verdict, headline, before, after, change_ms, margin_ms, p_value, causes, notes]
      properties:
        sources: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        operation: {type: string}
        sampled: {type: boolean}
        left_out: {type: [array, "null"], items: {$ref: "#/components/schemas/SourcePopulation"}}
        metric: {type: string}
        verdict: {type: string}
        headline: {type: string}
        before: {$ref: "#/components/schemas/ExplainPeriod"}
        after: {$ref: "#/components/schemas/ExplainPeriod"}
        change_ms: {type: [number, "null"]}
        margin_ms: {type: [number, "null"]}
        p_value: {type: [number, "null"]}
        causes: {type: [array, "null"], items: {$ref: "#/components/schemas/ExplainCause"}}
        notes: {type: [array, "null"], items: {type: string}}
    File:
      type: object
      required: [id, object, bytes, created_at, expires_at, filename, purpose, status]
      properties:
        id: {type: string}
        object: {type: string}
        bytes: {type: integer}
        created_at: {type: integer}
        expires_at: {type: integer}
        filename: {type: string}
        purpose: {type: string}
        status: {type: string}
    FileDeletion:
      type: object
      required: [id, object, deleted]
      properties:
        id: {type: string}
        object: {type: string}
        deleted: {type: boolean}
    FileList:
      type: object
      required: [object, data, first_id, last_id, has_more]
      properties:
        object: {type: string}
        data: {type: [array, "null"], items: {$ref: "#/components/schemas/File"}}
        first_id: {type: [string, "null"]}
        last_id: {type: [string, "null"]}
        has_more: {type: boolean}
    ForecastActual:
      type: object
      required: [at, requests, failure_rate]
      properties:
        at: {type: string, format: date-time}
        requests: {type: integer}
        p50_ms: {type: [number, "null"]}
        p95_ms: {type: [number, "null"]}
        p50: {type: [number, "null"]}
        p5: {type: [number, "null"]}
        failure_rate: {type: [number, "null"]}
    ForecastFigures:
      type: object
      required: [failure_rate]
      properties:
        p50_ms: {type: [number, "null"]}
        p95_ms: {type: [number, "null"]}
        p50: {type: [number, "null"]}
        p5: {type: [number, "null"]}
        failure_rate: {type: [number, "null"]}
    ForecastHour:
      type: object
      required: [at, failure_rate, usual, days, thin, reason]
      properties:
        at: {type: string, format: date-time}
        p50_ms: {type: [number, "null"]}
        p95_ms: {type: [number, "null"]}
        p50: {type: [number, "null"]}
        p5: {type: [number, "null"]}
        failure_rate: {type: [number, "null"]}
        usual: {$ref: "#/components/schemas/ForecastFigures"}
        days: {type: integer}
        thin: {type: boolean}
        reason: {type: string}
    ForecastResult:
      type: object
      required: [sources, simulated, operation, sampled, left_out, metric, timezone, from, horizon_hours, headline, notes, targets]
      properties:
        sources: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        operation: {type: string}
        sampled: {type: boolean}
        left_out: {type: [array, "null"], items: {$ref: "#/components/schemas/SourcePopulation"}}
        metric: {type: string}
        timezone: {type: string}
        from: {type: string, format: date-time}
        horizon_hours: {type: integer}
        headline: {type: string}
        notes: {type: [array, "null"], items: {type: string}}
        targets: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/ForecastTarget"}, {type: "null"}]}}
    ForecastTarget:
      type: object
      required: [provider, model, samples, last_seen, thin, summary, best, worst, hours, recent]
      properties:
        provider: {type: string}
        model: {type: string}
        samples: {type: integer}
        last_seen: {type: string, format: date-time}
        thin: {type: boolean}
        summary: {type: string}
        best: {anyOf: [{$ref: "#/components/schemas/ForecastHour"}, {type: "null"}]}
        worst: {anyOf: [{$ref: "#/components/schemas/ForecastHour"}, {type: "null"}]}
        hours: {type: [array, "null"], items: {$ref: "#/components/schemas/ForecastHour"}}
        recent: {type: [array, "null"], items: {$ref: "#/components/schemas/ForecastActual"}}
    Job:
      type: object
      required: [id, status, due, planned_at, lane, reason, model, target, tier, key, set, custom_id, order_key, event_time, commit_stamp, created_at, started_at, ended_at, late, tries, repeats, setback, error, request_id, simulated, cost_usd, at_once_usd, response_status, expired, response]
      properties:
        id: {type: string}
        status: {$ref: "#/components/schemas/JobStatus"}
        due: {type: [string, "null"], format: date-time}
        planned_at: {type: [string, "null"], format: date-time}
        lane: {type: [string, "null"]}
        reason: {type: string}
        model: {type: string}
        target: {type: [string, "null"]}
        tier: {type: [string, "null"]}
        key: {type: [string, "null"]}
        set: {type: [string, "null"]}
        custom_id: {type: [string, "null"]}
        order_key: {type: [string, "null"]}
        event_time: {type: [string, "null"], format: date-time}
        commit_stamp: {type: string}
        created_at: {type: string, format: date-time}
        started_at: {type: [string, "null"], format: date-time}
        ended_at: {type: [string, "null"], format: date-time}
        late: {type: [boolean, "null"]}
        tries: {type: integer}
        repeats: {type: integer}
        setback: {type: [string, "null"]}
        error: {type: [string, "null"]}
        request_id: {type: [string, "null"]}
        simulated: {type: boolean}
        cost_usd: {type: [number, "null"]}
        at_once_usd: {type: [number, "null"]}
        response_status: {type: [integer, "null"]}
        expired: {type: boolean}
        response: {}
    JobSet:
      type: object
      required: [id, kind, name, status, key, due, created_at, ended_at, sealed, total, done, failed, cancelled]
      properties:
        id: {type: string}
        kind: {type: string}
        name: {type: string}
        status: {$ref: "#/components/schemas/JobStatus"}
        key: {type: [string, "null"]}
        due: {type: [string, "null"], format: date-time}
        created_at: {type: string, format: date-time}
        ended_at: {type: [string, "null"], format: date-time}
        sealed: {type: boolean}
        total: {type: integer}
        done: {type: integer}
        failed: {type: integer}
        cancelled: {type: integer}
    JobStatus: {type: string, enum: [waiting, running, done, failed, cancelled]}
    Lane: {type: string, enum: [now, off_peak, batch]}
    Metric: {type: string, enum: [first_token, first_answer, total, max_gap, tokens_per_s]}
    OpenAIError:
      type: object
      required: [message, type, param, code]
      properties:
        message: {type: string}
        type: {type: string}
        param: {type: [string, "null"]}
        code: {type: string}
    OpenaibatchCounts:
      type: object
      required: [total, completed, failed]
      properties:
        total: {type: integer}
        completed: {type: integer}
        failed: {type: integer}
    OpenaibatchFaultList:
      type: object
      required: [object, data]
      properties:
        object: {type: string}
        data: {}
    Operation: {type: string, enum: [chat, embeddings, compact]}
    Outcome: {type: string, enum: [ok, client_error, client_gone, rate_limited, overloaded, upstream_error, truncated, timeout, deadline, no_answer, rejected, cancelled]}
    QualityAspect:
      type: object
      required: [name, untested, classes]
      properties:
        name: {type: string}
        untested: {type: number}
        classes: {type: [array, "null"], items: {$ref: "#/components/schemas/QualityClass"}}
    QualityCellScore:
      type: object
      required: [graded, errors, sittings, score, interval]
      properties:
        graded: {type: integer}
        errors: {type: integer}
        sittings: {type: integer}
        score: {type: [number, "null"]}
        interval: {type: [array, "null"], minItems: 2, maxItems: 2, items: {type: number}}
    QualityClass:
      type: object
      required: [name, production, eval]
      properties:
        name: {type: string}
        production: {type: number}
        eval: {type: number}
    QualityComparison:
      type: object
      required: [headline, notes, runs, production, simulated, judges, verdict, tolerance, contrasts]
      properties:
        headline: {type: string}
        notes: {type: [array, "null"], items: {type: string}}
        runs: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/TrialRun"}, {type: "null"}]}}
        production: {anyOf: [{$ref: "#/components/schemas/QualityProduction"}, {type: "null"}]}
        simulated: {type: boolean}
        judges: {type: [array, "null"], items: {type: string}}
        verdict: {type: string}
        tolerance: {type: number}
        contrasts: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/QualityContrast"}, {type: "null"}]}}
    QualityContrast:
      type: object
      required: [baseline, candidate, differs, verdict, text, notes, overall, cells, untested, uncovered, luck]
      properties:
        baseline: {$ref: "#/components/schemas/QualitySide"}
        candidate: {$ref: "#/components/schemas/QualitySide"}
        differs: {type: [array, "null"], items: {type: string}}
        verdict: {type: string}
        text: {type: string}
        notes: {type: [array, "null"], items: {type: string}}
        overall: {$ref: "#/components/schemas/QualityDifference"}
        cells: {type: [array, "null"], items: {$ref: "#/components/schemas/QualityDifference"}}
        untested: {type: [array, "null"], items: {type: string}}
        uncovered: {type: number}
        luck: {type: string}
    QualityDifference:
      type: object
      required: [stratum, cache, pairs, sittings, baseline, candidate, change, p_value, alpha, detectable, baseline_error_rate, candidate_error_rate, verdict]
      properties:
        stratum: {type: string}
        cache: {type: string}
        pairs: {type: integer}
        sittings: {type: integer}
        baseline: {type: [number, "null"]}
        candidate: {type: [number, "null"]}
        change: {$ref: "#/components/schemas/QualityEstimate"}
        p_value: {type: [number, "null"]}
        alpha: {type: number}
        detectable: {type: [number, "null"]}
        baseline_error_rate: {type: number}
        candidate_error_rate: {type: number}
        verdict: {type: string}
    QualityEstimate:
      type: object
      required: [score, interval]
      properties:
        score: {type: [number, "null"]}
        interval: {type: [array, "null"], minItems: 2, maxItems: 2, items: {type: number}}
    QualityHourFinding:
      type: object
      required: [verdict, text, days, watches, p_adjusted, gap, worst_hour, best_hour, below]
      properties:
        verdict: {type: string}
        text: {type: string}
        days: {type: integer}
        watches: {type: [array, "null"], items: {type: integer}}
        p_adjusted: {type: [number, "null"]}
        gap: {$ref: "#/components/schemas/QualityEstimate"}
        worst_hour: {type: [integer, "null"]}
        best_hour: {type: [integer, "null"]}
        below: {type: [number, "null"]}
    QualityHourScore:
      type: object
      required: [hour, graded, errors, days, score, adjusted]
      properties:
        hour: {type: integer}
        graded: {type: integer}
        errors: {type: integer}
        days: {type: integer}
        score: {type: [number, "null"]}
        adjusted: {type: [number, "null"]}
    QualityParity:
      type: object
      required: [untested, aspects]
      properties:
        untested: {type: number}
        aspects: {type: [array, "null"], items: {$ref: "#/components/schemas/QualityAspect"}}
    QualityProduction:
      type: object
      required: [of, assumed, simulated, calls, zone, strata, note]
      properties:
        of: {type: string}
        assumed: {type: boolean}
        simulated: {type: boolean}
        calls: {type: integer}
        zone: {type: string}
        strata: {type: [array, "null"], items: {$ref: "#/components/schemas/QualityStratum"}}
        note: {type: string}
    QualityReport:
      type: object
      required: [headline, notes, runs, production, simulated, judges, variants, parity, coverage]
      properties:
        headline: {type: string}
        notes: {type: [array, "null"], items: {type: string}}
        runs: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/TrialRun"}, {type: "null"}]}}
        production: {anyOf: [{$ref: "#/components/schemas/QualityProduction"}, {type: "null"}]}
        simulated: {type: boolean}
        judges: {type: [array, "null"], items: {type: string}}
        variants: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/QualityVariantReport"}, {type: "null"}]}}
        parity: {$ref: "#/components/schemas/QualityParity"}
        coverage: {type: number}
    QualitySide:
      type: object
      required: [run, variant, name]
      properties:
        run: {type: string}
        variant: {$ref: "#/components/schemas/TrialVariant"}
        name: {type: string}
    QualityStratum:
      type: object
      required: [name, when, share, warm]
      properties:
        name: {type: string}
        when: {type: string}
        share: {type: number}
        warm: {type: [number, "null"]}
    QualityStratumScore:
      type: object
      required: [stratum, share, graded, errors, sittings, score, interval, cold, warm]
      properties:
        stratum: {type: string}
        share: {type: number}
        graded: {type: integer}
        errors: {type: integer}
        sittings: {type: integer}
        score: {type: [number, "null"]}
        interval: {type: [array, "null"], minItems: 2, maxItems: 2, items: {type: number}}
        cold: {anyOf: [{$ref: "#/components/schemas/QualityCellScore"}, {type: "null"}]}
        warm: {anyOf: [{$ref: "#/components/schemas/QualityCellScore"}, {type: "null"}]}
    QualitySummary:
      type: object
      required: [cases, passed, failed, errors, score, interval, judges, simulated, cost_usd, variants]
      properties:
        cases: {type: integer}
        passed: {type: integer}
        failed: {type: integer}
        errors: {type: integer}
        score: {type: [number, "null"]}
        interval: {type: [array, "null"], minItems: 2, maxItems: 2, items: {type: number}}
        judges: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        cost_usd: {type: [number, "null"]}
        variants: {type: [array, "null"], items: {$ref: "#/components/schemas/QualityVariantSummary"}}
    QualityTimes:
      type: object
      required: [p50_ms, p95_ms]
      properties:
        p50_ms: {type: [number, "null"]}
        p95_ms: {type: [number, "null"]}
    QualityVariantReport:
      type: object
      required: [variant, name, graded, errors, naive, tested, reweighted, uncovered, luck, strata, hours, follows_hour]
      properties:
        variant: {$ref: "#/components/schemas/TrialVariant"}
        name: {type: string}
        graded: {type: integer}
        errors: {type: integer}
        naive: {$ref: "#/components/schemas/QualityEstimate"}
        tested: {$ref: "#/components/schemas/QualityEstimate"}
        reweighted: {$ref: "#/components/schemas/QualityEstimate"}
        uncovered: {type: number}
        luck: {type: string}
        strata: {type: [array, "null"], items: {$ref: "#/components/schemas/QualityStratumScore"}}
        hours: {type: [array, "null"], items: {$ref: "#/components/schemas/QualityHourScore"}}
        follows_hour: {$ref: "#/components/schemas/QualityHourFinding"}
    QualityVariantSummary:
      type: object
      required: [variant, cases, passed, failed, errors, score, interval, judges, simulated, cost_usd, first_answer, total, mean_output_tokens]
      properties:
        variant: {$ref: "#/components/schemas/TrialVariant"}
        cases: {type: integer}
        passed: {type: integer}
        failed: {type: integer}
        errors: {type: integer}
        score: {type: [number, "null"]}
        interval: {type: [array, "null"], minItems: 2, maxItems: 2, items: {type: number}}
        judges: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        cost_usd: {type: [number, "null"]}
        first_answer: {$ref: "#/components/schemas/QualityTimes"}
        total: {$ref: "#/components/schemas/QualityTimes"}
        mean_output_tokens: {type: [number, "null"]}
    Record:
      type: object
      required: [id, at, node, source, simulated, route, requested_model, operation, key, session, tags, prefix_hash, traceparent, probe, answer_hash, job_id, job_lane, job_repeats, provider, model, region, dialect, stream, status, outcome, error, first_byte_ms, first_token_ms, first_answer_ms, thinking, total_ms, max_gap_ms, tokens_per_s, input_tokens, cached_tokens, cache_write_tokens, output_tokens, thinking_tokens, tokens_estimated, cache, served_model, fingerprint, service_tier, finish_reason, effort, thinking_budget, cost_usd, queue_ms, before_ms, deadline_ms, good, clock_events, clock_shift_ms, edits, choice, reason, attempts]
      properties:
        id: {type: string}
        at: {type: string, format: date-time}
        node: {type: [string, "null"]}
        source: {type: [string, "null"]}
        simulated: {type: boolean}
        route: {type: [string, "null"]}
        requested_model: {type: [string, "null"]}
        operation: {type: [string, "null"]}
        key: {type: [string, "null"]}
        session: {type: [string, "null"]}
        tags: {type: [object, "null"], additionalProperties: {type: string}}
        prefix_hash: {type: [string, "null"]}
        traceparent: {type: [string, "null"]}
        probe: {type: [string, "null"]}
        answer_hash: {type: [string, "null"]}
        job_id: {type: [string, "null"]}
        job_lane: {type: [string, "null"]}
        job_repeats: {type: [integer, "null"]}
        provider: {type: [string, "null"]}
        model: {type: [string, "null"]}
        region: {type: [string, "null"]}
        dialect: {type: [string, "null"]}
        stream: {type: boolean}
        status: {type: [integer, "null"]}
        outcome: {type: [string, "null"]}
        error: {type: [string, "null"]}
        first_byte_ms: {type: [number, "null"]}
        first_token_ms: {type: [number, "null"]}
        first_answer_ms: {type: [number, "null"]}
        thinking: {type: [string, "null"]}
        total_ms: {type: [number, "null"]}
        max_gap_ms: {type: [number, "null"]}
        tokens_per_s: {type: [number, "null"]}
        input_tokens: {type: [integer, "null"]}
        cached_tokens: {type: [integer, "null"]}
        cache_write_tokens: {type: [integer, "null"]}
        output_tokens: {type: [integer, "null"]}
        thinking_tokens: {type: [integer, "null"]}
        tokens_estimated: {type: boolean}
        cache: {type: [string, "null"]}
        served_model: {type: [string, "null"]}
        fingerprint: {type: [string, "null"]}
        service_tier: {type: [string, "null"]}
        finish_reason: {type: [string, "null"]}
        effort: {type: [string, "null"]}
        thinking_budget: {type: [integer, "null"]}
        cost_usd: {type: [number, "null"]}
        queue_ms: {type: [number, "null"]}
        before_ms: {type: [number, "null"]}
        deadline_ms: {type: [number, "null"]}
        good: {type: [boolean, "null"]}
        clock_events: {type: [array, "null"], items: {type: string}}
        clock_shift_ms: {type: [number, "null"]}
        edits: {type: [array, "null"], items: {type: string}}
        choice: {type: [string, "null"]}
        reason: {type: [string, "null"]}
        attempts: {type: [array, "null"], items: {$ref: "#/components/schemas/Attempt"}}
    ReportRegion:
      type: object
      required: [region, requests, errors, timeouts, abandoned, samples, thin]
      properties:
        region: {type: string}
        requests: {type: integer}
        errors: {type: integer}
        timeouts: {type: integer}
        abandoned: {type: integer}
        samples: {type: integer}
        p50_ms: {type: [number, "null"]}
        p95_ms: {type: [number, "null"]}
        p99_ms: {type: [number, "null"]}
        p1: {type: [number, "null"]}
        p5: {type: [number, "null"]}
        p50: {type: [number, "null"]}
        p95: {type: [number, "null"]}
        p99: {type: [number, "null"]}
        thin: {type: [array, "null"], items: {type: string}}
        verdict: {type: string}
        reason: {type: string}
        p_value: {type: [number, "null"]}
        p_adjusted: {type: [number, "null"]}
        p_holm: {type: [number, "null"]}
        days: {type: integer}
        days_needed: {type: [integer, "null"]}
        days_from: {anyOf: [{$ref: "#/components/schemas/RhythmSpan"}, {type: "null"}]}
        peak_hour: {type: [integer, "null"]}
        trough_hour: {type: [integer, "null"]}
        peak_to_trough: {type: [number, "null"]}
        peak_to_trough_interval: {anyOf: [{$ref: "#/components/schemas/RhythmInterval"}, {type: "null"}]}
        peak_to_trough_below: {type: [number, "null"]}
        shape: {type: array, minItems: 24, maxItems: 24, items: {anyOf: [{$ref: "#/components/schemas/RhythmEstimate"}, {type: "null"}]}}
        weekend: {anyOf: [{$ref: "#/components/schemas/RhythmWeekend"}, {type: "null"}]}
        mix: {$ref: "#/components/schemas/RhythmMix"}
        trend: {anyOf: [{$ref: "#/components/schemas/RhythmTrend"}, {type: "null"}]}
        incidents: {type: [array, "null"], items: {$ref: "#/components/schemas/RhythmIncident"}}
    ReportResult:
      type: object
      required: [sources, simulated, operation, sampled, left_out, timezone, summary, notes, tested, series]
      properties:
        sources: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        operation: {type: string}
        sampled: {type: boolean}
        left_out: {type: [array, "null"], items: {$ref: "#/components/schemas/SourcePopulation"}}
        timezone: {type: string}
        summary: {type: string}
        notes: {type: [array, "null"], items: {type: string}}
        tested: {type: integer}
        series: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/ReportSeries"}, {type: "null"}]}}
    ReportSeries:
      type: object
      required: [provider, model, headline, findings, untimed, weekdays, weekends, regions, error_rate_by_hour, timeout_rate_by_hour]
      properties:
        provider: {type: string}
        model: {type: string}
        metric: {type: string}
        requests: {type: integer}
        errors: {type: integer}
        timeouts: {type: integer}
        abandoned: {type: integer}
        samples: {type: integer}
        p50_ms: {type: [number, "null"]}
        p95_ms: {type: [number, "null"]}
        p99_ms: {type: [number, "null"]}
        p1: {type: [number, "null"]}
        p5: {type: [number, "null"]}
        p50: {type: [number, "null"]}
        p95: {type: [number, "null"]}
        p99: {type: [number, "null"]}
        thin: {type: [array, "null"], items: {type: string}}
        hours: {type: array, minItems: 24, maxItems: 24, items: {$ref: "#/components/schemas/WeekSummary"}}
        week: {type: array, minItems: 168, maxItems: 168, items: {$ref: "#/components/schemas/WeekSummary"}}
        verdict: {type: string}
        reason: {type: string}
        p_value: {type: [number, "null"]}
        p_adjusted: {type: [number, "null"]}
        p_holm: {type: [number, "null"]}
        days: {type: integer}
        days_needed: {type: [integer, "null"]}
        days_from: {anyOf: [{$ref: "#/components/schemas/RhythmSpan"}, {type: "null"}]}
        peak_hour: {type: [integer, "null"]}
        trough_hour: {type: [integer, "null"]}
        peak_to_trough: {type: [number, "null"]}
        peak_to_trough_interval: {anyOf: [{$ref: "#/components/schemas/RhythmInterval"}, {type: "null"}]}
        peak_to_trough_below: {type: [number, "null"]}
        shape: {type: array, minItems: 24, maxItems: 24, items: {anyOf: [{$ref: "#/components/schemas/RhythmEstimate"}, {type: "null"}]}}
        weekend: {anyOf: [{$ref: "#/components/schemas/RhythmWeekend"}, {type: "null"}]}
        mix: {$ref: "#/components/schemas/RhythmMix"}
        trend: {anyOf: [{$ref: "#/components/schemas/RhythmTrend"}, {type: "null"}]}
        incidents: {type: [array, "null"], items: {$ref: "#/components/schemas/RhythmIncident"}}
        headline: {type: string}
        findings: {type: [array, "null"], items: {type: string}}
        untimed: {type: integer}
        weekdays: {$ref: "#/components/schemas/WeekSummary"}
        weekends: {$ref: "#/components/schemas/WeekSummary"}
        regions: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/ReportRegion"}, {type: "null"}]}}
        error_rate_by_hour: {type: array, minItems: 24, maxItems: 24, items: {type: [number, "null"]}}
        timeout_rate_by_hour: {type: array, minItems: 24, maxItems: 24, items: {type: [number, "null"]}}
    RhythmEstimate:
      type: object
      required: [factor, low, high]
      properties:
        factor: {type: number}
        low: {type: number}
        high: {type: number}
    RhythmIncident:
      type: object
      required: [from, until, factor]
      properties:
        from: {type: string, format: date-time}
        until: {type: string, format: date-time}
        factor: {type: number}
    RhythmInterval:
      type: object
      required: [low, high]
      properties:
        low: {type: number}
        high: {type: number}
    RhythmMix:
      type: object
      required: [peak_hour, peak_to_trough, confounded]
      properties:
        peak_hour: {type: [integer, "null"]}
        peak_to_trough: {type: [number, "null"]}
        confounded: {type: boolean}
    RhythmSpan:
      type: object
      required: [from, until]
      properties:
        from: {type: string, format: date-time}
        until: {type: string, format: date-time}
    RhythmTrend:
      type: object
      required: [factor, days]
      properties:
        factor: {type: number}
        days: {type: integer}
    RhythmWeekend:
      type: object
      required: [factor, low, high, weeks, weekday_peak_to_trough, weekend_peak_to_trough]
      properties:
        factor: {type: number}
        low: {type: number}
        high: {type: number}
        weeks: {type: integer}
        weekday_peak_to_trough: {type: [number, "null"]}
        weekend_peak_to_trough: {type: [number, "null"]}
    RouteStatus:
      type: object
      required: [route, strategy, operation, metric, targets]
      properties:
        route: {type: string}
        strategy: {type: string}
        operation: {type: string}
        metric: {type: string}
        targets: {type: [array, "null"], items: {$ref: "#/components/schemas/RouteTargetStatus"}}
    RouteTargetStatus:
      type: object
      required: [target, fallback, state, detail, p50_ms, p95_ms, normal_ms, in_flight, failure_rate, share]
      properties:
        target: {type: string}
        fallback: {type: boolean}
        state: {type: string}
        detail: {type: string}
        p50_ms: {type: [number, "null"]}
        p95_ms: {type: [number, "null"]}
        normal_ms: {type: [number, "null"]}
        in_flight: {type: integer}
        failure_rate: {type: [number, "null"]}
        share: {type: number}
    RoutingChoice:
      type: object
      required: [choice, meaning, requests, over_time]
      properties:
        choice: {type: string}
        meaning: {type: string}
        requests: {type: integer}
        over_time: {type: [array, "null"], items: {type: integer}}
    RoutingMove:
      type: object
      required: [id, at, target, choice, reason]
      properties:
        id: {type: string}
        at: {type: string, format: date-time}
        target: {type: string}
        choice: {type: string}
        reason: {type: string}
    RoutingRoute:
      type: object
      required: [name, summary, requests, failed, rescued, extra_attempts, extra_usd, times, targets, choices, moves]
      properties:
        name: {type: string}
        summary: {type: string}
        requests: {type: integer}
        failed: {type: integer}
        rescued: {type: integer}
        extra_attempts: {type: integer}
        extra_usd: {type: number}
        times: {type: [array, "null"], items: {type: string, format: date-time}}
        targets: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/RoutingTarget"}, {type: "null"}]}}
        choices: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/RoutingChoice"}, {type: "null"}]}}
        moves: {type: [array, "null"], items: {$ref: "#/components/schemas/RoutingMove"}}
    RoutingTarget:
      type: object
      required: [name, served, attempts, failures, metric, p50_ms, p95_ms, served_over_time, wait_ms_over_time]
      properties:
        name: {type: string}
        served: {type: integer}
        attempts: {type: integer}
        failures: {type: integer}
        metric: {type: string}
        p50_ms: {type: [number, "null"]}
        p95_ms: {type: [number, "null"]}
        served_over_time: {type: [array, "null"], items: {type: integer}}
        wait_ms_over_time: {type: [array, "null"], items: {type: [number, "null"]}}
    ScheduleRun:
      type: object
      required: [schedule, date, opens, due]
      properties:
        schedule: {type: string}
        date: {type: string}
        opens: {type: string, format: date-time}
        due: {type: string, format: date-time}
    SloBandCell:
      type: object
      required: [answered, to_500ms, to_1s, to_2s, over_2s, failed]
      properties:
        answered: {type: integer}
        to_500ms: {type: integer}
        to_1s: {type: integer}
        to_2s: {type: integer}
        over_2s: {type: integer}
        failed: {type: integer}
    SloBands:
      type: object
      required: [answered, to_500ms, to_1s, to_2s, over_2s, failed, week]
      properties:
        answered: {type: integer}
        to_500ms: {type: integer}
        to_1s: {type: integer}
        to_2s: {type: integer}
        over_2s: {type: integer}
        failed: {type: integer}
        week: {type: [array, "null"], items: {$ref: "#/components/schemas/SloBandCell"}}
    SloBudget:
      type: object
      required: [since, judged, bad, allowed, left]
      properties:
        since: {type: string, format: date-time}
        judged: {type: integer}
        bad: {type: integer}
        allowed: {type: number}
        left: {type: number}
    SloBurn:
      type: object
      required: [rule, threshold, long, short, burning]
      properties:
        rule: {type: string}
        threshold: {type: number}
        long: {$ref: "#/components/schemas/SloWindow"}
        short: {$ref: "#/components/schemas/SloWindow"}
        burning: {type: boolean}
    SloCell:
      type: object
      required: [judged, good, goodput, missed, most_missed]
      properties:
        judged: {type: integer}
        good: {type: integer}
        goodput: {type: [number, "null"]}
        missed: {$ref: "#/components/schemas/SloMissed"}
        most_missed: {type: [string, "null"]}
    SloMissed:
      type: object
      required: [failed, first_answer, max_gap, total]
      properties:
        failed: {type: integer}
        first_answer: {type: integer}
        max_gap: {type: integer}
        total: {type: integer}
    SloObjective:
      type: object
      required: [target, first_answer_warm_ms, first_answer_cold_ms, max_gap_ms, total_base_ms, total_per_token_ms, text]
      properties:
        target: {type: number}
        first_answer_warm_ms: {type: [number, "null"]}
        first_answer_cold_ms: {type: [number, "null"]}
        max_gap_ms: {type: [number, "null"]}
        total_base_ms: {type: [number, "null"]}
        total_per_token_ms: {type: [number, "null"]}
        text: {type: string}
    SloPoint:
      type: object
      required: [at, judged, bad, goodput, budget_left]
      properties:
        at: {type: string, format: date-time}
        judged: {type: integer}
        bad: {type: integer}
        goodput: {type: [number, "null"]}
        budget_left: {type: number}
    SloRoute:
      type: object
      required: [name, routed, requests, slo, judged, good, goodput, missed, most_missed, met, warm, cold, week, budget, burn, series, bands, findings]
      properties:
        name: {type: string}
        routed: {type: boolean}
        requests: {type: integer}
        slo: {anyOf: [{$ref: "#/components/schemas/SloObjective"}, {type: "null"}]}
        judged: {type: integer}
        good: {type: integer}
        goodput: {type: [number, "null"]}
        missed: {$ref: "#/components/schemas/SloMissed"}
        most_missed: {type: [string, "null"]}
        met: {type: [boolean, "null"]}
        warm: {$ref: "#/components/schemas/SloCell"}
        cold: {$ref: "#/components/schemas/SloCell"}
        week: {type: [array, "null"], items: {$ref: "#/components/schemas/SloCell"}}
        budget: {anyOf: [{$ref: "#/components/schemas/SloBudget"}, {type: "null"}]}
        burn: {type: [array, "null"], items: {$ref: "#/components/schemas/SloBurn"}}
        series: {type: [array, "null"], items: {$ref: "#/components/schemas/SloPoint"}}
        bands: {anyOf: [{$ref: "#/components/schemas/SloBands"}, {type: "null"}]}
        findings: {type: [array, "null"], items: {type: string}}
    SloWindow:
      type: object
      required: [length_ms, judged, bad, rate, sampled]
      properties:
        length_ms: {type: integer}
        judged: {type: integer}
        bad: {type: integer}
        rate: {type: [number, "null"]}
        sampled: {type: boolean}
    Source: {type: string, enum: [live, probe, job, eval, load, warmup, import]}
    SourcePopulation:
      type: object
      required: [source, simulated, operation]
      properties:
        source: {type: string}
        simulated: {type: boolean}
        operation: {type: string}
    SourceScope:
      type: object
      required: [sources, simulated, operation, sampled, left_out]
      properties:
        sources: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        operation: {type: string}
        sampled: {type: boolean}
        left_out: {type: [array, "null"], items: {$ref: "#/components/schemas/SourcePopulation"}}
    StabilityChange:
      type: object
      required: [kind, at, until, before, after, slower]
      properties:
        kind: {type: string}
        at: {type: string, format: date-time}
        until: {type: [string, "null"], format: date-time}
        before: {type: number}
        after: {type: number}
        slower: {type: boolean}
    StabilityCheck:
      type: object
      required: [target, subject, promised, verdict, finding, from_probes, calls, misses, days, days_broken, first_break, last_break]
      properties:
        target: {type: string}
        subject: {type: string}
        promised: {type: string}
        verdict: {type: string}
        finding: {type: string}
        from_probes: {type: boolean}
        calls: {type: integer}
        misses: {type: integer}
        days: {type: integer}
        days_broken: {type: integer}
        first_break: {type: [string, "null"], format: date-time}
        last_break: {type: [string, "null"], format: date-time}
    StabilityLoad:
      type: object
      required: [driver, verdict, days, p_value, high, low, high_hour, low_hour]
      properties:
        driver: {type: string}
        verdict: {type: string}
        days: {type: integer}
        p_value: {type: [number, "null"]}
        high: {type: [number, "null"]}
        low: {type: [number, "null"]}
        high_hour: {type: [integer, "null"]}
        low_hour: {type: [integer, "null"]}
    StabilityQuestion:
      type: object
      required: [target, subject, question]
      properties:
        target: {type: string}
        subject: {type: string}
        question: {type: string}
    StabilityResult:
      type: object
      required: [sources, simulated, operation, sampled, left_out, timezone, summary, notes, targets, probes, probe_scope, promises, questions]
      properties:
        sources: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        operation: {type: string}
        sampled: {type: boolean}
        left_out: {type: [array, "null"], items: {$ref: "#/components/schemas/SourcePopulation"}}
        timezone: {type: string}
        summary: {type: string}
        notes: {type: [array, "null"], items: {type: string}}
        targets: {type: [array, "null"], items: {$ref: "#/components/schemas/StabilityTarget"}}
        probes: {type: [array, "null"], items: {$ref: "#/components/schemas/StabilityTarget"}}
        probe_scope: {anyOf: [{$ref: "#/components/schemas/SourceScope"}, {type: "null"}]}
        promises: {type: [array, "null"], items: {$ref: "#/components/schemas/StabilityCheck"}}
        questions: {type: [array, "null"], items: {$ref: "#/components/schemas/StabilityQuestion"}}
    StabilitySignal:
      type: object
      required: [subject, pattern, calls, distinct, values, switches, load, findings]
      properties:
        subject: {type: string}
        probe: {type: string}
        pattern: {type: string}
        calls: {type: integer}
        distinct: {type: integer}
        values: {type: [array, "null"], items: {$ref: "#/components/schemas/StabilityValue"}}
        switches: {type: [array, "null"], items: {$ref: "#/components/schemas/StabilitySwitch"}}
        tested: {type: string}
        load: {type: [array, "null"], items: {$ref: "#/components/schemas/StabilityLoad"}}
        findings: {type: [array, "null"], items: {type: string}}
    StabilitySpeed:
      type: object
      required: [subject, unit, pattern, calls, typical, changes, load, by_day, by_hour, level, findings]
      properties:
        subject: {type: string}
        unit: {type: string}
        pattern: {type: string}
        calls: {type: integer}
        typical: {type: number}
        changes: {type: [array, "null"], items: {$ref: "#/components/schemas/StabilityChange"}}
        load: {type: [array, "null"], items: {$ref: "#/components/schemas/StabilityLoad"}}
        by_day: {type: [array, "null"], items: {type: [number, "null"]}}
        by_hour: {type: [array, "null"], items: {type: [number, "null"]}}
        level: {type: [array, "null"], items: {type: [number, "null"]}}
        findings: {type: [array, "null"], items: {type: string}}
    StabilitySwitch:
      type: object
      required: [at, from, to, lasting]
      properties:
        at: {type: string, format: date-time}
        from: {type: [array, "null"], items: {type: string}}
        to: {type: [array, "null"], items: {type: string}}
        lasting: {type: boolean}
    StabilityTarget:
      type: object
      required: [target, provider, model, calls, findings, days, signals, speeds]
      properties:
        target: {type: string}
        provider: {type: string}
        model: {type: string}
        calls: {type: integer}
        findings: {type: [array, "null"], items: {type: string}}
        days: {type: [array, "null"], items: {type: string}}
        signals: {type: [array, "null"], items: {$ref: "#/components/schemas/StabilitySignal"}}
        speeds: {type: [array, "null"], items: {$ref: "#/components/schemas/StabilitySpeed"}}
    StabilityValue:
      type: object
      required: [value, calls, share, days, first_seen, last_seen, by_day, by_hour]
      properties:
        value: {type: string}
        calls: {type: integer}
        share: {type: number}
        days: {type: integer}
        first_seen: {type: [string, "null"], format: date-time}
        last_seen: {type: [string, "null"], format: date-time}
        by_day: {type: [array, "null"], items: {type: [number, "null"]}}
        by_hour: {type: [array, "null"], items: {type: [number, "null"]}}
    StoreListedAlert:
      type: object
      required: [id, kind, subject, simulated, fired_at, summary, cleared_at, reason, resolution, messages]
      properties:
        id: {type: string}
        kind: {type: string}
        subject: {type: string}
        simulated: {type: boolean}
        fired_at: {type: string, format: date-time}
        summary: {type: string}
        cleared_at: {type: [string, "null"], format: date-time}
        reason: {type: [string, "null"]}
        resolution: {type: [string, "null"]}
        messages: {type: [array, "null"], items: {$ref: "#/components/schemas/StoreMessage"}}
    StoreMessage:
      type: object
      required: [id, clearing, webhook, queued_at, state, tries, error]
      properties:
        id: {type: string}
        clearing: {type: boolean}
        webhook: {type: string}
        queued_at: {type: string, format: date-time}
        state: {type: string}
        tries: {type: integer}
        error: {type: [string, "null"]}
    ThinkingCause:
      type: object
      required: [cause, meaning, attempts, tokens, cost_usd, unpriced]
      properties:
        cause: {type: string}
        meaning: {type: string}
        attempts: {type: integer}
        tokens: {type: integer}
        cost_usd: {type: number}
        unpriced: {type: integer}
    ThinkingExample:
      type: object
      required: [id, at, kind, headline]
      properties:
        id: {type: string}
        at: {type: string, format: date-time}
        kind: {type: string}
        headline: {type: string}
    ThinkingFigures:
      type: object
      required: [requests, thinking_tokens, first_answer_ms, queue_ms, deadlines, no_answer, abandoned, cost_usd]
      properties:
        requests: {type: integer}
        thinking_tokens: {$ref: "#/components/schemas/ThinkingSpread"}
        first_answer_ms: {$ref: "#/components/schemas/ThinkingSpread"}
        queue_ms: {$ref: "#/components/schemas/ThinkingSpread"}
        deadlines: {type: [object, "null"], additionalProperties: {type: integer}}
        no_answer: {$ref: "#/components/schemas/ThinkingLoss"}
        abandoned: {$ref: "#/components/schemas/ThinkingLoss"}
        cost_usd: {type: number}
    ThinkingGroup:
      type: object
      required: [name, headline, notes, requests, thinking_tokens, first_answer_ms, queue_ms, deadlines, no_answer, abandoned, cost_usd, settings, hours, abandoned_by_cause, examples]
      properties:
        name: {type: string}
        headline: {type: string}
        notes: {type: [array, "null"], items: {type: string}}
        requests: {type: integer}
        thinking_tokens: {$ref: "#/components/schemas/ThinkingSpread"}
        first_answer_ms: {$ref: "#/components/schemas/ThinkingSpread"}
        queue_ms: {$ref: "#/components/schemas/ThinkingSpread"}
        deadlines: {type: [object, "null"], additionalProperties: {type: integer}}
        no_answer: {$ref: "#/components/schemas/ThinkingLoss"}
        abandoned: {$ref: "#/components/schemas/ThinkingLoss"}
        cost_usd: {type: number}
        settings: {type: [array, "null"], items: {$ref: "#/components/schemas/ThinkingSetting"}}
        hours: {type: array, minItems: 24, maxItems: 24, items: {$ref: "#/components/schemas/ThinkingFigures"}}
        abandoned_by_cause: {type: [array, "null"], items: {$ref: "#/components/schemas/ThinkingCause"}}
        examples: {type: [array, "null"], items: {$ref: "#/components/schemas/ThinkingExample"}}
    ThinkingLoss:
      type: object
      required: [attempts, tokens, cost_usd, unpriced]
      properties:
        attempts: {type: integer}
        tokens: {type: integer}
        cost_usd: {type: number}
        unpriced: {type: integer}
    ThinkingResult:
      type: object
      required: [sources, simulated, operation, sampled, left_out, timezone, routes]
      properties:
        sources: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        operation: {type: string}
        sampled: {type: boolean}
        left_out: {type: [array, "null"], items: {$ref: "#/components/schemas/SourcePopulation"}}
        timezone: {type: string}
        name: {type: string}
        headline: {type: string}
        notes: {type: [array, "null"], items: {type: string}}
        requests: {type: integer}
        thinking_tokens: {$ref: "#/components/schemas/ThinkingSpread"}
        first_answer_ms: {$ref: "#/components/schemas/ThinkingSpread"}
        queue_ms: {$ref: "#/components/schemas/ThinkingSpread"}
        deadlines: {type: [object, "null"], additionalProperties: {type: integer}}
        no_answer: {$ref: "#/components/schemas/ThinkingLoss"}
        abandoned: {$ref: "#/components/schemas/ThinkingLoss"}
        cost_usd: {type: number}
        settings: {type: [array, "null"], items: {$ref: "#/components/schemas/ThinkingSetting"}}
        hours: {type: array, minItems: 24, maxItems: 24, items: {$ref: "#/components/schemas/ThinkingFigures"}}
        abandoned_by_cause: {type: [array, "null"], items: {$ref: "#/components/schemas/ThinkingCause"}}
        examples: {type: [array, "null"], items: {$ref: "#/components/schemas/ThinkingExample"}}
        routes: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/ThinkingGroup"}, {type: "null"}]}}
    ThinkingSetting:
      type: object
      required: [name, requests, thinking_tokens, first_answer_ms, queue_ms, deadlines, no_answer, abandoned, cost_usd]
      properties:
        name: {type: string}
        requests: {type: integer}
        thinking_tokens: {$ref: "#/components/schemas/ThinkingSpread"}
        first_answer_ms: {$ref: "#/components/schemas/ThinkingSpread"}
        queue_ms: {$ref: "#/components/schemas/ThinkingSpread"}
        deadlines: {type: [object, "null"], additionalProperties: {type: integer}}
        no_answer: {$ref: "#/components/schemas/ThinkingLoss"}
        abandoned: {$ref: "#/components/schemas/ThinkingLoss"}
        cost_usd: {type: number}
    ThinkingSpread:
      type: object
      required: [samples, p50, p95]
      properties:
        samples: {type: integer}
        p50: {type: [number, "null"]}
        p95: {type: [number, "null"]}
    TrialCheck:
      type: object
      required: [type, weight, verdict, score, reason]
      properties:
        type: {type: string}
        metric: {type: string}
        weight: {type: number}
        verdict: {type: string}
        score: {type: [number, "null"]}
        reason: {type: string}
        judge: {type: string}
    TrialConditions:
      type: object
      required: [at, hour, load_band, load, forced, cache, route, target, fingerprint, effort, outcome, simulated, request_id, first_token_ms, first_answer_ms, total_ms, max_gap_ms, input_tokens, output_tokens, cost_usd]
      properties:
        at: {type: string, format: date-time}
        hour: {type: integer}
        load_band: {type: string}
        load: {type: number}
        forced: {type: string}
        cache: {type: string}
        route: {type: string}
        target: {type: string}
        fingerprint: {type: string}
        effort: {type: string}
        outcome: {type: string}
        simulated: {type: boolean}
        request_id: {type: string}
        first_token_ms: {type: [number, "null"]}
        first_answer_ms: {type: [number, "null"]}
        total_ms: {type: [number, "null"]}
        max_gap_ms: {type: [number, "null"]}
        input_tokens: {type: [integer, "null"]}
        output_tokens: {type: [integer, "null"]}
        cost_usd: {type: [number, "null"]}
    TrialResult:
      type: object
      required: [run, number, sitting, case, name, variant, repeat, verdict, score, reason, checks, conditions, output]
      properties:
        run: {type: string}
        number: {type: integer}
        sitting: {type: integer}
        case: {type: string}
        name: {type: string}
        variant: {$ref: "#/components/schemas/TrialVariant"}
        repeat: {type: integer}
        verdict: {type: string}
        score: {type: [number, "null"]}
        reason: {type: string}
        checks: {type: [array, "null"], items: {$ref: "#/components/schemas/TrialCheck"}}
        conditions: {$ref: "#/components/schemas/TrialConditions"}
        output: {type: string}
    TrialRun:
      type: object
      required: [id, kind, suite, created_at, ended_at, trials, sittings, skipped]
      properties:
        id: {type: string}
        kind: {type: string}
        suite: {type: string}
        created_at: {type: string, format: date-time}
        ended_at: {type: [string, "null"], format: date-time}
        trials: {type: integer}
        sittings: {type: [array, "null"], items: {$ref: "#/components/schemas/TrialSitting"}}
        skipped: {type: [array, "null"], items: {type: string}}
        stopped: {type: string}
    TrialSitting:
      type: object
      required: [at]
      properties:
        at: {type: string, format: date-time}
        stratum: {type: string}
        set: {type: string}
    TrialVariant:
      type: object
      required: [prompt, provider]
      properties:
        prompt: {type: string}
        provider: {type: string}
        effort: {type: string}
    UsageKey:
      type: object
      required: [key, requests, rejected, input_tokens, cached_tokens, output_tokens, cost_usd, unpriced]
      properties:
        key: {type: [string, "null"]}
        requests: {type: integer}
        rejected: {type: integer}
        input_tokens: {type: integer}
        cached_tokens: {type: integer}
        output_tokens: {type: integer}
        cost_usd: {type: number}
        unpriced: {type: integer}
    UsageLimit:
      type: object
      required: [key, setting, amount, period, used, renews]
      properties:
        key: {type: string}
        setting: {type: string}
        amount: {type: number}
        period: {type: string}
        used: {type: number}
        renews: {type: string, format: date-time}
    UsageResult:
      type: object
      required: [headline, notes, since, until, simulated, sampled, requests, rejected, input_tokens, cached_tokens, output_tokens, cost_usd, unpriced, keys, tags, limits]
      properties:
        headline: {type: string}
        notes: {type: [array, "null"], items: {type: string}}
        since: {type: [string, "null"], format: date-time}
        until: {type: [string, "null"], format: date-time}
        simulated: {type: boolean}
        sampled: {type: boolean}
        requests: {type: integer}
        rejected: {type: integer}
        input_tokens: {type: integer}
        cached_tokens: {type: integer}
        output_tokens: {type: integer}
        cost_usd: {type: number}
        unpriced: {type: integer}
        keys: {type: [array, "null"], items: {$ref: "#/components/schemas/UsageKey"}}
        tags: {type: [array, "null"], items: {$ref: "#/components/schemas/UsageTag"}}
        limits: {type: [array, "null"], items: {$ref: "#/components/schemas/UsageLimit"}}
    UsageTag:
      type: object
      required: [tag, value, requests, rejected, input_tokens, cached_tokens, output_tokens, cost_usd, unpriced]
      properties:
        tag: {type: string}
        value: {type: string}
        requests: {type: integer}
        rejected: {type: integer}
        input_tokens: {type: integer}
        cached_tokens: {type: integer}
        output_tokens: {type: integer}
        cost_usd: {type: number}
        unpriced: {type: integer}
    WatchCheck:
      type: object
      required: [concern, verdict, summary]
      properties:
        concern: {type: string}
        verdict: {type: string}
        summary: {type: string}
    WatchEvent:
      type: object
      required: [watcher, seq, kind, node, simulated, at, until, ongoing, shift_ms, length_ms, rate_ppm, from, to, summary]
      properties:
        watcher: {type: string}
        seq: {type: integer}
        kind: {type: string}
        node: {type: string}
        simulated: {type: boolean}
        at: {type: string, format: date-time}
        until: {type: string, format: date-time}
        ongoing: {type: boolean}
        shift_ms: {type: [number, "null"]}
        length_ms: {type: [number, "null"]}
        rate_ppm: {type: [number, "null"]}
        from: {type: [string, "null"]}
        to: {type: [string, "null"]}
        summary: {type: string}
    WatchServer:
      type: object
      required: [address, offset_ms, error]
      properties:
        address: {type: string}
        offset_ms: {type: [number, "null"]}
        error: {type: [string, "null"]}
    WatchState:
      type: object
      required: [at, node, simulated, doubt, clocksource, synchronized, max_error_ms, rate_ppm, offset_ms, servers, checks, counts, dropped]
      properties:
        at: {type: string, format: date-time}
        node: {type: string}
        simulated: {type: boolean}
        doubt: {type: [string, "null"]}
        clocksource: {type: [string, "null"]}
        synchronized: {type: [boolean, "null"]}
        max_error_ms: {type: [number, "null"]}
        rate_ppm: {type: [number, "null"]}
        offset_ms: {type: [number, "null"]}
        servers: {type: [array, "null"], items: {$ref: "#/components/schemas/WatchServer"}}
        checks: {type: [array, "null"], items: {$ref: "#/components/schemas/WatchCheck"}}
        counts: {type: [object, "null"], additionalProperties: {type: integer}}
        dropped: {type: integer}
    WebAlertsResult:
      type: object
      required: [alerts]
      properties:
        alerts: {type: [array, "null"], items: {$ref: "#/components/schemas/StoreListedAlert"}}
    WebClockResult:
      type: object
      required: [summary, notes, simulated, state, store_ahead_ms, events, truncated, coincidence, quarters]
      properties:
        summary: {type: string}
        notes: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        state: {anyOf: [{$ref: "#/components/schemas/WatchState"}, {type: "null"}]}
        store_ahead_ms: {type: [number, "null"]}
        events: {type: [array, "null"], items: {$ref: "#/components/schemas/WatchEvent"}}
        truncated: {type: boolean}
        coincidence: {type: [array, "null"], items: {$ref: "#/components/schemas/ClocksCoincidence"}}
        quarters: {type: [array, "null"], items: {$ref: "#/components/schemas/ClocksQuarter"}}
    WebEvalResult:
      type: object
      required: [eval, summary, report, comparison, matched, results, next]
      properties:
        eval: {anyOf: [{$ref: "#/components/schemas/TrialRun"}, {type: "null"}]}
        summary: {anyOf: [{$ref: "#/components/schemas/QualitySummary"}, {type: "null"}]}
        report: {anyOf: [{$ref: "#/components/schemas/QualityReport"}, {type: "null"}]}
        comparison: {anyOf: [{$ref: "#/components/schemas/QualityComparison"}, {type: "null"}]}
        not_compared: {type: string}
        matched: {type: integer}
        results: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/TrialResult"}, {type: "null"}]}}
        next: {type: [integer, "null"]}
    WebEvalsResult:
      type: object
      required: [evals, more]
      properties:
        evals: {type: [array, "null"], items: {$ref: "#/components/schemas/WebListedEval"}}
        more: {type: boolean}
    WebHeatmapResult:
      type: object
      required: [timezone, since, until, sources, simulated, operation, sampled, left_out, series]
      properties:
        timezone: {type: string}
        since: {type: string, format: date-time}
        until: {type: string, format: date-time}
        sources: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        operation: {type: string}
        sampled: {type: boolean}
        left_out: {type: [array, "null"], items: {$ref: "#/components/schemas/SourcePopulation"}}
        series: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/WeekSeries"}, {type: "null"}]}}
    WebJobsResult:
      type: object
      required: [jobs, next]
      properties:
        jobs: {type: [array, "null"], items: {$ref: "#/components/schemas/Job"}}
        next: {type: [string, "null"]}
    WebListedEval:
      type: object
      required: [eval, done, summary]
      properties:
        eval: {anyOf: [{$ref: "#/components/schemas/TrialRun"}, {type: "null"}]}
        done: {type: integer}
        summary: {anyOf: [{$ref: "#/components/schemas/QualitySummary"}, {type: "null"}]}
    WebRequestsResult:
      type: object
      required: [requests, next]
      properties:
        requests: {type: [array, "null"], items: {$ref: "#/components/schemas/Record"}}
        next: {type: [string, "null"]}
    WebRoutesResult:
      type: object
      required: [sources, simulated, operation, sampled, left_out, timezone, routes, now]
      properties:
        sources: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        operation: {type: string}
        sampled: {type: boolean}
        left_out: {type: [array, "null"], items: {$ref: "#/components/schemas/SourcePopulation"}}
        timezone: {type: string}
        routes: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/RoutingRoute"}, {type: "null"}]}}
        now: {type: [array, "null"], items: {$ref: "#/components/schemas/RouteStatus"}}
    WebSloResult:
      type: object
      required: [sources, simulated, operation, sampled, left_out, timezone, requests, end, ends_at, routes, bands, findings, notes]
      properties:
        sources: {type: [array, "null"], items: {type: string}}
        simulated: {type: boolean}
        operation: {type: string}
        sampled: {type: boolean}
        left_out: {type: [array, "null"], items: {$ref: "#/components/schemas/SourcePopulation"}}
        timezone: {type: string}
        requests: {type: integer}
        end: {type: [string, "null"], format: date-time}
        ends_at: {type: [string, "null"]}
        routes: {type: [array, "null"], items: {anyOf: [{$ref: "#/components/schemas/SloRoute"}, {type: "null"}]}}
        bands: {anyOf: [{$ref: "#/components/schemas/SloBands"}, {type: "null"}]}
        findings: {type: [array, "null"], items: {type: string}}
        notes: {type: [array, "null"], items: {type: string}}
    WeekSeries:
      type: object
      required: [metric, requests, errors, timeouts, abandoned, samples, thin, hours, week]
      properties:
        metric: {type: string}
        requests: {type: integer}
        errors: {type: integer}
        timeouts: {type: integer}
        abandoned: {type: integer}
        samples: {type: integer}
        p50_ms: {type: [number, "null"]}
        p95_ms: {type: [number, "null"]}
        p99_ms: {type: [number, "null"]}
        p1: {type: [number, "null"]}
        p5: {type: [number, "null"]}
        p50: {type: [number, "null"]}
        p95: {type: [number, "null"]}
        p99: {type: [number, "null"]}
        thin: {type: [array, "null"], items: {type: string}}
        hours: {type: array, minItems: 24, maxItems: 24, items: {$ref: "#/components/schemas/WeekSummary"}}
        week: {type: array, minItems: 168, maxItems: 168, items: {$ref: "#/components/schemas/WeekSummary"}}
    WeekSummary:
      type: object
      required: [requests, errors, timeouts, abandoned, samples, thin]
      properties:
        requests: {type: integer}
        errors: {type: integer}
        timeouts: {type: integer}
        abandoned: {type: integer}
        samples: {type: integer}
        p50_ms: {type: [number, "null"]}
        p95_ms: {type: [number, "null"]}
        p99_ms: {type: [number, "null"]}
        p1: {type: [number, "null"]}
        p5: {type: [number, "null"]}
        p50: {type: [number, "null"]}
        p95: {type: [number, "null"]}
        p99: {type: [number, "null"]}
        thin: {type: [array, "null"], items: {type: string}}
    # end
