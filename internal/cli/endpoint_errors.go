package cli

import (
	"errors"
	"io/fs"

	"acklab/internal/remote"
)

// parseBrokerURL is remote.ParseURL, with errors that say what to type.
func parseBrokerURL(url string) (remote.Endpoint, error) {
	endpoint, err := remote.ParseURL(url)
	switch {
	case errors.Is(err, remote.ErrURLPort):
		err = usagef("The broker URL has a port that cannot exist. Give one from 1 to 65535.")
	case err != nil:
		err = usagef("The broker URL (--broker or LAB_BROKER) is not valid. " +
			"Write stomp://user:password@host:port or stomp+ssl://..., or for `lab queue` amqp:// or amqps://, " +
			"percent-encoding any / ? # %% or space in the password.")
	}
	return endpoint, err
}

// trustCAFile is Endpoint.Trusting, with errors that say what to type.
func trustCAFile(endpoint remote.Endpoint, caFile string) (remote.Endpoint, error) {
	endpoint, err := endpoint.Trusting(caFile)
	switch unreadable, isUnreadable := errors.AsType[*fs.PathError](err); {
	case isUnreadable:
		err = usagef("The CA file %s cannot be read (%v). Check the path in --ca-file or LAB_CA_FILE.",
			caFile, unreadable.Err)
	case errors.Is(err, remote.ErrPlainEndpoint):
		err = usagef("A CA file is given, but %s is not a TLS address. "+
			"Use a %s:// URL in --broker or LAB_BROKER, or drop --ca-file and LAB_CA_FILE.", endpoint, endpoint.Scheme(true))
	case errors.Is(err, remote.ErrNoCertificate):
		err = usagef("The CA file %s holds no PEM certificate. "+
			"Give --ca-file or LAB_CA_FILE a UTF-8 text file with a BEGIN CERTIFICATE line.", caFile)
	}
	return endpoint, err
}
