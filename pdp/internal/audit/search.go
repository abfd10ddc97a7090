package audit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	// reach is how many records one page may look at, so that no filter needs an index, which
	// every record would pay for.
	reach = 10_000
	// MaxPage is the most records on a page.
	MaxPage     = 200
	defaultPage = 50
)

// ErrPageToken means that a token is none that [Log.Search] has given.
var ErrPageToken = errors.New("the page token is malformed")

// Search returns a page of the records that a request chooses.
func (l *Log) Search(ctx context.Context, request *pb.SearchAuditRequest) (*pb.SearchAuditResponse, error) {
	rows, page, err := l.search(ctx, request)
	for _, w := range rows {
		r := w.record(w.own)
		r.Outcome = cmp.Or(r.Outcome, w.outcome)
		page.Records = append(page.Records, r)
	}
	return page, err
}

// SearchEntries returns the first page of a search, with its evidence.
func (l *Log) SearchEntries(ctx context.Context, request *pb.SearchAuditRequest) ([]Entry, error) {
	rows, _, err := l.search(ctx, request)
	entries, schemas := make([]Entry, len(rows)), map[string]string{}
	for i := 0; i < len(rows) && err == nil; i++ {
		entries[i], err = l.entry(ctx, &rows[i].row, schemas)
	}
	return entries, err
}

// search leaves the page's records to be made of the rows.
func (l *Log) search(ctx context.Context, request *pb.SearchAuditRequest) ([]*stored, *pb.SearchAuditResponse, error) {
	id := idIn(request.GetText())
	if id == "" {
		return l.searchBy(ctx, request, filterOf(l.db.Reader, request))
	}
	f := filterOfID(id)
	if request.GetPageToken() == "" {
		if rows, err := l.lookUp(ctx, id, f); rows != nil || err != nil {
			return rows, &pb.SearchAuditResponse{Id: id}, err
		}
	}
	rows, page, err := l.searchBy(ctx, &pb.SearchAuditRequest{PageSize: request.PageSize, PageToken: request.PageToken}, f)
	if err == nil {
		page.Id = id
	}
	return rows, page, err
}

// searchBy takes only the direction, the times and the page from the request.
func (l *Log) searchBy(ctx context.Context, request *pb.SearchAuditRequest, f filter) (rows []*stored, _ *pb.SearchAuditResponse, _ error) {
	rest, err := l.unread(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	s := scan{where: f.where, args: f.args, backward: !request.GetForward(), outcomes: true, page: int(cmp.Or(request.GetPageSize(), defaultPage))}
	edge, err := l.narrow(ctx, &s, rest)
	if err != nil {
		return nil, nil, err
	}
	whole := length(s.from)
	for w, err := range s.rows(ctx, l.db.Reader) {
		if err != nil {
			return nil, nil, err
		}
		// Past the edge, a chain's unread part may hold records that come first. But each page must get on.
		if edge != 0 && w.time() != edge && w.time() < edge == s.backward && length(s.from) < whole-1 {
			s.takeBack(w)
			break
		}
		if f.keeps(&w.row) {
			rows = append(rows, w)
		}
		if len(rows) == s.page {
			edge = w.time()
			break
		}
	}
	for i, c := range s.from {
		if s.backward {
			rest[i].head = c.head
		} else {
			rest[i].start = c.start
		}
	}
	page := &pb.SearchAuditResponse{NextPageToken: tokenOf(rest)}
	if page.NextPageToken != "" {
		page.Reached = timestamppb.New(time.Unix(0, edge))
	}
	return rows, page, nil
}

// takeBack leaves unread the last row that a scan has yielded.
func (s scan) takeBack(w *stored) {
	c := &s.from[slices.IndexFunc(s.from, func(c chain) bool { return c.number() == w.sequence()/span })]
	if s.backward {
		c.head++
	} else {
		c.start--
	}
}

// unread returns the part of each chain that a request has yet to look at.
func (l *Log) unread(ctx context.Context, request *pb.SearchAuditRequest) (rest []chain, err error) {
	all, err := chains(ctx, l.db.Reader)
	if err != nil {
		return nil, err
	}
	if token := request.GetPageToken(); token != "" {
		return chainsIn(token, all)
	}
	for i := 0; i < len(all) && request.GetStart() != nil && err == nil; i++ {
		if request.GetForward() {
			all[i].start, err = l.seek(ctx, all[i], request.GetStart().AsTime().UnixNano())
		} else {
			all[i].head, err = l.seek(ctx, all[i], request.GetStart().AsTime().UnixNano())
		}
	}
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = l.during(ctx, all[i], request.GetSince(), request.GetUntil(), maxQueued/int64(len(all)))
	}
	return slices.DeleteFunc(all, isEmpty), err
}

func isEmpty(c chain) bool { return c.start >= c.head }

// narrow gives a scan each chain's share of the reach. It returns the first time at which one
// of those shares ends before its chain does, or 0.
func (l *Log) narrow(ctx context.Context, s *scan, rest []chain) (edge int64, err error) {
	s.from = slices.Clone(rest)
	for i := range s.from {
		c, share := &s.from[i], reach/int64(len(rest))
		if c.head-c.start <= share {
			continue
		}
		last := c.start + share
		if s.backward {
			c.start, last = c.head-share, c.head-share+1
		} else {
			c.head = last
		}
		at, err := l.timeOf(ctx, last)
		if err != nil {
			return 0, err
		}
		if edge == 0 || at > edge == s.backward {
			edge = at
		}
	}
	return edge, nil
}

// tokenOf holds the two ends of each chain that has records left.
func tokenOf(rest []chain) string {
	var ends []string
	for _, c := range slices.DeleteFunc(rest, isEmpty) {
		ends = append(ends, strconv.FormatInt(c.start, 36)+"-"+strconv.FormatInt(c.head, 36))
	}
	return strings.Join(ends, ".")
}

// chainsIn returns what a token names, as far as the log still has it.
func chainsIn(token string, all []chain) ([]chain, error) {
	named := map[int64]chain{}
	for ends := range strings.SplitSeq(token, ".") {
		from, to, _ := strings.Cut(ends, "-")
		start, errStart := strconv.ParseInt(from, 36, 64)
		head, errHead := strconv.ParseInt(to, 36, 64)
		if errStart != nil || errHead != nil {
			return nil, ErrPageToken
		}
		named[head/span] = chain{start: start, head: head}
	}
	for i, c := range all {
		all[i].start, all[i].head = max(c.start, named[c.number()].start), min(c.head, named[c.number()].head)
	}
	return slices.DeleteFunc(all, isEmpty), nil
}
