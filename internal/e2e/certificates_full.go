//go:build full

package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// newCertificates writes a new authority's certificate, and a key with a certificate from it for 127.0.0.1 alone.
func newCertificates(t *testing.T) (caFile, serverFile string) {
	t.Helper()
	issue := func(subject, issuer *x509.Certificate, issuerKey *rsa.PrivateKey) (*rsa.PrivateKey, []byte) {
		key, err := rsa.GenerateKey(rand.Reader, 2048)
		Must(t, err)
		if issuerKey == nil {
			issuerKey = key
		}
		subject.NotBefore, subject.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
		der, err := x509.CreateCertificate(rand.Reader, subject, issuer, key.Public(), issuerKey)
		Must(t, err)
		return key, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	}
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "school"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	authorityKey, authorityPEM := issue(authority, authority, nil)
	key, certificate := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "broker"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}, authority, authorityKey)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	Must(t, err)
	dir := t.TempDir()
	caFile, serverFile = filepath.Join(dir, "ca.pem"), filepath.Join(dir, "server.pem")
	Must(t, os.WriteFile(caFile, authorityPEM, 0o600))
	Must(t, os.WriteFile(serverFile,
		append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), certificate...), 0o600))
	return caFile, serverFile
}
