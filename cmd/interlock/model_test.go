package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
)

type object = map[string]any

// A modelStep is a call that the scripted model makes. One with Text is of Codex's free form.
type modelStep struct {
	Name, Namespace, Text string
	Args                  object
}

// A transcript is all that a host sent to its model.
type transcript struct {
	// Results holds each step's, as JSON.
	Results  []string
	Requests string
}

const modelAddress = "127.0.0.1:8099"

// withModel is `withmodel SCRIPT TRANSCRIPT COMMAND…`. It plays the script, a step a turn, for as long as the command runs.
func withModel() {
	var script []modelStep
	text, err := os.ReadFile(os.Args[1])
	listener, errListen := net.Listen("tcp", modelAddress)
	if err != nil || errListen != nil || json.Unmarshal(text, &script) != nil {
		panic(fmt.Sprint(err, errListen))
	}
	var mu sync.Mutex
	var seen transcript
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { //nolint:errcheck // it ends with the process
		body, _ := io.ReadAll(r.Body)
		var request any
		_ = json.Unmarshal(body, &request) // a probe has none
		results := resultsIn(request)
		mu.Lock()
		defer mu.Unlock()
		seen.Requests += string(body)
		if len(results) > len(seen.Results) {
			seen.Results = results
		}
		var step *modelStep
		if fields, _ := request.(object); fields["tools"] != nil && len(results) < len(script) {
			step = &script[len(results)]
		}
		answerAsModel(w, r.URL.Path, fmt.Sprint("call_", len(results)), step)
	}))
	host := exec.Command(os.Args[3], os.Args[4:]...)
	host.Stdout, host.Stderr = os.Stdout, os.Stderr
	fmt.Println("the host ended with", host.Run())
	mu.Lock()
	defer mu.Unlock()
	text, _ = json.Marshal(seen)
	if err := os.WriteFile(os.Args[2], text, 0o600); err != nil {
		panic(err)
	}
}

// resultsIn finds the results of tools, in any of the four APIs.
func resultsIn(v any) (results []string) {
	switch v := v.(type) {
	case []any:
		for _, element := range v {
			results = append(results, resultsIn(element)...)
		}
	case object:
		kind, _ := v["type"].(string)
		if kind == "tool_result" || strings.HasSuffix(kind, "_call_output") || v["role"] == "tool" || v["functionResponse"] != nil {
			return []string{jsonOf(v)}
		}
		for _, key := range []string{"messages", "input", "contents", "content", "parts"} {
			results = append(results, resultsIn(v[key])...)
		}
	}
	return results
}

func jsonOf(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

// answerAsModel calls a tool, or without a step ends the turn.
func answerAsModel(w http.ResponseWriter, path, id string, step *modelStep) {
	send := func(kind, data string, values ...any) {
		w.Header().Set("Content-Type", "text/event-stream")
		for i, value := range values {
			values[i] = jsonOf(value)
		}
		if kind != "" {
			fmt.Fprintln(w, "event:", kind)
			data = `{"type":"` + kind + `",` + data[1:]
		}
		fmt.Fprintf(w, "data: "+data+"\n\n", values...)
	}
	switch {
	case strings.HasSuffix(path, "/messages"):
		block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}, "end_turn"
		if step != nil {
			block, stop = object{"type": "tool_use", "id": id, "name": step.Name, "input": object{}}, "tool_use"
			delta = object{"type": "input_json_delta", "partial_json": jsonOf(step.Args)}
		}
		send("message_start", `{"message":{"id":%s,"type":"message","role":"assistant","model":"m","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`, "msg_"+id)
		send("content_block_start", `{"index":0,"content_block":%s}`, block)
		send("content_block_delta", `{"index":0,"delta":%s}`, delta)
		send("content_block_stop", `{"index":0}`)
		send("message_delta", `{"delta":{"stop_reason":%s},"usage":{"output_tokens":1}}`, stop)
		send("message_stop", `{"index":0}`)
	case strings.HasSuffix(path, "/responses"):
		item := object{"type": "message", "role": "assistant", "id": "msg_" + id, "content": []object{{"type": "output_text", "text": "Done."}}}
		if step != nil && step.Text != "" {
			item = object{"type": "custom_tool_call", "call_id": id, "name": step.Name, "input": step.Text}
		} else if step != nil {
			item = object{"type": "function_call", "call_id": id, "name": step.Name, "arguments": jsonOf(step.Args)}
		}
		if step != nil && step.Namespace != "" {
			item["namespace"] = step.Namespace
		}
		send("response.output_item.done", `{"item":%s}`, item)
		send("response.completed", `{"response":{"id":%s}}`, id)
	case strings.HasSuffix(path, "/completions"):
		delta, stop := object{"content": "Done."}, "stop"
		if step != nil {
			function := object{"name": step.Name, "arguments": jsonOf(step.Args)}
			delta, stop = object{"tool_calls": []object{{"index": 0, "id": id, "type": "function", "function": function}}}, "tool_calls"
		}
		send("", `{"id":%s,"choices":[{"index":0,"delta":%s,"finish_reason":%s}]}`, id, delta, stop)
		send("", "[DONE]")
	case strings.HasSuffix(path, ":streamGenerateContent"):
		part := object{"text": "Done."}
		if step != nil {
			part = object{"functionCall": object{"name": step.Name, "args": step.Args}}
		}
		send("", `{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}]}`, part)
	default:
		http.NotFound(w, nil)
	}
}
