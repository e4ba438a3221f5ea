// Package sim is a stateful simulator of the Proxmox VE API, served over HTTPS.
//
// It follows recordings of a real cluster (testdata/transcripts) and Proxmox's source, down to the
// error texts. An endpoint or parameter that it does not model is an error, never a silent success.
package sim
