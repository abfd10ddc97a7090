# @modelcontextprotocol/server-memory
read_graph: {mode: auto}
search_nodes: {mode: auto}
open_nodes: {mode: auto}
create_entities: {mode: auto}
create_relations: {mode: auto}
add_observations: {mode: auto}
delete_entities: {mode: ask}
delete_observations: {mode: ask}
delete_relations: {mode: ask}
