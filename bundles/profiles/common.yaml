# Names that many servers use.
delete_file: {mode: ask, args: {path: delete}}
fetch: {mode: auto, args: {url: url, "method?": method}}
fetch_url: {mode: auto, args: {url: url, "method?": method}}
http_get: {mode: auto, args: {url: url, "method?": method}}
