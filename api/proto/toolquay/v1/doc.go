// Package toolquayv1 holds the messages, clients and servers of the admin and registry APIs. It is
// generated from the .proto files beside it by `make generate-proto`.
package toolquayv1
