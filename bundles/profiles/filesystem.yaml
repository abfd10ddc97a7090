# @modelcontextprotocol/server-filesystem
read_file: {mode: auto, args: {path: read}}
read_text_file: {mode: auto, args: {path: read}}
read_media_file: {mode: auto, args: {path: read}}
read_multiple_files: {mode: auto, args: {"paths[]": read}}
write_file: {mode: auto, args: {path: write, content: content}}
edit_file: {mode: auto, args: {path: edit, "edits[].newText": content}}
create_directory: {mode: auto, args: {path: write}}
move_file: {mode: ask, args: {source: delete, destination: write}}
list_directory: {mode: auto, args: {path: list}}
list_directory_with_sizes: {mode: auto, args: {path: list}}
directory_tree: {mode: auto, args: {path: search, "excludePatterns[]?": exclude}}
search_files: {mode: auto, args: {path: search, "excludePatterns[]?": exclude}}
get_file_info: {mode: auto, args: {path: list}}
list_allowed_directories: {mode: auto}
