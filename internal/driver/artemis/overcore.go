package artemis

import (
	"context"
	"fmt"
	"net"
	"slices"
	"time"

	"acklab/internal/driver/artemis/core"
)

// eachCoreRow lists the core messages that pass a filter. A core browser is some thirty times quicker than
// management, and reads a paged queue only once; but not every port has that protocol.
func (s *source) eachCoreRow(ctx context.Context, filter string, visit func(row) error) error {
	browser := s.openCoreBrowser(ctx, filter)
	if browser == nil {
		return s.eachRow(ctx, filter, visit)
	}
	defer browser.Close()
	var visitErr error
	err := browser.Each(ctx, slowPatience*s.endpoint.ReplyTimeout, func(m core.Message) error {
		visitErr = visit(rowOfCore(m))
		return visitErr
	})
	if err != nil && visitErr == nil && ctx.Err() == nil {
		return fmt.Errorf("%s could not be read to its end: %w. Run this again.", s.queue, err)
	}
	return err
}

// openCoreBrowser returns nil whatever is in the way, since management then gives the rows or the reason.
func (s *source) openCoreBrowser(ctx context.Context, filter string) *core.Browser {
	if !s.mayHaveCore(ctx) {
		return nil
	}
	samePort := s.endpoint
	samePort.ReplyTimeout = min(s.patience, 3*time.Second) // A port without the protocol never answers.
	browser, _ := core.Open(ctx, samePort, s.row.Address+"::"+s.queue, filter)
	return browser
}

// mayHaveCore goes by the acceptor with our port's number. Behind a forwarded port it could be any.
func (a *dialect) mayHaveCore(ctx context.Context) bool {
	_, port, _ := net.SplitHostPort(a.endpoint.Host)
	candidates := slices.DeleteFunc(a.acceptors(ctx), func(c acceptor) bool { return !c.speaks("AMQP") })
	if ours := slices.IndexFunc(candidates, func(c acceptor) bool { return string(c.Params["port"]) == port }); ours >= 0 {
		return candidates[ours].speaks("CORE")
	}
	return slices.ContainsFunc(candidates, func(c acceptor) bool { return c.speaks("CORE") })
}

func rowOfCore(m core.Message) row {
	return row{properties: m.Properties, hasWholeBody: !m.IsLarge, fields: map[string]any{
		"messageID": m.Number, "userID": m.UserID, "type": int64(m.Type), "timestamp": m.Timestamp,
		"largeMessage": m.IsLarge, "BodyPreview": m.Body,
	}}
}
