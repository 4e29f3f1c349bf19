// Package testnet gives a test, on Linux, a network that no packet can leave,
// with addresses that the web guard takes for public.
package testnet
