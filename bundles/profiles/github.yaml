# @modelcontextprotocol/server-github. Its paths are in a remote repository,
# so they have no role.
get_file_contents: {mode: auto}
get_issue: {mode: auto}
get_pull_request: {mode: auto}
get_pull_request_comments: {mode: auto}
get_pull_request_files: {mode: auto}
get_pull_request_reviews: {mode: auto}
get_pull_request_status: {mode: auto}
list_commits: {mode: auto}
list_issues: {mode: auto}
list_pull_requests: {mode: auto}
search_code: {mode: auto}
search_issues: {mode: auto}
search_repositories: {mode: auto}
search_users: {mode: auto}
add_issue_comment: {mode: auto}
create_branch: {mode: auto}
create_issue: {mode: auto}
create_pull_request: {mode: auto}
create_pull_request_review: {mode: auto}
create_repository: {mode: auto}
fork_repository: {mode: auto}
update_issue: {mode: auto}
update_pull_request_branch: {mode: auto}
create_or_update_file: {mode: auto, args: {content: content}}
push_files: {mode: auto, args: {"files[].content": content}}
merge_pull_request: {mode: ask}
