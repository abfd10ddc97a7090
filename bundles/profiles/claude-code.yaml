# Claude Code's own tools. `interlock hook` gives those of other hosts these names too.
Bash: {mode: auto, args: {command: shell}}
Monitor: {mode: auto, args: {"command?": shell, "ws.url?": url}}
Read: {mode: auto, args: {file_path: read}}
Write: {mode: auto, args: {file_path: write, content: content}}
Edit: {mode: auto, args: {file_path: edit, new_string: content}}
MultiEdit: {mode: auto, args: {file_path: edit, "edits[].new_string": content}}
NotebookEdit: {mode: auto, args: {notebook_path: edit, "new_source?": content}}
Glob: {mode: auto, args: {"path?": cwd, pattern: glob}}
Grep: {mode: auto, args: {path: search, "glob?": filter}}
WebFetch: {mode: auto, args: {url: url}}
LS: {mode: auto, args: {"path?": list}}
Delete: {mode: ask, args: {file_path: delete}}
# Its commands cannot be read.
PowerShell: {mode: ask}
