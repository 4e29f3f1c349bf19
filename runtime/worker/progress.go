package worker

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	progressPeriod = 100 * time.Millisecond
	// heartbeat keeps a client waiting whose timeout starts again at each notification.
	heartbeat = 10 * time.Second
	// maxProgress is the most output in one notification.
	maxProgress = 8 << 10
)

// progress is output that the caller has yet to be told of. A slow caller misses some, and holds no command up.
type progress struct {
	mu   sync.Mutex
	news excerpt
	torn []byte // a character of which only the start has come
}

func (p *progress) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := data
	if len(p.torn) > 0 {
		text = slices.Concat(p.torn, data)
	}
	whole := wholeRunes(text)
	_, _ = p.news.Write(text[:whole])
	p.torn = bytes.Clone(text[whole:])
	return len(data), nil
}

func (p *progress) take() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := p.news.String()
	p.news = excerpt{limit: maxProgress}
	return text
}

// report sends what is written to the progress, until stop returns.
func report(ctx context.Context, request *mcp.CallToolRequest) (p *progress, stop func()) {
	p = &progress{news: excerpt{limit: maxProgress}}
	ended := make(chan struct{})
	var sender sync.WaitGroup
	sender.Go(func() {
		ticker := time.NewTicker(progressPeriod)
		defer ticker.Stop()
		for sent, last := 0.0, time.Now(); ; {
			select {
			case <-ended:
				return
			case <-ticker.C:
			}
			if text := p.take(); text != "" || time.Since(last) >= heartbeat {
				sent, last = sent+1, time.Now()
				// A caller that has gone has its call cancelled.
				_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
					ProgressToken: request.Params.GetProgressToken(), Progress: sent, Message: text,
				})
			}
		}
	})
	return p, func() { close(ended); sender.Wait() }
}
