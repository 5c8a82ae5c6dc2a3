/* Walks over recorded history. A graph gives a version's parents, as far as they are known. */

export type Graph = (version: string) => readonly string[];

/** These versions and all their ancestors, nearest first. */
export function historyOf(graph: Graph, versions: Iterable<string>): Set<string> {
  const history = new Set(versions);
  for (const version of history) for (const parent of graph(version)) history.add(parent);
  return history;
}

/** Those of the versions that are no other's ancestor, in ascending order. */
export function newestOf(graph: Graph, versions: Iterable<string>): string[] {
  const all = [...new Set(versions)];
  const older = historyOf(graph, all.flatMap(graph));
  return all.filter((version) => !older.has(version)).sort();
}

/** The newest versions that both histories hold. After two sends have crossed there are two. */
export function commonAncestors(graph: Graph, ours: Iterable<string>, theirs: Iterable<string>): string[] {
  const ourHistory = historyOf(graph, ours);
  return newestOf(
    graph,
    [...historyOf(graph, theirs)].filter((version) => ourHistory.has(version)),
  );
}
