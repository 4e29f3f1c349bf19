package supervisor

import (
	"sync"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/runtime/sandbox"
	"github.com/rulith-dev/rulith/supervisor/control"
	"github.com/rulith-dev/rulith/supervisor/nodeworker"
)

// rounds runs one check at a time. Roles that start at the same moment share
// one, but never one that had begun before they asked.
type rounds struct {
	running sync.Mutex
	mu      sync.Mutex
	next    *round // asked for, and not yet begun
}

type round struct {
	once     sync.Once
	verified *release.Verified
	err      error
}

func (rs *rounds) join(check func() (*release.Verified, error)) (*release.Verified, error) {
	rs.mu.Lock()
	if rs.next == nil {
		rs.next = &round{}
	}
	r := rs.next
	rs.mu.Unlock()

	r.once.Do(func() {
		rs.running.Lock()
		defer rs.running.Unlock()
		rs.mu.Lock()
		rs.next = nil
		rs.mu.Unlock()
		r.verified, r.err = check()
	})
	return r.verified, r.err
}

// checkAfresh is what must pass before any role starts.
func (s *supervisor) checkAfresh() (*release.Verified, error) {
	return s.rounds.join(func() (*release.Verified, error) {
		if err := s.tighten(); err != nil {
			return nil, err
		}
		return s.verify(s.currentRecord())
	})
}

// tighten closes what has been left open in the credential folders, as many
// editors do when they save. Its error is what only a person can mend.
func (s *supervisor) tighten() error {
	mended, err := protect.Repair(s.Layout.CredentialRoots())
	s.sayTightened(mended)
	return err
}

func (s *supervisor) sayTightened(mended []string) {
	for _, line := range mended {
		s.say("tightened %s", line)
	}
}

func (s *supervisor) currentRecord() *installed.Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record
}

func (s *supervisor) verify(record *installed.Record) (*release.Verified, error) {
	verified, err := record.Verify(s.ctx, s.Layout)
	s.tidy.Reset(time.Second)
	var limit *control.WorkerLimit
	if err == nil {
		limit = nodeworker.Look(verified.Manifest()).Limit()
	}
	s.update(func() {
		if record != s.record || s.ctx.Err() != nil {
			return
		}
		s.release = control.Recorded(s.Layout, record)
		if err == nil {
			s.release.Signer, s.release.VerifiedAt = verified.Summary().Signer.Describe(), time.Now()
			s.noteLimit(limit)
		}
	})
	return verified, err
}

// noteLimit logs each new limit of the Worker once. s.mu is held.
func (s *supervisor) noteLimit(limit *control.WorkerLimit) {
	if limit != nil && (s.limit == nil || *s.limit != *limit) {
		s.say("%s; %s", limit.Reason, limit.Fix)
	}
	s.limit = limit
}

func (s *supervisor) testSandbox() {
	err := sandbox.SelfTest(s.ctx, s.Layout, s.currentRecord().Bwrap)
	s.update(func() {
		if err == nil {
			s.sandbox = nil
			return
		}
		why := s.explain(fault.From(err).Hint("then run `rulith service restart`"))
		if s.ctx.Err() == nil && (s.sandbox == nil || *s.sandbox != why) {
			s.sandbox = &why
			s.say("model commands will be refused: %s; %s", why.Reason, why.Fix)
		}
	})
}
