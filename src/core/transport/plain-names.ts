import { foldName } from '../envelope/paths';
import { portableName } from '../envelope/unpack';
import { candidateNames, copyName, firstFree } from '../text/names';

/** Of 255 bytes. Taildrop's receiver adds the sender's ID and `.partial` to a name while the file arrives. */
const MAX_BYTES = 200;

/** What Taildrop refuses beside what Windows does: slashes, what can't be printed, outer spaces and its own endings. */
const REFUSED = /[/\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}]|^\s|\s$|\.(?=(?:partial|deleted)$)/gu;

const acceptable = (name: string) => portableName(name.replace(REFUSED, '_') || '_');

/** Gives each name itself if it can, or the nearest that Taildrop, a manifest and any disk take, and no two alike. */
export function plainNames(names: string[]): string[] {
  const taken = new Set<string>();
  const claim = (name: string) => !taken.has(foldName(name)) && !!taken.add(foldName(name));
  const kept = names.map((name) => acceptable(copyName(name, 0, MAX_BYTES)) === name && claim(name));
  return names.map((name, index) => {
    if (kept[index]) return name;
    const candidates = candidateNames(name.replace(REFUSED, '_') || '_', { maxBytes: MAX_BYTES });
    return acceptable(firstFree(candidates, (candidate) => claim(acceptable(candidate))));
  });
}
