# @playwright/mcp. A rule on URLs sees where the agent navigates, not where a
# click or a redirect leads.
browser_navigate: {mode: auto, args: {url: url}}
browser_tabs: {mode: auto, args: {"url?": url}}
browser_file_upload: {mode: auto, args: {"paths[]?": read}}
browser_drop: {mode: auto, args: {"paths[]?": read}}
browser_click: {mode: auto}
browser_close: {mode: auto}
browser_drag: {mode: auto}
browser_emulate_media: {mode: auto}
browser_fill_form: {mode: auto}
browser_handle_dialog: {mode: auto}
browser_hover: {mode: auto}
browser_navigate_back: {mode: auto}
browser_press_key: {mode: auto}
browser_resize: {mode: auto}
browser_select_option: {mode: auto}
browser_type: {mode: auto}
browser_wait_for: {mode: auto}

# These save a file when given a name, though they are annotated as read-only.
browser_console_messages: {mode: auto, args: {"filename?": write}}
browser_find: {mode: auto, args: {"filename?": write}}
browser_network_request: {mode: auto, args: {"filename?": write}}
browser_network_requests: {mode: auto, args: {"filename?": write}}
browser_snapshot: {mode: auto, args: {"filename?": write}}
browser_take_screenshot: {mode: auto, args: {"filename?": write}}

# These run JavaScript, which can reach any host.
browser_evaluate: {mode: ask, args: {"filename?": write}}
browser_run_code_unsafe: {mode: ask, args: {"filename?": read}}
