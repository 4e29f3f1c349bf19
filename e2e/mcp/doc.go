// Package mcp drives the built rulith's Tools from outside: with the official
// TypeScript SDK's client, and from the command line. Its tests need the npm
// registry, so they are behind the build tag registry.
package mcp
