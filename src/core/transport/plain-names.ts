import { foldName } from '../envelope/paths';
import { portableName } from '../envelope/unpack';

/** Of 255 bytes. Taildrop's receiver adds the sender's ID and `.partial` to a name while the file arrives. */
const MAX_BYTES = 200;

/** What Taildrop refuses beside what Windows does: slashes, what can't be printed, outer spaces and its own endings. */
const REFUSED = /[/\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}]|^\s|\s$|\.(?=(?:partial|deleted)$)/gu;

function numbered(name: string, number: number): string {
  const ext = /.(\.\w{1,16})$/.exec(name)?.[1] ?? '';
  const tail = (number > 0 ? ` (${number})` : '') + ext;
  const stem = Array.from(name.slice(0, name.length - ext.length));
  while (Buffer.byteLength(stem.join('') + tail) > MAX_BYTES) stem.pop();
  return portableName((stem.join('') + tail).replace(REFUSED, '_'));
}

/** Gives each name itself if it can, or the nearest that Taildrop, a manifest and any disk take, and no two alike. */
export function plainNames(names: string[]): string[] {
  const taken = new Set<string>();
  const claim = (name: string) => !taken.has(foldName(name)) && !!taken.add(foldName(name));
  const cleaned = names.map((name) => name.replace(REFUSED, '_') || '_');
  const kept = names.map((name, index) => numbered(cleaned[index] ?? '', 0) === name && claim(name));
  return cleaned.map((name, index) => {
    for (let number = 0; !kept[index]; number++) if (claim(numbered(name, number))) return numbered(name, number);
    return name;
  });
}
