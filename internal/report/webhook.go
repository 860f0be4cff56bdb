package report

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"stateguard/internal/text"
)

const (
	// messageLimit is the length past which Slack splits a message.
	messageLimit    = 3800
	webhookAttempts = 4
	webhookTimeout  = time.Minute
)

// Notify posts what needs a person to a Slack-compatible webhook, and nothing if nothing does.
// The address is a secret, so no error repeats it.
func Notify(ctx context.Context, address string, r Report) error {
	message := chatMessage(r)
	if message == "" {
		return nil
	}
	body, err := json.Marshal(struct {
		Text     string `json:"text"`
		Markdown bool   `json:"mrkdwn"`
	}{Text: message})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, webhookTimeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		pause, err := post(ctx, address, body)
		if err == nil {
			return nil
		}
		if pause < 0 || attempt == webhookAttempts || ctx.Err() != nil {
			if inner := new(url.Error); errors.As(err, &inner) {
				err = inner.Err
			}
			return fmt.Errorf("post to the webhook: %w", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(max(pause, time.Duration(attempt)*250*time.Millisecond)):
		}
	}
}

// post returns a negative pause for a failure that will not pass.
func post(ctx context.Context, address string, body []byte) (pause time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return -1, errors.New("its address is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	// Following a redirect would turn the POST into a GET, and lose the message with a 200.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	reply, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	_ = reply.Body.Close()
	switch err = fmt.Errorf("it answered %s", reply.Status); {
	case reply.StatusCode/100 == 2:
		return 0, nil
	case reply.StatusCode == http.StatusTooManyRequests || reply.StatusCode >= 500:
		seconds, _ := strconv.ParseUint(reply.Header.Get("Retry-After"), 10, 16)
		return time.Duration(seconds) * time.Second, err
	}
	return -1, fmt.Errorf("%w; check its address", err)
}

func chatMessage(r Report) string {
	// These three are all that Slack reads in plain text; they could make a link or call a channel.
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	line := func(s string) string { return escape.Replace(text.Printable(s)) + "\n" }
	if r.Error != "" {
		return line("stateguard could not run: " + r.Error)
	}
	stacks := slices.DeleteFunc(r.WorstFirst(), func(s Stack) bool { return !s.NeedsPerson() })
	if len(stacks) == 0 {
		return ""
	}
	message := line("stateguard needs a person. " + r.Totals())
	for i, s := range stacks {
		entry := "\n" + line(s.Name+": "+s.Headline())
		if len(s.Next) > 0 {
			entry += line("    "+s.Next[0].When+":") + line("    "+s.Next[0].Command)
		}
		if i > 0 && len(message)+len(entry) > messageLimit {
			return message + "\n" + line("and "+text.Count(len(stacks)-i, "more stack"))
		}
		message += entry
	}
	return message
}
