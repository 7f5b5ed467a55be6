// Package openapi has only tests. They write the generated parts of deploy/openapi.yaml from the
// types and routes that the server has, and check that the file is current and valid.
package openapi
